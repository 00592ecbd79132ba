//! Finds a series whose newest runs fail, or are often far off. Its level has not changed, but it
//! must not look quiet.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{Attention, OddRun, RUNS_TO_CONFIRM, Run, Watch};
use crate::analysis::faults::fault;
use crate::model::load::Load;
use crate::model::table::distinct;

/// The newest runs of a series, each of which has no valid row at a load that used to work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outage {
    /// When the first of them began, in milliseconds since the Unix epoch.
    pub first_at: i64,
    /// How many they are.
    pub runs: usize,
    /// The loads at which the newest run fails.
    pub loads: Vec<Load>,
    /// Why the first of those failed.
    pub reason: String,
    /// Whether it raises an alert. It does for as long as it lasts.
    pub attention: Attention,
}

/// Many of a series' recent runs are far worse than its level.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unsteadiness {
    /// When the first of them began, in milliseconds since the Unix epoch.
    pub first_at: i64,
    /// How many they are.
    pub runs: usize,
    /// How many runs count as recent.
    pub among: usize,
    /// Whether it raises an alert.
    pub attention: Attention,
}

pub(super) fn unsteadiness(watch: &Watch, odd_runs: &[OddRun]) -> Option<Unsteadiness> {
    /// If 3% of nights are bad by chance, 14 nights have this many once in 20,000 times.
    const TOO_MANY: usize = 5;
    const FAR_WORSE: f64 = 0.05;
    let is_counted = |odd: &&OddRun| {
        odd.run >= watch.first_recent && odd.is_worse && odd.fraction.abs() >= FAR_WORSE
    };
    let bad = Vec::from_iter(odd_runs.iter().filter(is_counted).map(|odd| odd.run));
    let (&first, &last, runs) = (bad.first()?, bad.last()?, &watch.series.runs);
    let among = runs.len() - watch.first_recent;
    (bad.len() >= TOO_MANY.max(among / 3)).then(|| Unsteadiness {
        first_at: runs[first].started_at,
        runs: bad.len(),
        among,
        attention: watch.acknowledgement(first, last).unwrap_or(Attention::Alert),
    })
}

pub(super) fn find(watch: &Watch) -> Option<Outage> {
    let (dataset, runs) = (watch.dataset, &watch.series.runs);
    let valid_loads = |run: &Run| {
        Vec::from_iter(dataset.valid(&run.rows).into_iter().map(|row| Load::of(dataset, row)))
    };
    let ever_valid = FxHashSet::from_iter(runs.iter().flat_map(valid_loads));
    let failure = |run: &Run| {
        let working = valid_loads(run);
        let is_lost =
            |load| !working.contains(&load) && (ever_valid.contains(&load) || working.is_empty());
        let lost = run.rows.iter().filter(|&&row| is_lost(Load::of(dataset, row)));
        Some(Vec::from_iter(lost.filter_map(|&row| Some((row, fault(dataset, row)?)))))
            .filter(|lost| !lost.is_empty())
    };
    let mut lost = failure(watch.series.newest())?;
    let loads = distinct(lost.iter().map(|&(row, _)| Load::of(dataset, row)));
    let (_, finding) = lost.swap_remove(0);
    let count = runs.iter().rev().map_while(failure).count();
    let first = runs.len() - count;
    let attention = watch.acknowledgement(first, first).unwrap_or(match count {
        _ if watch.first_recent == runs.len() => Attention::None,
        ..RUNS_TO_CONFIRM => Attention::Unconfirmed,
        _ => Attention::Alert,
    });
    Some(Outage {
        first_at: runs[first].started_at,
        runs: count,
        loads,
        reason: finding.problem.reason(),
        attention,
    })
}

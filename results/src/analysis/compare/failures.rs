//! Finds the loads at which the candidate broke although the baseline worked.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Sides;
use super::points::by_load;
use crate::analysis::alike::{self, Group, Load};
use crate::analysis::faults::{failure, fault};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Standard deviations by which the candidate's error rate must exceed the baseline's.
const ERROR_RATE_MARGIN: f64 = 3.0;

/// Without a count of successes there is no rate, and only a leap in errors says anything.
const UNCOUNTED_ERROR_FACTOR: f64 = 10.0;

/// A load at which the candidate fails although the baseline worked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CandidateFailure {
    /// The name of the matchup that it belongs to.
    pub matchup: String,
    /// The load in words, such as "concurrency 50".
    pub load: String,
    /// What happened, in a sentence or two. Unless versions are compared, this begins with the
    /// deployment that fails, because a backend or an accelerator is seldom at fault as a whole.
    pub reason: String,
    /// The run that failed.
    pub row: RowId,
}

pub(super) fn find(dataset: &Dataset, group: &Group, by: &str) -> Vec<CandidateFailure> {
    let works = |rows: &[RowId]| rows.iter().any(|&row| dataset.is_valid(row));
    let never_works = works(&group.rows.baseline) && !works(&group.rows.candidate);
    let highest_working =
        dataset.valid(&group.rows.baseline).iter().map(|&row| Load::of(dataset, row)).max();
    let loads: Vec<_> = by_load(dataset, &group.rows, by).into_values().collect();
    let expected = throughputs_to_expect(dataset, &loads);
    let failure = |rows: Sides<Vec<RowId>>| {
        // A baseline that handled a higher load would have handled this one.
        let load = Load::of(dataset, *rows.candidate.first()?);
        let is_within_reach = rows.baseline.is_empty()
            && highest_working
                .is_some_and(|highest| highest.is_rate() == load.is_rate() && load < highest);
        // A server that never started told no model or accelerator by which to find its partner.
        let never_started = group.rows.baseline.is_empty()
            && !group.is_other_backend
            && rows.candidate.iter().any(|&row| dataset.row(row).is_failed_deployment());
        if !works(&rows.baseline) && !never_works && !is_within_reach && !never_started {
            return None;
        }
        let collapse =
            || collapse(dataset, &expected, rows.candidate[0]).filter(|_| is_within_reach);
        let (row, reason) =
            broken_run(dataset, &rows).or_else(|| more_errors(dataset, &rows)).or_else(collapse)?;
        let reason = if by == Field::Version.key() {
            reason
        } else {
            format!("{} fails. {reason}", dataset.deployment_label(row))
        };
        Some(CandidateFailure {
            matchup: group.full_name(),
            load: dataset.row(row).load(),
            reason,
            row,
        })
    };
    loads.into_iter().filter_map(failure).collect()
}

/// Deployments that failed before they told their version. Any of them may be the candidate.
pub(super) fn of_unknown_version(dataset: &Dataset, rows: &[RowId], by: &str) -> Vec<RowId> {
    let is_unknown = |&id: &RowId| {
        let row = dataset.row(id);
        row.is_failed_deployment()
            && row.text(Field::Version).is_none()
            && fault(dataset, id).is_some()
    };
    if by == Field::Version.key() {
        rows.iter().copied().filter(is_unknown).collect()
    } else {
        Vec::new()
    }
}

/// Beside a repeat that worked, only failed requests count, and only if the baseline had none.
fn broken_run(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<(RowId, String)> {
    let also_works = rows.candidate.iter().any(|&row| dataset.is_valid(row));
    let baseline_broke = || rows.baseline.iter().any(|&row| failure(dataset, row).is_some());
    rows.candidate.iter().find_map(|&row| {
        let finding = if also_works {
            failure(dataset, row).filter(|_| !baseline_broke())
        } else {
            fault(dataset, row)
        };
        Some((row, finding?.problem.reason()))
    })
}

fn valid_throughput(dataset: &Dataset, row: RowId) -> Option<f64> {
    dataset.row(row).throughput().filter(|_| dataset.is_valid(row))
}

/// For each of the candidate's rows, the lowest throughput of the baseline at any higher load, and
/// the highest of the row's own deployment at any lower load. `loads` are rising.
fn throughputs_to_expect(
    dataset: &Dataset,
    loads: &[Sides<Vec<RowId>>],
) -> FxHashMap<RowId, Sides<f64>> {
    let throughput = |&row: &RowId| valid_throughput(dataset, row);
    let is_rate = |rows: &Sides<Vec<RowId>>| Load::of(dataset, rows.any_row()).is_rate();
    let mut expected = FxHashMap::default();
    // A request rate is neither higher nor lower than a concurrency.
    for sweep in loads.chunk_by(|a, b| is_rate(a) == is_rate(b)) {
        let mut lowest_above: Vec<Option<f64>> = vec![None; sweep.len()];
        for at in (1..sweep.len()).rev() {
            let here = sweep[at].baseline.iter().filter_map(throughput);
            lowest_above[at - 1] = here.chain(lowest_above[at]).reduce(f64::min);
        }
        let mut peaks: FxHashMap<u32, f64> = FxHashMap::default();
        for (rows, baseline) in sweep.iter().zip(lowest_above) {
            expected.extend(rows.candidate.iter().filter_map(|&row| {
                let candidate = *peaks.get(&dataset.deployment_id(row))?;
                Some((row, Sides { baseline: baseline?, candidate }))
            }));
            for row in &rows.candidate {
                let peak = peaks.entry(dataset.deployment_id(*row)).or_default();
                *peak = peak.max(throughput(row).unwrap_or_default());
            }
        }
    }
    expected
}

/// A load that the baseline didn't run, at which throughput falls far under both the candidate's
/// own at lower loads and the baseline's at higher ones. A frontier would simply drop that point.
fn collapse(
    dataset: &Dataset,
    expected: &FxHashMap<RowId, Sides<f64>>,
    row: RowId,
) -> Option<(RowId, String)> {
    const COLLAPSED_SHARE: f64 = 0.75;
    let (throughput, expected) = (valid_throughput(dataset, row)?, expected.get(&row)?);
    (throughput < COLLAPSED_SHARE * expected.candidate.min(expected.baseline)).then(|| {
        let [now, peak] = [throughput, expected.candidate].map(format::number);
        (row, format!("Throughput collapses to {now} tokens/s, from {peak} at a lower load."))
    })
}

/// The first of the candidate's deployments at this load that has clearly more errors.
fn more_errors(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<(RowId, String)> {
    let Sides { baseline, candidate } = rows.map(|rows| dataset.valid(rows));
    let mut deployments = alike::deployments(dataset, &candidate).into_iter();
    deployments.find_map(|rows| {
        higher_error_rate(dataset, Sides { baseline: &baseline, candidate: &rows })
    })
}

/// An error rate that is too low to invalidate a run, and clearly above the baseline's.
fn higher_error_rate(dataset: &Dataset, valid: Sides<&[RowId]>) -> Option<(RowId, String)> {
    let total = |rows: &[RowId], field| {
        rows.iter().map(|&row| dataset.row(row).number(field)).sum::<Option<f64>>()
    };
    if valid.both().iter().any(|rows| total(rows, Field::Successes).is_none()) {
        let (old, new) =
            (total(valid.baseline, Field::Errors)?, total(valid.candidate, Field::Errors)?);
        let reason = format!("{new} requests failed, against {old} in the baseline.");
        return (!valid.baseline.is_empty() && new > UNCOUNTED_ERROR_FACTOR * (old + 1.0))
            .then(|| (valid.candidate[0], reason));
    }
    let tally = |rows: &[RowId]| {
        let errors = total(rows, Field::Errors)?;
        Some((errors, errors + total(rows, Field::Successes)?))
    };
    let ((old_errors, old_all), (new_errors, new_all)) =
        (tally(valid.baseline)?, tally(valid.candidate)?);
    let (old, new, pooled) = (
        old_errors / old_all,
        new_errors / new_all,
        (old_errors + new_errors) / (old_all + new_all),
    );
    let deviation = (pooled * (1.0 - pooled) * (1.0 / old_all + 1.0 / new_all)).sqrt();
    let is_high = new * 100.0 > crate::dataset::validity::CAUTION_ERROR_PERCENT;
    (is_high && new - old > ERROR_RATE_MARGIN * deviation).then(|| {
        let [old, new] = [old, new].map(|rate| format::fixed(rate * 100.0, 1));
        (valid.candidate[0], format!("{new}% of requests failed, against {old}% in the baseline."))
    })
}

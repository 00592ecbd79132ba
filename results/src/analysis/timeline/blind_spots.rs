//! What a series no longer measures, so that "no change" is not taken to cover it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{RUNS_TO_CONFIRM, Run, Watch};
use crate::model::load::Load;
use crate::model::table::distinct;

/// Something in which a change would go unseen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindSpot {
    /// The run that began at this time shares no load with any before it.
    NewLoads(i64),
    /// Most runs have these loads, but the newest few don't.
    DroppedLoads(Vec<Load>),
    /// The series has missed its last few runs, while others were measured.
    Stopped,
}

pub(super) fn find(watch: &Watch) -> Vec<BlindSpot> {
    let (dataset, series) = (watch.dataset, watch.series);
    let loads = |run: &Run| distinct(run.rows.iter().map(|&row| Load::of(dataset, row)));
    let by_run = Vec::from_iter(series.runs.iter().map(loads));
    let (mut seen, mut found) = (BTreeSet::new(), Vec::new());
    for (run, loads) in series.runs.iter().zip(&by_run) {
        if !seen.is_empty() && loads.iter().all(|load| !seen.contains(load)) {
            found.push(BlindSpot::NewLoads(run.started_at));
        }
        seen.extend(loads.iter().copied());
    }
    let runs_with =
        |runs: &[Vec<Load>], load: &Load| runs.iter().filter(|loads| loads.contains(load)).count();
    let newest = &by_run[by_run.len().saturating_sub(RUNS_TO_CONFIRM)..];
    let is_dropped =
        |load: &Load| runs_with(newest, load) == 0 && 2 * runs_with(&by_run, load) > by_run.len();
    let dropped = Vec::from_iter(seen.into_iter().filter(is_dropped));
    found.extend(
        (!dropped.is_empty() && found.is_empty()).then_some(BlindSpot::DroppedLoads(dropped)),
    );
    let missed =
        watch.today - series.newest().started_at >= RUNS_TO_CONFIRM as i64 * series.usual_gap();
    found.extend(missed.then_some(BlindSpot::Stopped));
    found
}

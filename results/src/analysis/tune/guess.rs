//! Lets the model choose the next load of a search.

use crate::analysis::advice::Sweep;
use crate::analysis::plan::search::{RESOLUTION, Search, is_floor};
use crate::analysis::predict::{self, Outlook, Target};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// A step aims this much below the guess, so that it more often passes than not.
const AIM: f64 = 0.98;
/// The model is asked about loads of up to this many times the highest measured.
const REACH: f64 = 4.0;
/// After this many steps that did not halve the gap, the model is not followed.
const PATIENCE: usize = 2;

/// The load at which the limits most likely bind, in the unit of the search's steps. It is infinite
/// if they bind nowhere in reach, and `None` if the model cannot tell.
pub(super) fn binding_load(search: &Search, steps: &Dataset) -> Option<f64> {
    let rows = Vec::from_iter(steps.table().row_ids());
    let sweep = Sweep::all(steps, &rows, Target::WorkloadOf(*rows.first()?)).pop()?;
    let mut limits = search.limits.clone();
    limits.retain(|limit| !is_floor(limit) && predict::is_modelled(limit.field));
    let highest = sweep.model.own().next_back()?;
    let top = highest.place.streams * REACH;
    if sweep.model.own().count() < 2 || !sweep.model.can_estimate {
        return None;
    }
    // A run that broke a limit caps the guess, however the curve goes on above it.
    let failed = sweep.model.own().find(|point| !sweep.is_within(point, &limits));
    let streams =
        sweep.highest(&limits, Outlook::Likely, failed.map_or(top, |point| point.place.streams))?;
    if streams >= top.floor() {
        return Some(f64::INFINITY);
    }
    if search.load == Field::Concurrency {
        return Some(streams);
    }
    let throughput = |streams| Some(sweep.model.estimate(Field::OutputThroughput, streams)?.value);
    let nearest = steps.row(sweep.model.nearest_row(streams)?);
    Some(
        nearest.number(search.load)? * throughput(streams)?
            / nearest.number(Field::OutputThroughput)?,
    )
}

/// The highest load that passed below any that failed, and the lowest that failed.
pub(super) fn gap(search: &Search, steps: &Dataset) -> (Option<f64>, Option<f64>) {
    let standing = search.standing(steps);
    let load = |row: RowId| steps.row(row).number(search.load);
    (standing.top.and_then(load), standing.first_miss.and_then(|(row, _)| load(row)))
}

/// Whether the last few steps closed in no faster than one halving would have.
pub(super) fn is_creeping(search: &Search, steps: &Dataset) -> bool {
    let earlier = Vec::from_iter(0..steps.len().saturating_sub(PATIENCE) as RowId);
    let earlier = Dataset::new(steps.stored().take(&earlier), steps.config().clone());
    match (gap(search, &earlier), gap(search, steps)) {
        ((Some(low), Some(high)), (Some(good), Some(bad))) => (bad / good).powi(2) > high / low,
        ((Some(low), None), (Some(good), None)) => good < low * 2.0 && steps.len() > PATIENCE + 1,
        ((None, Some(high)), (None, Some(bad))) => bad * 1.25 > high,
        _ => false,
    }
}

/// Returns the load to measure next, or `None` when the search is over.
///
/// It ends where [`Search::next_load`] would, and keeps to the same bounds. Inside them it goes to
/// where the model expects the limits to bind, and then just across.
pub fn next_load(search: &Search, steps: &Dataset) -> Option<f64> {
    let by_halving = search.next_load(steps)?;
    let (Some(good), bad) = gap(search, steps) else { return Some(by_halving) };
    let is_invalid = |(row, _): (RowId, String)| !steps.is_valid(row);
    // The model knows nothing of what makes requests fail.
    let is_unexplained = search.standing(steps).first_miss.is_some_and(is_invalid);
    if by_halving <= good || is_unexplained || is_creeping(search, steps) {
        return Some(by_halving);
    }
    let Some(guess) = binding_load(search, steps) else { return Some(by_halving) };
    // A failure at the first of these, or a pass at the second, ends the search.
    let ends_from_below = search.rounded_down(good * RESOLUTION * 0.995).max(search.step_up(good));
    let ends_from_above =
        bad.map_or(by_halving, |bad| search.step_up(search.rounded_down(bad / RESOLUTION)));
    let (lowest, highest) =
        (ends_from_below.min(ends_from_above), ends_from_below.max(ends_from_above));
    let load = search.rounded((guess * AIM).clamp(lowest, highest));
    let is_new = load > good && bad.map_or(load <= by_halving, |bad| load < bad);
    Some(if is_new { load } else { by_halving })
}

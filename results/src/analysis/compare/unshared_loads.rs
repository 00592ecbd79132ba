//! Compares the loads that lie beyond the last pair. Two sweeps that share only a light load would
//! otherwise be judged by that load alone.

use rustc_hash::FxHashSet;

use super::frontiers::along_frontiers;
use super::points::{Draft, DraftPoint, LOADS_NOT_SHARED};
use super::{Method, Place};
use crate::analysis::alike::{Group, Load};
use crate::dataset::Dataset;
use crate::model::table::RowId;

/// Makes a second matchup of a paired one, if both sides ran loads above its highest pair or below
/// its lowest. The rows that it compares are no longer left over in `paired`.
pub(super) fn take_from(
    dataset: &Dataset,
    group: &Group,
    paired: &mut Draft,
) -> Option<(Group, Draft)> {
    if paired.method != Method::Paired {
        return None;
    }
    let beyond = beyond_the_pairs(dataset, paired)?;
    // The whole curves are read, so that a load past its own side's peak is not taken for a loss.
    let rows = group.rows.map(|rows| dataset.valid(rows));
    let mut draft = along_frontiers(dataset, &rows, LOADS_NOT_SHARED).ok()?;
    let is_at_such_a_run = |point: &DraftPoint| {
        let is_run = |rows: &&Vec<RowId>| matches!(rows[..], [row] if beyond.contains(&row));
        point.place != Place::NearestEnds && point.rows.both().iter().any(is_run)
    };
    let points = &mut draft.metrics[0].points;
    points.retain(is_at_such_a_run);
    points.first()?;

    let unread: FxHashSet<Load> =
        (draft.left_over.both().into_iter().flatten()).map(|&row| Load::of(dataset, row)).collect();
    for left_over in [&mut paired.left_over.baseline, &mut paired.left_over.candidate] {
        left_over.retain(|&row| !beyond.contains(&row) || unread.contains(&Load::of(dataset, row)));
    }
    let (name, settings) = (format!("{}, unshared loads", group.full_name()), String::new());
    Some((Group { name, settings, rows, ..*group }, draft))
}

/// The left-over rows past each end of the pairs at which both sides have some.
fn beyond_the_pairs(dataset: &Dataset, paired: &Draft) -> Option<FxHashSet<RowId>> {
    let points = paired.metrics.iter().flat_map(|metric| &metric.points);
    let loads = points.filter_map(|point| Some(point.loads?.candidate));
    let (lowest, highest) = (loads.clone().min()?, loads.max()?);
    let past_one_end = |is_past: &dyn Fn(Load) -> bool| {
        let rows = paired.left_over.map(|rows| {
            Vec::from_iter(rows.iter().copied().filter(|&row| is_past(Load::of(dataset, row))))
        });
        let is_on_both_sides = rows.both().iter().all(|rows| !rows.is_empty());
        is_on_both_sides.then(|| [rows.baseline, rows.candidate].concat())
    };
    let ends = [past_one_end(&|load| load < lowest), past_one_end(&|load| load > highest)];
    Some(FxHashSet::from_iter(ends.into_iter().flatten().flatten())).filter(|rows| !rows.is_empty())
}

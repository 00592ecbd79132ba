//! Operating points just outside the limits, and what stops each.

use serde::{Deserialize, Serialize};

use super::Limit;
use crate::dataset::Dataset;
use crate::model::table::{Row, RowId};

/// A run that would beat its deployment's best choice, but misses a limit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearMiss {
    /// The run.
    pub row: RowId,
    /// The largest of its misses.
    pub(super) distance: f64,
}

/// A limit that a row doesn't meet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Miss {
    /// The limit.
    pub limit: Limit,
    /// The row's value, or `None` if it lacks the metric.
    pub actual: Option<f64>,
}

impl Miss {
    /// The factor by which it misses. A missing value is furthest of all. The result is finite,
    /// because JSON has no infinity.
    fn distance(self) -> f64 {
        let factor = |actual: f64| {
            (actual.max(self.limit.value) / actual.min(self.limit.value)).min(f64::MAX / 2.0)
        };
        self.actual.map_or(f64::MAX, factor)
    }
}

pub(super) fn misses<'a>(row: Row<'a>, limits: &'a [Limit]) -> impl Iterator<Item = Miss> {
    let of_classes = row.class_misses(limits).into_iter();
    misses_of_whole(row, limits)
        .chain(of_classes.map(|miss| Miss { limit: miss.limit, actual: miss.actual }))
}

/// Leaves out what only a class of a mix misses.
pub(crate) fn misses_of_whole<'a>(row: Row<'a>, limits: &'a [Limit]) -> impl Iterator<Item = Miss> {
    let unmet = row.limits_on_whole(limits).filter(move |limit| !limit.is_proven_by(row));
    unmet.map(move |&limit| Miss { limit, actual: row.number(limit.field) })
}

impl NearMiss {
    /// Returns each of the limits that the run doesn't meet.
    pub fn misses(&self, dataset: &Dataset, limits: &[Limit]) -> Vec<Miss> {
        misses(dataset.row(self.row), limits).collect()
    }
}

pub(super) fn nearest(
    dataset: &Dataset,
    rows: impl Iterator<Item = RowId>,
    limits: &[Limit],
) -> Option<NearMiss> {
    let near_miss = |row| {
        let distance = misses(dataset.row(row), limits).map(Miss::distance).reduce(f64::max)?;
        Some(NearMiss { row, distance })
    };
    rows.filter_map(near_miss).min_by(|a, b| a.distance.total_cmp(&b.distance))
}

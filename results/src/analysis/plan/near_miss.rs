//! Operating points just outside the limits, and what stops each.

use super::Limit;
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::table::{Row, RowId};

#[derive(Clone, Debug, PartialEq)]
pub struct NearMiss {
    pub row: RowId,
    /// The largest of its misses.
    pub(super) distance: f64,
}

/// A limit that a row doesn't meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    pub limit: Limit,
    /// `None` if the row lacks the metric.
    pub actual: Option<f64>,
}

impl Miss {
    /// The factor by which it misses. A missing value is furthest of all.
    fn distance(self) -> f64 {
        let factor = |actual: f64| {
            (actual.max(self.limit.value) / actual.min(self.limit.value)).min(f64::MAX)
        };
        self.actual.map_or(f64::INFINITY, factor)
    }

    /// "ITL p95 is 65.82 ms, over the 65 ms limit".
    pub fn describe(self) -> String {
        let Limit { field, value, .. } = self.limit;
        let Some(actual) = self.actual else {
            return format!("{} was not measured", field.label());
        };
        let side = match actual.total_cmp(&value) {
            std::cmp::Ordering::Greater => "over",
            std::cmp::Ordering::Less => "under",
            std::cmp::Ordering::Equal => "at",
        };
        let (actual, limit) =
            (format::quantity(field, actual), format::exact_quantity(field, value));
        format!("{} is {actual}, {side} the limit of {limit}", field.label())
    }
}

fn misses<'a>(row: Row<'a>, limits: &'a [Limit]) -> impl Iterator<Item = Miss> {
    let unmet = limits.iter().filter(move |limit| !limit.is_met_by(row));
    unmet.map(move |&limit| Miss { limit, actual: row.number(limit.field) })
}

impl NearMiss {
    pub fn misses(&self, dataset: &Dataset, limits: &[Limit]) -> Vec<Miss> {
        misses(dataset.row(self.row), limits).collect()
    }

    /// Every limit that stops it, as one line.
    pub fn describe(&self, dataset: &Dataset, limits: &[Limit]) -> String {
        misses(dataset.row(self.row), limits).map(Miss::describe).collect::<Vec<_>>().join("; ")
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

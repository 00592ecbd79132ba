//! A deployment's runs at each load, and whether they are within some limits.

use super::Limit;
use super::near_miss::{Miss, misses};
use crate::analysis::alike::Load;
use crate::dataset::Dataset;
use crate::model::table::RowId;

/// The repeats of one load, of which at least one is valid.
pub(crate) struct Repeats<'a> {
    /// The valid runs, by rising throughput.
    pub valid: &'a [RowId],
    /// The runs that are invalid because their requests failed.
    pub failed: &'a [RowId],
}

/// Splits one deployment's valid and failed rows by load. This sorts them.
pub(crate) fn by_load<'a>(dataset: &Dataset, rows: &'a mut [RowId]) -> Vec<Repeats<'a>> {
    let load = |row: RowId| Load::of(dataset, row);
    let place = |row: RowId| (load(row), !dataset.is_valid(row));
    rows.sort_by(|&a, &b| {
        let by_throughput = || throughput(dataset, a).total_cmp(&throughput(dataset, b));
        place(a).cmp(&place(b)).then_with(by_throughput)
    });
    let repeats = |rows: &'a [RowId]| {
        let (valid, failed) = rows.split_at(rows.partition_point(|&row| dataset.is_valid(row)));
        (!valid.is_empty()).then_some(Repeats { valid, failed })
    };
    rows.chunk_by(|&a, &b| load(a) == load(b)).filter_map(repeats).collect()
}

fn throughput(dataset: &Dataset, row: RowId) -> f64 {
    dataset.row(row).throughput().unwrap_or(0.0)
}

impl Repeats<'_> {
    /// The run that stands for the load.
    pub fn middle(&self) -> RowId {
        self.valid[(self.valid.len() - 1) / 2]
    }

    /// A load qualifies only if every repeat does. Failed ones count too, or a load would look
    /// better the worse a repeat went.
    pub fn are_within(&self, dataset: &Dataset, limits: &[Limit]) -> bool {
        // A repeat that was not graded says nothing against one that was.
        let is_ungraded = |miss: &Miss| {
            let has_score = |&row: &RowId| dataset.row(row).number(miss.limit.field).is_some();
            miss.limit.field.is_score() && miss.actual.is_none() && self.valid.iter().any(has_score)
        };
        let is_within = |&row: &RowId| misses(dataset.row(row), limits).all(|it| is_ungraded(&it));
        self.valid.iter().all(is_within) && self.failed_outside(dataset, limits).next().is_none()
    }

    /// The runs that may explain why this load was not chosen, although it gives more throughput
    /// than the one that was.
    pub fn above(
        &self,
        chosen: Option<f64>,
        dataset: &Dataset,
        limits: &[Limit],
    ) -> impl Iterator<Item = RowId> {
        let gives_more = move |row| chosen.is_none_or(|chosen| throughput(dataset, row) > chosen);
        let failed =
            self.failed_outside(dataset, limits).filter(move |_| gives_more(self.middle()));
        self.valid.iter().copied().filter(move |&row| gives_more(row)).chain(failed)
    }

    /// A failed run lacks many figures, so only those that it has are held against it.
    fn failed_outside(&self, dataset: &Dataset, limits: &[Limit]) -> impl Iterator<Item = RowId> {
        let breaks_a_limit =
            move |&row: &RowId| misses(dataset.row(row), limits).any(|miss| miss.actual.is_some());
        self.failed.iter().copied().filter(breaks_a_limit)
    }
}

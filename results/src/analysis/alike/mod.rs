//! The one rule for which rows may be compared. Overview, Trends, Compare, Plan and the terminal
//! all take it from here.
//!
//! Rows are alike if they agree in model, workload, accelerator and backend, except in what the
//! question is about:
//!
//! | Question | May differ | Ask |
//! | --- | --- | --- |
//! | Which deployment is best? | Accelerator and backend | [`scenarios`] |
//! | What changed in this version? | Nothing | `Rule::of_releases` |
//! | Is this value of a column better than that one? | That column | `Rule::between` |
//!
//! Among alike rows, those of one deployment at one load are [`repeats`].

mod deployments;
mod lineages;
mod rule;
pub(crate) mod user_columns;

use serde::{Deserialize, Serialize};

pub(crate) use deployments::{
    contenders, have_same_settings, have_same_shape, pair_configurations,
};
pub use deployments::{deployments, repeats};
pub(crate) use lineages::lineages;
pub(crate) use rule::{Accelerators, Case, Group, Rule};

use crate::dataset::Dataset;
pub use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// No answer ever mixes rows that differ in one of these, unless it is asked about that column.
const SCENARIO: [Field; 2] = [Field::Model, Field::WorkloadName];

/// Returns the rows of each model and workload, in name order. Only rows within one are comparable.
pub fn scenarios(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let [models, workloads] = SCENARIO.map(|field| dataset.ranks_of(field));
    let key = |&row: &RowId| (models.of(row), workloads.of(row));
    let mut scenarios = group_by(rows.iter().copied(), key);
    scenarios.sort_by_key(|rows| key(&rows[0]));
    scenarios
}

/// Returns a test for whether a row has the same model and workload as `example`.
pub fn in_scenario_of(dataset: &Dataset, example: RowId) -> impl Fn(RowId) -> bool + use<> {
    let columns = SCENARIO.map(|field| dataset.labels_of(field));
    move |row| columns.iter().all(|labels| labels.code(row) == labels.code(example))
}

/// A value for each side of a comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sides<T> {
    /// The value of the side that is compared against.
    pub baseline: T,
    /// The value of the side that is under test.
    pub candidate: T,
}

impl<T> Sides<T> {
    /// Converts each side's value.
    pub fn map<'a, U>(&'a self, mut convert: impl FnMut(&'a T) -> U) -> Sides<U> {
        Sides { baseline: convert(&self.baseline), candidate: convert(&self.candidate) }
    }

    /// Returns the baseline's value and then the candidate's.
    pub fn both(&self) -> [&T; 2] {
        [&self.baseline, &self.candidate]
    }
}

impl<T> Sides<Vec<T>> {
    /// Splits both sides by one key, in the order in which the keys first appear. One side of a
    /// part may be empty.
    pub(crate) fn split_by<K: Clone + Eq + std::hash::Hash>(
        self,
        key: impl Fn(&T) -> K,
    ) -> Vec<Self> {
        let baseline = self.baseline.into_iter().map(|item| (item, false));
        let both = baseline.chain(self.candidate.into_iter().map(|item| (item, true)));
        let part = |items: Vec<(T, bool)>| {
            let mut part = Self::default();
            for (item, is_candidate) in items {
                if is_candidate { &mut part.candidate } else { &mut part.baseline }.push(item);
            }
            part
        };
        group_by(both, |(item, _)| key(item)).into_iter().map(part).collect()
    }
}

impl Sides<Vec<RowId>> {
    pub(crate) fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.baseline.extend(&part.baseline);
            whole.candidate.extend(&part.candidate);
        }
        whole
    }

    /// A row of either side. The sides must not both be empty.
    pub(crate) fn any_row(&self) -> RowId {
        *self.baseline.first().unwrap_or_else(|| &self.candidate[0])
    }
}

//! The columns in which rows must agree for one question, and the groups that follow from them.

use std::sync::Arc;

use super::{SCENARIO, Sides};
use crate::dataset::{Dataset, Ranks};
use crate::schema::{Field, Role};
use crate::sort::Sort;
use crate::table::{MISSING, RowId};

pub(crate) struct Rule<'a> {
    dataset: &'a Dataset,
    columns: Vec<(Field, Arc<Ranks>)>,
    /// The backends that both sides ran. If there are none, backends are not kept apart.
    shared_backends: Vec<u32>,
}

/// Equal for two rows exactly when they agree in a rule's columns, and in being simulated or real.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Case(Vec<u32>, bool);

/// Rows that may be compared with each other, valid or not. One side may have none.
pub(crate) struct Group {
    pub name: String,
    pub rows: Sides<Vec<RowId>>,
    /// The rows are of a backend that only one side ran, so they merely share its label.
    pub is_other_backend: bool,
}

impl<'a> Rule<'a> {
    fn new(dataset: &'a Dataset, fields: Vec<Field>, shared_backends: Vec<u32>) -> Self {
        let columns = fields.into_iter().map(|field| (field, dataset.ranks_of(field))).collect();
        Self { dataset, columns, shared_backends }
    }

    /// For the versions of one backend.
    pub fn of_releases(dataset: &'a Dataset) -> Self {
        Self::new(dataset, [&SCENARIO[..], &[Field::Accelerator]].concat(), Vec::new())
    }

    /// For two sides that were chosen by the column `by`.
    ///
    /// Sides that have no accelerator in common can only be meant to compare accelerators, as the
    /// labels `h200-run` and `b200-run` are. The same goes for backends.
    pub fn between(dataset: &'a Dataset, sides: &Sides<Vec<RowId>>, by: &str) -> Self {
        let by = Field::from_key(by);
        let shared = |field| {
            let labels = dataset.labels_of(field);
            let counts = sides.map(|rows| labels.counts(rows.iter().copied()));
            let is_shared = |&code: &u32| counts.both().iter().all(|side| side[code as usize] > 0);
            Vec::from_iter((0..labels.names().len() as u32).filter(is_shared))
        };
        let mut fields = match by.filter(|field| field.role() == Role::Workload) {
            None | Some(Field::WorkloadName) => SCENARIO.to_vec(),
            // The workload's name holds the compared column, so its other parts stand in for it.
            Some(_) => [Field::Model].into_iter().chain(Field::with_role(Role::Workload)).collect(),
        };
        if !shared(Field::Accelerator).is_empty() {
            fields.push(Field::Accelerator);
        }
        fields.retain(|&field| Some(field) != by);

        let mut backends = shared(Field::Backend);
        // An accelerator is judged by the best backend that runs on it.
        backends.retain(|&code| code != MISSING && by != Some(Field::Accelerator));
        Self::new(dataset, fields, backends)
    }

    pub fn case(&self, row: RowId) -> Case {
        let ranks = self.columns.iter().map(|(_, ranks)| ranks.of(row)).collect();
        Case(ranks, self.dataset.row(row).is_set(Field::Simulated))
    }

    /// The groups of alike rows, in name order.
    pub fn split(&self, sides: Sides<Vec<RowId>>) -> Vec<Group> {
        let mut cases = sides.split_by(|&row| self.dataset.row(row).is_set(Field::Simulated));
        for (_, ranks) in &self.columns {
            cases =
                cases.into_iter().flat_map(|rows| rows.split_by(|&row| ranks.of(row))).collect();
        }
        cases.order_by_key(|rows| self.case(rows.any_row()));
        cases.into_iter().flat_map(|rows| self.split_by_backend(rows)).collect()
    }

    fn split_by_backend(&self, rows: Sides<Vec<RowId>>) -> Vec<Group> {
        let name = self.name(rows.any_row());
        let ranks = self.dataset.ranks_of(Field::Backend);
        let backends = ranks.labels();
        // A side that doesn't record its backend may well have run the other side's.
        let is_unrecorded = |rows: &&Vec<RowId>| {
            !rows.is_empty() && rows.iter().all(|&row| backends.code(row) == MISSING)
        };
        if self.shared_backends.is_empty() || rows.both().iter().any(is_unrecorded) {
            return vec![Group { name, rows, is_other_backend: false }];
        }
        let mut parts = rows.split_by(|&row| backends.code(row));
        parts.order_by_key(|rows| ranks.of(rows.any_row()));
        let group = |rows: Sides<Vec<RowId>>| {
            let (code, backend) = (backends.code(rows.any_row()), backends.name(rows.any_row()));
            let needs_naming = code != MISSING && self.shared_backends != [code];
            Group {
                name: if needs_naming { format!("{name}, {backend}") } else { name.clone() },
                is_other_backend: code != MISSING && !self.shared_backends.contains(&code),
                rows,
            }
        };
        parts.into_iter().map(group).collect()
    }

    /// "llama, 1000/1000, H200".
    fn name(&self, row: RowId) -> String {
        let describe = |(field, _): &(Field, _)| match self.dataset.row(row).value(*field) {
            value if value.is_null() => None,
            value if value.number().is_some() => Some(format!("{} {value}", field.key())),
            value => Some(value.to_string()),
        };
        self.columns.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
    }
}

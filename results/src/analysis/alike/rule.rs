//! The columns in which rows must agree for one question, and the groups that follow from them.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{SCENARIO, Sides};
use crate::dataset::versions;
use crate::dataset::{Dataset, Ranks};
use crate::model::format;
use crate::model::schema::{Field, Role};
use crate::model::table::distinct;
use crate::model::table::{MISSING, RowId};

pub(crate) struct Rule<'a> {
    dataset: &'a Dataset,
    columns: Vec<(Field, Arc<Ranks>)>,
    /// The backends that both sides ran. If there are none, backends are not kept apart.
    shared_backends: Vec<u32>,
    accelerators: Accelerators,
    /// The column by which the sides were chosen, if it holds version labels.
    versions: Option<Field>,
}

/// Whether sides that ran a model and workload on different accelerators may still be compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Accelerators {
    KeptApart,
    /// The user named both sides, and may have meant to compare accelerators.
    MayDiffer,
}

/// Equal for two rows exactly when they agree in a rule's columns, and in being simulated or real.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Case(Vec<u32>, bool);

/// Rows that may be compared with each other, valid or not. One side may have none.
pub(crate) struct Group {
    /// What the rows have in common, such as "llama, 1000/1000, H200".
    pub name: String,
    /// The settings that tell it from other groups of that name, such as " · TP4". Often empty.
    pub settings: String,
    pub rows: Sides<Vec<RowId>>,
    /// The rows are of a backend that only one side ran, so they merely share its label.
    pub is_other_backend: bool,
}

impl Group {
    pub fn full_name(&self) -> String {
        format!("{}{}", self.name, self.settings)
    }
}

impl<'a> Rule<'a> {
    fn new(dataset: &'a Dataset, fields: Vec<Field>, shared_backends: Vec<u32>) -> Self {
        let columns = fields.into_iter().map(|field| (field, dataset.ranks_of(field))).collect();
        Self {
            dataset,
            columns,
            shared_backends,
            accelerators: Accelerators::KeptApart,
            versions: None,
        }
    }

    /// For the versions of one backend.
    pub fn of_releases(dataset: &'a Dataset) -> Self {
        Self::new(dataset, [&SCENARIO[..], &[Field::Accelerator]].concat(), Vec::new())
    }

    /// For two sides that were chosen by the column `by`. Sides that have no backend in common can
    /// only be meant to compare backends.
    pub fn between(
        dataset: &'a Dataset,
        sides: &Sides<Vec<RowId>>,
        by: &str,
        accelerators: Accelerators,
    ) -> Self {
        let by = Field::from_key(by);
        let mut fields = match by.filter(|field| field.role() == Role::Workload) {
            None | Some(Field::WorkloadName) => SCENARIO.to_vec(),
            // The workload's name holds the compared column, so its other parts stand in for it.
            Some(_) => [Field::Model].into_iter().chain(Field::with_role(Role::Workload)).collect(),
        };
        fields.push(Field::Accelerator);
        fields.retain(|&field| Some(field) != by);

        let mut backends = shared_codes(dataset, sides, Field::Backend);
        // An accelerator is judged by the best backend that runs on it.
        backends.retain(|&code| code != MISSING && by != Some(Field::Accelerator));
        let versions = by.filter(|field| matches!(field, Field::Version | Field::BackendVersion));
        Self { accelerators, versions, ..Self::new(dataset, fields, backends) }
    }

    pub fn case(&self, row: RowId) -> Case {
        let ranks = self.columns.iter().map(|(_, ranks)| ranks.of(row)).collect();
        Case(ranks, self.dataset.row(row).is_set(Field::Simulated))
    }

    /// The groups of alike rows, in name order.
    pub fn split(&self, sides: Sides<Vec<RowId>>) -> Vec<Group> {
        let mut cases = sides.split_by(|&row| self.dataset.row(row).is_set(Field::Simulated));
        for (field, ranks) in &self.columns {
            // The accelerator comes last, so this is decided for each model and workload alone.
            let split = |rows: Sides<Vec<RowId>>| {
                if *field == Field::Accelerator && self.compares_accelerators(&rows) {
                    vec![rows]
                } else {
                    rows.split_by(|&row| ranks.of(row))
                }
            };
            cases = cases.into_iter().flat_map(split).collect();
        }
        cases.sort_by_key(|rows| self.case(rows.any_row()));
        cases.into_iter().flat_map(|rows| self.split_by_backend(rows)).collect()
    }

    /// Sides with no accelerator in common are meant to compare accelerators, as the labels
    /// `h200-run` and `b200-run` are. Two releases of one backend are not: new hardware would pass
    /// for better software. A side that doesn't record its accelerator may have run the other's.
    fn compares_accelerators(&self, rows: &Sides<Vec<RowId>>) -> bool {
        if self.accelerators == Accelerators::KeptApart
            || rows.both().iter().any(|rows| rows.is_empty())
        {
            return false;
        }
        let names = rows.map(|rows| self.accelerator_names(rows));
        let may_be_same = names.baseline.len().max(names.candidate.len()) == 1
            && names.both().iter().any(|names| names[0].is_empty());
        !names.baseline.iter().any(|name| names.candidate.contains(name))
            && (may_be_same || !self.are_releases_of_one_backend(rows))
    }

    /// In order. The name is empty where it is not recorded.
    fn accelerator_names(&self, rows: &[RowId]) -> Vec<&'a str> {
        let name = |&row: &RowId| self.dataset.row(row).text(Field::Accelerator);
        distinct(rows.iter().map(|row| name(row).unwrap_or_default()))
    }

    fn are_releases_of_one_backend(&self, rows: &Sides<Vec<RowId>>) -> bool {
        let Some(versions) = self.versions else { return false };
        let software = |&row: &RowId| {
            let text = |field| self.dataset.row(row).text(field).unwrap_or_default();
            (text(Field::Backend), text(versions))
        };
        let Sides { baseline, candidate } =
            rows.map(|rows| FxHashSet::from_iter(rows.iter().map(software)));
        let follows = |&a| candidate.iter().any(|&b| versions::are_releases_of_one_backend(a, b));
        baseline.iter().any(follows)
    }

    fn split_by_backend(&self, rows: Sides<Vec<RowId>>) -> Vec<Group> {
        let ranks = self.dataset.ranks_of(Field::Backend);
        let backends = ranks.labels();
        // A side that doesn't record its backend may well have run the other side's.
        let is_unrecorded = |rows: &&Vec<RowId>| {
            !rows.is_empty() && rows.iter().all(|&row| backends.code(row) == MISSING)
        };
        if self.shared_backends.is_empty() || rows.both().iter().any(is_unrecorded) {
            let name = self.name(&rows);
            return vec![Group { name, settings: String::new(), rows, is_other_backend: false }];
        }
        let mut parts = rows.split_by(|&row| backends.code(row));
        parts.sort_by_key(|rows| ranks.of(rows.any_row()));
        let group = |rows: Sides<Vec<RowId>>| {
            let (code, backend) = (backends.code(rows.any_row()), backends.name(rows.any_row()));
            let name = self.name(&rows);
            let needs_naming = code != MISSING && self.shared_backends != [code];
            Group {
                name: if needs_naming { format!("{name}, {backend}") } else { name },
                settings: String::new(),
                is_other_backend: code != MISSING && !self.shared_backends.contains(&code),
                rows,
            }
        };
        parts.into_iter().map(group).collect()
    }

    /// "llama, 1000/1000, H200", or "llama, 1000/1000, H200 → B200".
    pub fn name(&self, rows: &Sides<Vec<RowId>>) -> String {
        let row = self.dataset.row(rows.any_row());
        let describe = |(field, _): &(Field, _)| match row.value(*field) {
            _ if *field == Field::Accelerator => self.describe_accelerators(rows),
            value if value.is_null() => None,
            value if value.number().is_some() => Some(format!("{} {value}", field.key())),
            value => Some(value.to_string()),
        };
        self.columns.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
    }

    fn describe_accelerators(&self, rows: &Sides<Vec<RowId>>) -> Option<String> {
        let side = |rows: &Vec<RowId>| {
            let mut names = self.accelerator_names(rows);
            names.retain(|name| !name.is_empty());
            (!names.is_empty()).then(|| format::list(&names))
        };
        let mut sides = Vec::from_iter(rows.both().into_iter().filter_map(side));
        sides.dedup();
        (!sides.is_empty()).then(|| sides.join(" → "))
    }
}

/// The codes of the values that both sides have in a column.
fn shared_codes(dataset: &Dataset, sides: &Sides<Vec<RowId>>, field: Field) -> Vec<u32> {
    let labels = dataset.labels_of(field);
    let counts = sides.map(|rows| labels.counts(rows.iter().copied()));
    let is_shared = |&code: &u32| counts.both().iter().all(|side| side[code as usize] > 0);
    Vec::from_iter((0..labels.names().len() as u32).filter(is_shared))
}

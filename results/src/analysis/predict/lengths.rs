//! The lengths of a workload, and which workloads differ in nothing else.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, group_by};
use crate::model::workload;

/// The mean lengths of a workload's requests, in tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lengths {
    /// The length of a prompt.
    pub isl: f64,
    /// The length of an answer.
    pub osl: f64,
}

impl Lengths {
    /// Makes the lengths that a user asked about.
    pub fn new(isl: NonZeroU32, osl: NonZeroU32) -> Self {
        Self { isl: isl.get().into(), osl: osl.get().into() }
    }

    /// Returns the lengths that a row was asked for, or else those that it measured.
    pub fn of(row: Row) -> Option<Self> {
        let length = |asked, measured| {
            row.number(asked).or(row.number(measured)).filter(|&tokens| tokens >= 1.0)
        };
        Some(Self {
            isl: length(Field::Isl, Field::PromptTokensMean)?,
            osl: length(Field::Osl, Field::OutputTokensMean)?,
        })
    }

    /// Whether a row was asked for exactly these lengths.
    pub fn are_stated_by(self, row: Row) -> bool {
        row.number(Field::Isl) == Some(self.isl) && row.number(Field::Osl) == Some(self.osl)
    }
}

/// What sets a row's workload apart besides its lengths. It is empty for plain prompts.
///
/// A shared prefix or a further turn changes what a prompt costs, so such workloads say nothing
/// about each other.
pub(crate) fn kind(row: Row) -> String {
    if row.has_prompts_from_file() {
        format!(", {}", workload::name(row))
    } else {
        workload::beyond_lengths(row)
    }
}

/// Returns the rows of each kind of workload. Plain prompts come first.
pub(crate) fn by_kind(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let names = dataset.labels_of(Field::WorkloadName);
    let workloads = group_by(rows.iter().copied(), |&row| names.code(row));
    let kinds = group_by(workloads, |rows| kind(dataset.row(rows[0])));
    let kinds = kinds.into_iter().map(|workloads| workloads.concat());
    let (mut plain, others): (Vec<_>, Vec<_>) =
        kinds.partition(|rows| kind(dataset.row(rows[0])).is_empty());
    plain.extend(others);
    plain
}

//! What else changed between two runs, and so might explain a change of speed.

use serde::{Deserialize, Serialize};

use super::runs::SOFTWARE;
use crate::analysis::alike::Sides;
use crate::dataset::Dataset;
use crate::model::names::slug;
use crate::model::schema::{Field, Role};
use crate::model::settings;
use crate::model::table::{Column, RowId};

/// Tables name each run in these, so they always differ.
const NAMES_OF_RUNS: [&str; 2] = ["run", "uuid"];
/// What changes after more than one run in this many is no hint of when speed changed.
const RARELY: usize = 4;

/// A column whose value differs between the last run before a change and the first after it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Circumstance {
    /// The column's key.
    pub column: String,
    /// The value before and the value after. One that is not recorded is empty.
    pub values: Sides<String>,
}

/// The version, the image, the driver, the settings, the measuring tool and the user's own text.
fn columns(dataset: &Dataset) -> impl Iterator<Item = (&str, &Column)> {
    let known = [Field::Version]
        .into_iter()
        .chain(SOFTWARE)
        .chain(Field::with_role(Role::Setting))
        .chain([Field::GpuName, Field::SourceTool, Field::Method]);
    let own = dataset.table().extras().filter(|(name, column)| {
        matches!(column, Column::Text(_)) && !NAMES_OF_RUNS.contains(&&*slug(name))
    });
    known
        .map(|field| (field.key(), dataset.table().column(field)))
        .chain(own)
        .filter(|(_, column)| !column.is_empty())
}

pub(super) fn between(dataset: &Dataset, rows: Sides<RowId>) -> Vec<Circumstance> {
    let difference = |(key, column): (&str, &Column)| {
        let mut values = rows.map(|&row| column.value(row).to_string());
        if key == Field::OtherSettings.key() && values.both().iter().all(|list| !list.is_empty()) {
            let mut differing =
                settings::other::differences(&values.both().map(String::clone)).into_iter();
            values = values.map(|_| differing.next().flatten().unwrap_or_default());
        }
        (values.baseline != values.candidate)
            .then(|| Circumstance { column: key.to_owned(), values })
    };
    columns(dataset).filter_map(difference).collect()
}

/// Says for each of these rows of successive runs whether something that seldom changes did so
/// just before it.
pub(super) fn rare_changes(dataset: &Dataset, rows: &[RowId]) -> Vec<bool> {
    let mut has_changed = vec![false; rows.len()];
    for (_, column) in columns(dataset) {
        let changes = Vec::from_iter(
            (1..rows.len())
                .filter(|&at| column.identity(rows[at]) != column.identity(rows[at - 1])),
        );
        if changes.len() * RARELY <= rows.len() {
            changes.into_iter().for_each(|at| has_changed[at] = true);
        }
    }
    has_changed
}

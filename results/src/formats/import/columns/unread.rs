//! Warns of the columns of a table that no answer uses.

use super::meaning::Sense;
use super::words::Words;
use super::{Columns, Fate, MappedColumn, cells, machines, repeats};
use crate::formats::import::{Topic, Warnings, computed};
use crate::model::own_verdicts;
use crate::model::schema::Field;
use crate::model::table::Table;

/// Repeats are expected to differ in columns with these words.
const OF_SINGLE_RUNS: [&str; 18] = [
    "run",
    "trial",
    "repeat",
    "rep",
    "iteration",
    "seed",
    "id",
    "uuid",
    "file",
    "filename",
    "date",
    "timestamp",
    "status",
    "valid",
    "flags",
    "note",
    "comment",
    "comments",
];

const OF_PRICES: [&str; 4] = ["price", "cost", "money", "usd"];
const PRICES_UNUSED: &str = "its prices or costs are kept, but no answer uses them. Give the price \
    of one GPU for an hour in the dashboard's Plan, with plan --price, or in servescope.toml";

pub fn warn(table: &Table, columns: &[MappedColumn], is_ours: bool, warnings: &mut Warnings) {
    let mut may_be_settings = Vec::new();
    for MappedColumn { heading, fate, examples } in columns {
        let is_total = Sense::of(heading).is_some_and(|sense| sense.total().is_some());
        match (fate, computed::field_named(heading)) {
            (Fate::Named(_) | Fate::Read { .. }, _) | (_, Some(Field::GpuCount)) => continue,
            _ if own_verdicts::is_one(table, heading) => continue,
            (_, Some(_)) => warnings.name(Topic::ComputedColumns, heading),
            (Fate::Own, None) if is_total && !table.column(Field::Successes).is_empty() => continue,
            (Fate::Own, None) if Words::of(heading).has_any(&OF_PRICES) => {
                warnings.caveat(PRICES_UNUSED);
                continue;
            }
            (Fate::Own, None) if !is_ours && machines::is_read(heading) => {}
            (Fate::Own, None) => warnings.name(Topic::OwnColumns, heading),
            (Fate::Figure | Fate::Unclear { .. }, None) => {
                warnings.name(Topic::UnreadMeasurements, heading);
            }
        }
        // Numbers with decimals are measured, and settings are whole or are words.
        let is_measured = examples.iter().any(|it| cells::is_figure(it) && it.contains(['.', ',']));
        if *fate == Fate::Own && !is_measured && !Words::of(heading).has_any(&OF_SINGLE_RUNS) {
            let values = table.extra(&Columns::own_name(heading));
            may_be_settings.extend(values.map(|values| (heading.as_str(), values)));
        }
    }
    for heading in repeats::differ_in(table, may_be_settings) {
        warnings.name(Topic::FalseRepeats, heading);
    }
}

//! A table's columns that are named like those which servescope computes.

use super::{Topic, Warnings};
use crate::model::names::slug;
use crate::model::schema::Field;
use crate::model::settings::{Layout, other};
use crate::model::table::{Column, Record, Row, Table, Value};

const SETTINGS: [Field; 3] = [Field::Gpus, Field::GpusUnknown, Field::OtherSettings];
const NO_COUNT: &str = "some rows' gpu_count is no whole number above 0, so their GPU count is \
    unknown. Correct it, or import them with --set gpus=…";

pub fn field_named(heading: &str) -> Option<Field> {
    let name = slug(heading);
    Field::ALL.iter().copied().find(|field| field.is_derived() && slug(field.key()) == name)
}

/// Makes a `gpu_count` column state each row's GPUs. The column itself stays as it is.
pub fn adopt_gpu_count(table: &mut Table, warnings: &mut Warnings) {
    let is_count = |(name, _): &(&str, &Column)| field_named(name) == Some(Field::GpuCount);
    let counts = Vec::from_iter(table.extras().filter(is_count).map(|(_, column)| column.clone()));
    for counts in counts {
        let settings = |row: Row| with_count(row, &counts.value(row.id), warnings);
        let settings = Table::from_records(&Vec::from_iter(table.rows().map(settings)));
        SETTINGS.into_iter().for_each(|field| table.set(field, settings.column(field).clone()));
    }
}

/// The row's [`SETTINGS`], once `count` is taken into account.
fn with_count(row: Row, count: &Value, warnings: &mut Warnings) -> Record {
    let mut settings = Record::default();
    SETTINGS.into_iter().for_each(|field| settings.set(field, row.value(field)));
    let text = count.to_string();
    // The export of a row whose count was found doubtful must not settle it.
    let was_doubted =
        row.text(Field::OtherSettings).is_some_and(|list| list.contains("gpu_count="));
    if super::is_missing(text.trim(), Field::Gpus.kind()) || was_doubted {
        return settings;
    }
    let is_whole = |count: &f64| count.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(count);
    match (text.trim().parse().ok().filter(is_whole), Layout::of_row(row).stated()) {
        (Some(count), None) => return settings.with(Field::Gpus, count as i64),
        (Some(count), Some(stated)) if count == stated => return settings,
        (Some(_), Some(_)) => {
            warnings.name(Topic::GpuConflict, Field::Gpus.key());
            warnings.name(Topic::GpuConflict, Field::GpuCount.key());
        }
        (None, _) => warnings.caveat(NO_COUNT),
    }
    other::add(&mut settings, Field::Gpus.key(), &row.value(Field::Gpus).to_string());
    other::add(&mut settings, Field::GpuCount.key(), &text);
    settings.with(Field::Gpus, Value::Null).with(Field::GpusUnknown, true)
}

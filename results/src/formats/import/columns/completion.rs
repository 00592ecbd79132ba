//! Fills the columns that follow from others in a table that people made.

use super::cells;
use super::vocabulary::Total;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Row, Table, Value};

/// Gives rows a value where they have none.
fn fill(table: &mut Table, field: Field, value: impl Fn(Row) -> Value<'static>) {
    let kept_or_new = |row: Row| match row.value(field) {
        Value::Null => value(row).convert(field.kind()).unwrap_or(Value::Null),
        stated => stated.into_owned(),
    };
    let column = Column::from_values(field.kind(), table.rows().map(kept_or_new));
    table.set(field, column.expect("every value was converted"));
}

/// Failed requests are those that did not succeed, and mean lengths are totals over successes.
pub fn use_total(table: &mut Table, total: Total, counts: &Column) {
    let field = match total {
        Total::Requests => Field::Errors,
        Total::PromptTokens => Field::PromptTokensMean,
        Total::OutputTokens => Field::OutputTokensMean,
    };
    fill(table, field, |row| {
        let both = counts.number(row.id).zip(row.number(Field::Successes));
        let value = both.map(|(count, successes)| match total {
            Total::Requests => count - successes,
            _ => count / successes,
        });
        value.filter(|value| value.is_finite() && *value >= 0.0).into()
    });
}

/// Moves the count in `8xH100` to the GPUs. Returns whether any row had one.
pub fn split_gpu_counts(table: &mut Table) -> bool {
    fn parts(row: Row<'_>) -> Option<(i64, &str)> {
        let (count, name) = cells::counted_accelerator(row.text(Field::Accelerator)?)?;
        row.number(Field::Gpus).is_none_or(|stated| stated == count as f64).then_some((count, name))
    }
    if table.rows().all(|row| parts(row).is_none()) {
        return false;
    }
    fill(table, Field::Gpus, |row| parts(row).map(|(count, _)| count).into());
    let name = |row| parts(row).map(|(_, name)| name).or(row.text(Field::Accelerator));
    let names = Column::from_values(Kind::Text, table.rows().map(name).map(Value::from));
    table.set(Field::Accelerator, names.expect("names are text"));
    true
}

/// vLLM names only the checkpoint.
pub fn name_models_by_checkpoint(table: &mut Table) {
    fill(table, Field::Model, |row| row.value(Field::ModelId).into_owned());
}

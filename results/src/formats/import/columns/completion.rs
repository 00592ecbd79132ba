//! Fills the columns that follow from others in a table that people made.

use super::vocabulary::Total;
use super::{Columns, Fate, MappedColumn, hardware};
use crate::formats::import::Override;
use crate::model::schema::{Field, Kind};
use crate::model::settings::Layout;
use crate::model::table::{Column, Row, RowId, Table, Value};

/// Gives rows a value where they have none.
pub fn fill(table: &mut Table, field: Field, value: impl Fn(Row) -> Value<'static>) {
    let kept_or_new = |row: Row| match row.value(field) {
        Value::Null => value(row).convert(field.kind()).unwrap_or(Value::Null),
        stated => stated.into_owned(),
    };
    let column = Column::from_values(field.kind(), table.rows().map(kept_or_new));
    table.set(field, column.expect("every value was converted"));
}

/// Every request either succeeded or failed, and mean lengths are totals over successes.
pub fn use_total(table: &mut Table, total: Total, counts: &Column) {
    if total == Total::Requests {
        fill(table, Field::Successes, |row| {
            let both = counts.number(row.id).zip(row.number(Field::Errors));
            both.map(|(requests, errors)| requests - errors).filter(|&rest| rest >= 0.0).into()
        });
    }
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
        let (count, name) = hardware::counted(row.text(Field::Accelerator)?)?;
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

/// Moves a workload such as `1024/256` to the lengths. Returns whether any row had one.
pub fn split_lengths(table: &mut Table) -> bool {
    let lengths = |row: Row| {
        let (isl, osl) = row.text(Field::WorkloadDetail)?.split_once('/')?;
        let lengths = isl.trim().parse::<i64>().ok().zip(osl.trim().parse::<i64>().ok());
        lengths.filter(|_| [Field::Isl, Field::Osl].iter().all(|&it| row.value(it).is_null()))
    };
    let found = Vec::from_iter(table.rows().map(lengths));
    if found.iter().all(Option::is_none) {
        return false;
    }
    let of = |row: Row| found[row.id as usize];
    fill(table, Field::Isl, |row| of(row).map(|(isl, _)| isl).into());
    fill(table, Field::Osl, |row| of(row).map(|(_, osl)| osl).into());
    let rest =
        table.rows().map(|row| row.text(Field::WorkloadDetail).filter(|_| of(row).is_none()));
    let rest = Column::from_values(Kind::Text, rest.map(Value::from));
    table.set(Field::WorkloadDetail, rest.expect("names are text"));
    true
}

/// Turns figures per GPU into totals. The error is a row that has a figure and no GPU count.
pub fn multiply_by_gpus(table: &mut Table, field: Field, facts: &[Override]) -> Result<(), RowId> {
    let mut stated = table.clone();
    facts.iter().for_each(|fact| fact.apply(&mut stated));
    let total = |row: Row| {
        let gpus = Layout::of_row(row).gpus().ok_or(row.id);
        Ok(row.number(field).map(|each| gpus.map(|gpus| each * gpus)).transpose()?.into())
    };
    let totals = stated.rows().map(total).collect::<Result<Vec<Value>, RowId>>()?;
    table.set(field, Column::from_values(field.kind(), totals).expect("totals are numbers"));
    Ok(())
}

/// People name a model, an accelerator or a backend once, and leave the start of its other rows
/// blank. Returns whether any cell was filled from the row above. The error is a row that has
/// nothing but figures.
pub fn fill_down(table: &mut Table, columns: &[MappedColumn]) -> Result<bool, RowId> {
    let names = [Field::Model, Field::ModelId, Field::Accelerator, Field::Backend];
    // A date or a row's number may stand before them.
    let is_in_front =
        |it: &&MappedColumn| it.fate == Fate::Own || it.field() == Some(Field::StartedAt);
    let from_first_name = &columns[columns.iter().take_while(is_in_front).count()..];
    if !from_first_name.first().and_then(MappedColumn::field).is_some_and(|it| names.contains(&it))
    {
        return Ok(false);
    }
    if let Some(row) = row_of_only_figures(table, columns) {
        return Err(row);
    }
    let (mut is_blank_so_far, mut has_filled) = (vec![true; table.len()], false);
    for column in
        from_first_name.iter().take_while(|it| it.field().is_some_and(|it| !it.is_metric()))
    {
        let Some((name, cells)) = cells(table, column) else { break };
        let mut sources = Vec::from_iter(table.row_ids());
        for (row, is_blank) in is_blank_so_far.iter_mut().enumerate() {
            *is_blank &= row > 0 && cells.value(row as RowId).is_null();
            if *is_blank {
                sources[row] = sources[row - 1];
                has_filled |= !cells.value(sources[row]).is_null();
            }
        }
        let filled = cells.take(&sources);
        table.insert(&name, filled).expect("its kind is unchanged");
    }
    Ok(has_filled)
}

fn row_of_only_figures(table: &Table, columns: &[MappedColumn]) -> Option<RowId> {
    let is_label = |column: &&MappedColumn| {
        column.fate != Fate::Figure && column.field().is_none_or(|field| !field.is_metric())
    };
    let labels = Vec::from_iter(columns.iter().filter(is_label).filter_map(|it| cells(table, it)));
    table.row_ids().skip(1).find(|&row| labels.iter().all(|(_, cells)| cells.value(row).is_null()))
}

/// A column's name in the table and its cells, before it has been read as a known one.
fn cells<'a>(table: &'a Table, column: &MappedColumn) -> Option<(String, &'a Column)> {
    if let Fate::Named(field) = column.fate {
        return Some((field.key().to_owned(), table.column(field)));
    }
    let name = Columns::own_name(&column.heading);
    table.extra(&name).map(|cells| (name, cells))
}

/// Whether some rows name their model, accelerator or backend, and others do not.
pub fn has_gaps_in_names(table: &Table) -> bool {
    let has_gaps = |field| {
        let named = table.rows().filter(|row| row.text(field).is_some()).count();
        (1..table.len()).contains(&named)
    };
    [Field::Model, Field::Accelerator, Field::Backend].into_iter().any(has_gaps)
}

/// vLLM names only the checkpoint.
pub fn name_models_by_checkpoint(table: &mut Table) {
    fill(table, Field::Model, |row| row.value(Field::ModelId).into_owned());
}

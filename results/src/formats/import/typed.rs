//! Turns the typed columns of an Arrow or Parquet file into ours, by the rules of a CSV.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};

use super::columns::{Columns, Origin};
use super::{DecimalMark, ImportError, Warnings, is_missing};
use crate::formats::codec::{self, DecodeError, MAX_DECODED_BYTES};
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Table, Value};

/// `is_ours` says that servescope wrote the file, so that its names and values are meant as they are.
pub fn read(
    schema: &arrow_schema::Schema,
    batches: impl Iterator<Item = Result<RecordBatch, DecodeError>>,
    is_ours: bool,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    let names = || schema.fields().iter().map(|field| field.name().as_str());
    meanings.takes_any_headings = true;
    if !is_ours && !meanings.hold_results(names()) {
        return Err(ImportError::Unrecognised);
    }
    let (mut tables, mut rows, mut text_bytes) = (Vec::new(), 0, 0);
    for batch in batches {
        let batch = batch?;
        text_bytes += batch.columns().iter().map(|column| repeated_bytes(column)).sum::<u64>();
        if text_bytes >= MAX_DECODED_BYTES {
            return Err(
                DecodeError::Unsupported("expands to over 2 GiB of text. Split it".into()).into()
            );
        }
        tables.push(if is_ours {
            codec::batch_to_table(&batch, rows)?
        } else {
            adopt(&batch, rows, meanings)?
        });
        rows += batch.num_rows();
        super::check_cells(
            rows,
            batch.columns().iter().filter(|c| c.null_count() < c.len()).count(),
        )?;
    }
    let mut table = Table::concat(&tables);
    if !is_ours {
        let headings = Vec::from_iter(names());
        let origin = Origin::new(&headings, &[], DecimalMark::Point);
        meanings.complete(&mut table, origin, warnings)?;
    }
    Ok(table)
}

/// The size of the text that dictionaries and views hold once, and stand for many times.
fn repeated_bytes(array: &dyn Array) -> u64 {
    if let Some(dictionary) =
        array.as_any_dictionary_opt().filter(|coded| !coded.values().is_empty())
    {
        let values = dictionary.values();
        let size = |key| {
            let value = values.slice(key, 1);
            value.to_data().get_slice_memory_size().unwrap_or(0) as u64 + repeated_bytes(&value)
        };
        // A view's slice counts the whole buffer behind it.
        let views =
            values.as_string_view_opt().map(|views| views.lengths().map(u64::from).collect());
        let sizes: Vec<u64> = views.unwrap_or_else(|| (0..values.len()).map(size).collect());
        return dictionary.normalized_keys().iter().map(|&key| sizes[key]).sum();
    }
    let texts = array.as_string_view_opt().map(|views| views.lengths().map(u64::from).sum());
    let bytes = || array.as_binary_view_opt().map(|views| views.lengths().map(u64::from).sum());
    let children = || {
        array
            .to_data()
            .child_data()
            .iter()
            .map(|child| repeated_bytes(&arrow_array::make_array(child.clone())))
            .sum()
    };
    texts.or_else(bytes).unwrap_or_else(children)
}

fn adopt(
    batch: &RecordBatch,
    rows_before: usize,
    meanings: &Columns,
) -> Result<Table, DecodeError> {
    let mut table = Table::with_len(batch.num_rows());
    let mut taken = Vec::new();
    let sources = batch.schema_ref().fields();
    let headings = meanings.known(sources.iter().map(|source| source.name().as_str()));
    for ((source, array), heading) in sources.iter().zip(batch.columns()).zip(headings) {
        let field = heading.map(|heading| heading.field);
        let name = field.map_or_else(|| Columns::own_name(source.name()), |it| it.key().to_owned());
        let kind = field.map(Field::kind);
        if taken.contains(&name) {
            return Err(DecodeError::Unsupported(format!(
                "has two columns named {name:?}. Rename one"
            )));
        }
        taken.push(name.clone());
        let column = codec::to_column(array, kind);
        let column = match kind {
            None => Ok(column),
            Some(kind) => Column::from_values(
                kind,
                table.row_ids().map(|row| unless_missing(column.value(row), kind)),
            ),
        };
        let column = column.map(|column| match heading {
            Some(heading) => heading.convert(column),
            None => column,
        });
        column.and_then(|column| table.insert(&name, column)).map_err(|mismatch| {
            DecodeError::BadValue {
                row: rows_before + mismatch.row as usize + 1,
                column: source.name().clone(),
                value: mismatch.value,
                kind: kind.unwrap_or(Kind::Text),
            }
        })?;
    }
    Ok(table)
}

fn unless_missing(value: Value, kind: Kind) -> Value {
    match value {
        Value::Float(number) if number.is_nan() => Value::Null,
        Value::Text(text) if is_missing(text.trim(), kind) => Value::Null,
        value => value,
    }
}

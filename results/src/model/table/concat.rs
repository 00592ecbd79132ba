//! Stacks tables, whose own columns may differ in name and type.

use arrow_array::builder::PrimitiveBuilder;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, new_null_array};
use arrow_schema::DataType;

use super::labels::MISSING;
use super::{Column, LabelsBuilder, RowId, Table, Value};
use crate::model::schema::{Field, Kind};
use crate::model::steps::{self, Pause};

impl Table {
    /// Stacks the rows of several tables. A column that a table lacks is missing in its rows.
    pub fn concat(tables: &[Self]) -> Self {
        steps::at_once(Self::concat_in_steps(tables, steps::NO_PAUSE))
    }

    /// Like [`Self::concat`], with a pause after each column.
    pub async fn concat_in_steps(tables: &[Self], pause: Pause<'_>) -> Self {
        if let [only] = tables {
            return only.clone();
        }
        let stack = |column_of: &dyn Fn(&Self) -> Column| {
            columns(&tables.iter().map(|table| (column_of(table), table.len)).collect::<Vec<_>>())
        };
        let mut stacked = Self::with_len(tables.iter().map(Self::len).sum());
        for &field in Field::ALL {
            stacked.set(field, stack(&|table| table.column(field).clone()));
            pause().await;
        }
        for (name, _) in tables.iter().flat_map(|table| &table.extra) {
            if stacked.extra(name).is_none() {
                let column = stack(&|table| table.extra(name).cloned().unwrap_or_default());
                stacked.extra.push((name.clone(), column));
            }
        }
        stacked
    }
}

/// Each part comes with its length. Parts of unlike types become floats, or failing that, text.
pub(super) fn columns(parts: &[(Column, usize)]) -> Column {
    let filled = || parts.iter().map(|(column, _)| column).filter(|column| !column.is_empty());
    let Some(first) = filled().next() else { return Column::Empty };
    if let Some(stacked) = same_type(first, parts) {
        return stacked;
    }
    let numeric = filled().all(|part| matches!(part, Column::Integer(_) | Column::Float(_)));
    match numeric.then(|| Column::from_values(Kind::Float, values(parts))) {
        Some(Ok(floats)) => floats,
        _ => text(parts),
    }
}

fn same_type(first: &Column, parts: &[(Column, usize)]) -> Option<Column> {
    if parts.iter().any(|(part, _)| !part.is_empty() && part.kind() != first.kind()) {
        return None;
    }
    let integers = || {
        numbers(parts, |part| match part {
            Column::Integer(array) | Column::Time(array) => Some(array),
            _ => None,
        })
    };
    match first {
        Column::Integer(_) => Some(Column::Integer(integers())),
        Column::Time(_) => Some(Column::Time(integers())),
        Column::Float(_) => Some(Column::Float(numbers(parts, |part| match part {
            Column::Float(array) => Some(array),
            _ => None,
        }))),
        Column::Flag(_) => Column::from_values(Kind::Flag, values(parts)).ok(),
        Column::Other(array) => others(array.data_type(), parts),
        _ => None,
    }
}

fn values(parts: &[(Column, usize)]) -> impl Iterator<Item = Value<'_>> {
    parts.iter().flat_map(|(part, len)| (0..*len as RowId).map(|row| part.value(row)))
}

fn numbers<T: ArrowPrimitiveType>(
    parts: &[(Column, usize)],
    array_of: fn(&Column) -> Option<&PrimitiveArray<T>>,
) -> PrimitiveArray<T> {
    let mut builder = PrimitiveBuilder::with_capacity(parts.iter().map(|(_, len)| len).sum());
    for (part, len) in parts {
        match array_of(part) {
            Some(array) => builder.append_array(array),
            None => builder.append_nulls(*len),
        }
    }
    builder.finish()
}

fn others(data_type: &DataType, parts: &[(Column, usize)]) -> Option<Column> {
    let array = |(part, len): &(Column, usize)| match part {
        Column::Other(array) => array.clone(),
        _ => new_null_array(data_type, *len),
    };
    let arrays: Vec<ArrayRef> = parts.iter().map(array).collect();
    let arrays: Vec<&dyn Array> = arrays.iter().map(AsRef::as_ref).collect();
    arrow_select::concat::concat(&arrays).ok().map(Column::Other)
}

fn text(parts: &[(Column, usize)]) -> Column {
    let mut builder = LabelsBuilder::default();
    for (part, len) in parts {
        match part {
            Column::Empty => builder.extend(std::iter::repeat_n(MISSING, *len), [""]),
            Column::Text(labels) => builder.extend(labels.codes().iter().copied(), labels.names()),
            _ => (0..*len as RowId).for_each(|row| builder.push(&part.value(row).to_string())),
        }
    }
    builder.finish().into()
}

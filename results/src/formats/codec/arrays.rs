//! Converts between Arrow's many array types and our few column kinds.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float32Type, Int8Type, Int16Type, Int32Type, Int64Type, TimestampMillisecondType, UInt8Type,
    UInt16Type, UInt32Type,
};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, DictionaryArray, Int32Array, Int64Array, StringArray,
    new_null_array,
};
use arrow_schema::{DataType, TimeUnit};

use crate::model::schema::Kind;
use crate::model::table::{Column, Labels, LabelsBuilder, MISSING};

const UTC: &str = "UTC";

#[derive(Clone, Copy)]
pub enum TextEncoding {
    Plain,
    Dictionary,
}

/// `kind` gives an empty column its type.
pub fn from_column(
    column: &Column,
    kind: Option<Kind>,
    len: usize,
    text: TextEncoding,
) -> ArrayRef {
    match column {
        Column::Empty => new_null_array(&data_type(kind.unwrap_or(Kind::Text)), len),
        Column::Text(labels) => text_array(labels, text),
        Column::Integer(array) => Arc::new(array.clone()),
        Column::Float(array) => Arc::new(array.clone()),
        Column::Flag(array) => Arc::new(array.clone()),
        Column::Time(array) => {
            Arc::new(array.reinterpret_cast::<TimestampMillisecondType>().with_timezone(UTC))
        }
        Column::Other(array) => array.clone(),
    }
}

fn data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Text => DataType::Utf8,
        Kind::Integer => DataType::Int64,
        Kind::Float => DataType::Float64,
        Kind::Flag => DataType::Boolean,
        Kind::Time => DataType::Timestamp(TimeUnit::Millisecond, Some(UTC.into())),
    }
}

fn text_array(labels: &Labels, encoding: TextEncoding) -> ArrayRef {
    match encoding {
        TextEncoding::Plain => {
            let rows = 0..labels.codes().len() as u32;
            Arc::new(rows.map(|row| labels.get(row)).collect::<StringArray>())
        }
        TextEncoding::Dictionary => {
            let key = |&code: &u32| (code != MISSING).then(|| code as i32 - 1);
            let keys: Int32Array = labels.codes().iter().map(key).collect();
            let values = StringArray::from_iter_values(&labels.names()[1..]);
            Arc::new(DictionaryArray::new(keys, Arc::new(values)))
        }
    }
}

/// `kind` is that of the known column being read. Only then may a time lose its microseconds.
pub fn to_column(array: &ArrayRef, kind: Option<Kind>) -> Column {
    let column = match array.data_type() {
        DataType::Null => Column::Empty,
        DataType::Boolean => Column::Flag(array.as_boolean().clone()),
        DataType::Float64 => Column::Float(array.as_primitive().clone()),
        DataType::Float32 => Column::Float(array.as_primitive::<Float32Type>().unary(f64::from)),
        DataType::Int64 => Column::Integer(array.as_primitive().clone()),
        DataType::Int32 => widen::<Int32Type>(array),
        DataType::Int16 => widen::<Int16Type>(array),
        DataType::Int8 => widen::<Int8Type>(array),
        DataType::UInt32 => widen::<UInt32Type>(array),
        DataType::UInt16 => widen::<UInt16Type>(array),
        DataType::UInt8 => widen::<UInt8Type>(array),
        DataType::Timestamp(unit, zone)
            if kind.is_some() || (*unit == TimeUnit::Millisecond && zone.is_some()) =>
        {
            Column::Time(milliseconds(array, *unit))
        }
        DataType::Timestamp(unit, Some(_)) => Column::Other(in_utc(array, *unit)),
        _ => labels(array).map_or_else(|| Column::Other(array.clone()), Column::from),
    };
    column.or_empty()
}

fn widen<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef) -> Column {
    Column::Integer(array.as_primitive::<T>().unary(Into::into))
}

fn retyped(timestamps: &ArrayRef, data_type: DataType) -> ArrayRef {
    let data = timestamps.to_data().into_builder().data_type(data_type).build();
    arrow_array::make_array(data.expect("timestamps and 64-bit integers share one layout"))
}

/// The same instants. Named zones cannot be printed without a zone database.
fn in_utc(timestamps: &ArrayRef, unit: TimeUnit) -> ArrayRef {
    retyped(timestamps, DataType::Timestamp(unit, Some("+00:00".into())))
}

fn milliseconds(timestamps: &ArrayRef, unit: TimeUnit) -> Int64Array {
    retyped(timestamps, DataType::Int64).as_primitive::<Int64Type>().unary(|ticks| match unit {
        TimeUnit::Second => ticks.saturating_mul(1_000),
        TimeUnit::Millisecond => ticks,
        TimeUnit::Microsecond => ticks.div_euclid(1_000),
        TimeUnit::Nanosecond => ticks.div_euclid(1_000_000),
    })
}

fn strings(array: &dyn Array) -> Option<Box<dyn Iterator<Item = &str> + '_>> {
    Some(match array.data_type() {
        DataType::Utf8 => Box::new(array.as_string::<i32>().iter().map(Option::unwrap_or_default)),
        DataType::LargeUtf8 => {
            Box::new(array.as_string::<i64>().iter().map(Option::unwrap_or_default))
        }
        DataType::Utf8View => {
            Box::new(array.as_string_view().iter().map(Option::unwrap_or_default))
        }
        _ => return None,
    })
}

fn labels(array: &ArrayRef) -> Option<Labels> {
    let mut builder = LabelsBuilder::default();
    let Some(dictionary) = array.as_any_dictionary_opt() else {
        strings(array)?.for_each(|text| builder.push(text));
        return Some(builder.finish());
    };
    let names = strings(dictionary.values())?;
    if !dictionary.values().is_empty() {
        let nulls = array.nulls();
        let is_null = |row| nulls.is_some_and(|nulls| nulls.is_null(row));
        let keys = dictionary.normalized_keys().into_iter().enumerate();
        builder
            .extend(keys.map(|(row, key)| if is_null(row) { u32::MAX } else { key as u32 }), names);
    }
    Some(builder.finish())
}

//! One column. Numbers stay in the Arrow buffers they were read from.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, Float64Builder, Int64Builder};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};

use super::{Labels, LabelsBuilder, RowId, Value};
use crate::model::schema::Kind;

/// The values of one column, in the order of the rows. Any of them may be missing.
#[derive(Clone, Debug, Default)]
pub enum Column {
    /// No row has a value, so nothing is stored.
    #[default]
    Empty,
    /// Text, of which each distinct value is stored once.
    Text(Arc<Labels>),
    /// Whole numbers.
    Integer(Int64Array),
    /// Numbers that may have decimals.
    Float(Float64Array),
    /// Yes or no.
    Flag(BooleanArray),
    /// Milliseconds since the Unix epoch.
    Time(Int64Array),
    /// A user's own column of a type we don't analyse, such as a list. It is carried along.
    Other(ArrayRef),
}

/// A value that a column's kind cannot hold.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    /// The row that has the value.
    pub row: RowId,
    /// The value as text.
    pub value: String,
}

impl Column {
    /// Returns the kind of the values, unless the column is empty or of another Arrow type.
    pub fn kind(&self) -> Option<Kind> {
        match self {
            Self::Empty | Self::Other(_) => None,
            Self::Text(_) => Some(Kind::Text),
            Self::Integer(_) => Some(Kind::Integer),
            Self::Float(_) => Some(Kind::Float),
            Self::Flag(_) => Some(Kind::Flag),
            Self::Time(_) => Some(Kind::Time),
        }
    }

    /// Whether the column is [`Column::Empty`].
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

    /// Returns one row's value. A value of another Arrow type is given as text.
    pub fn value(&self, row: RowId) -> Value<'_> {
        let at = row as usize;
        match self {
            Self::Text(labels) => labels.get(row).into(),
            Self::Integer(array) if array.is_valid(at) => Value::Integer(array.value(at)),
            Self::Float(array) if array.is_valid(at) => Value::Float(array.value(at)),
            Self::Flag(array) if array.is_valid(at) => Value::Flag(array.value(at)),
            Self::Time(array) if array.is_valid(at) => Value::Time(array.value(at)),
            Self::Other(array) if array.is_valid(at) => describe(array, at).into(),
            _ => Value::Null,
        }
    }

    /// Returns one row's value, if it is a number.
    #[inline]
    pub fn number(&self, row: RowId) -> Option<f64> {
        let at = row as usize;
        match self {
            Self::Float(array) if array.is_valid(at) => Some(array.value(at)),
            Self::Integer(array) if array.is_valid(at) => Some(array.value(at) as f64),
            _ => None,
        }
    }

    /// Returns one row's value in milliseconds since the Unix epoch, if it is a time.
    #[inline]
    pub fn time(&self, row: RowId) -> Option<i64> {
        match self {
            Self::Time(array) if array.is_valid(row as usize) => Some(array.value(row as usize)),
            _ => None,
        }
    }

    /// Visits each row that has a number.
    #[inline]
    pub(crate) fn each_number(&self, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Float(array) if array.null_count() == 0 => {
                array.values().iter().enumerate().for_each(|(row, &value)| visit(row, value))
            }
            Self::Float(array) => (0..array.len())
                .filter(|&row| array.is_valid(row))
                .for_each(|row| visit(row, array.value(row))),
            Self::Integer(array) => (0..array.len())
                .filter(|&row| array.is_valid(row))
                .for_each(|row| visit(row, array.value(row) as f64)),
            _ => {}
        }
    }

    /// A number that is equal for two rows exactly when their values are.
    #[inline]
    pub(crate) fn identity(&self, row: RowId) -> Option<u64> {
        let at = row as usize;
        match self {
            Self::Empty => None,
            Self::Text(labels) => Some(labels.code(row).into()),
            Self::Integer(array) | Self::Time(array) => {
                array.is_valid(at).then(|| array.value(at) as u64)
            }
            Self::Float(array) => array.is_valid(at).then(|| array.value(at).to_bits()),
            Self::Flag(array) => array.is_valid(at).then(|| array.value(at).into()),
            Self::Other(_) => {
                // This hash has 64 bits in the browser too, where FxHash has only 32.
                let hasher = BuildHasherDefault::<DefaultHasher>::default();
                Some(hasher.hash_one(self.value(row).to_string()))
            }
        }
    }

    /// Builds a column of this kind, or names the first value that it cannot hold.
    pub fn from_values<'a>(
        kind: Kind,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<Self, Mismatch> {
        let mut builder = ColumnBuilder::new(kind);
        values.into_iter().try_for_each(|value| builder.push(value))?;
        Ok(builder.finish())
    }

    /// Returns the column's first `len` rows as another kind, or the first value that would be
    /// lost.
    pub fn convert(&self, len: usize, kind: Kind) -> Result<Self, Mismatch> {
        if self.is_empty() || self.kind() == Some(kind) {
            return Ok(self.clone());
        }
        Self::from_values(kind, (0..len as RowId).map(|row| self.value(row)))
    }

    /// Returns a column of these rows, in this order.
    pub fn take(&self, rows: &[RowId]) -> Self {
        fn pick<T>(
            array: &dyn Array,
            rows: &[RowId],
            value: impl Fn(usize) -> T,
        ) -> impl Iterator<Item = Option<T>> {
            rows.iter().map(move |&row| array.is_valid(row as usize).then(|| value(row as usize)))
        }
        match self {
            Self::Empty => Self::Empty,
            Self::Text(labels) => labels.take(rows).into(),
            Self::Integer(array) => Self::Integer(pick(array, rows, |i| array.value(i)).collect()),
            Self::Time(array) => Self::Time(pick(array, rows, |i| array.value(i)).collect()),
            Self::Float(array) => Self::Float(pick(array, rows, |i| array.value(i)).collect()),
            Self::Flag(array) => Self::Flag(pick(array, rows, |i| array.value(i)).collect()),
            Self::Other(array) => {
                let single = |&row| (Self::Other(array.slice(row as usize, 1)), 1);
                super::concat::columns(&rows.iter().map(single).collect::<Vec<_>>())
            }
        }
    }

    /// Drops the storage of a column in which no row has a value.
    pub(crate) fn or_empty(self) -> Self {
        let all_null = |array: &dyn Array| array.null_count() == array.len();
        let is_empty = match &self {
            Self::Empty => true,
            Self::Text(labels) => labels.names().len() == 1,
            Self::Integer(array) | Self::Time(array) => all_null(array),
            Self::Float(array) => all_null(array),
            Self::Flag(array) => all_null(array),
            Self::Other(_) => false,
        };
        if is_empty { Self::Empty } else { self }
    }
}

impl From<Labels> for Column {
    fn from(labels: Labels) -> Self {
        Self::Text(Arc::new(labels)).or_empty()
    }
}

/// Prints a value of any Arrow type. One that cannot be printed shows its type instead.
fn describe(array: &ArrayRef, at: usize) -> String {
    ArrayFormatter::try_new(array, &FormatOptions::default())
        .and_then(|formatter| formatter.value(at).try_to_string())
        .unwrap_or_else(|_| format!("({})", array.data_type()))
}

/// Collects values of one kind.
#[derive(Debug)]
pub struct ColumnBuilder {
    kind: Kind,
    /// Nulls not yet stored: a column that stays empty then costs nothing.
    leading_nulls: usize,
    len: usize,
    store: Option<Store>,
}

#[derive(Debug)]
enum Store {
    Text(LabelsBuilder),
    Integer(Int64Builder),
    Float(Float64Builder),
    Flag(BooleanBuilder),
}

impl Store {
    fn new(kind: Kind) -> Self {
        match kind {
            Kind::Text => Self::Text(LabelsBuilder::default()),
            Kind::Integer | Kind::Time => Self::Integer(Int64Builder::with_capacity(0)),
            Kind::Float => Self::Float(Float64Builder::with_capacity(0)),
            Kind::Flag => Self::Flag(BooleanBuilder::with_capacity(0)),
        }
    }

    fn push(&mut self, value: &Value) {
        match (self, value) {
            (Self::Text(store), Value::Text(text)) => store.push(text),
            (Self::Integer(store), Value::Integer(n) | Value::Time(n)) => store.append_value(*n),
            (Self::Float(store), Value::Float(number)) => store.append_value(*number),
            (Self::Flag(store), Value::Flag(flag)) => store.append_value(*flag),
            (Self::Text(store), _) => store.push(""),
            (Self::Integer(store), _) => store.append_null(),
            (Self::Float(store), _) => store.append_null(),
            (Self::Flag(store), _) => store.append_null(),
        }
    }
}

impl ColumnBuilder {
    /// Starts a column of this kind, with no rows.
    pub fn new(kind: Kind) -> Self {
        Self { kind, leading_nulls: 0, len: 0, store: None }
    }

    /// Adds a row, unless its value cannot be converted to the column's kind.
    pub fn push(&mut self, value: Value) -> Result<(), Mismatch> {
        let Some(value) = value.clone().convert(self.kind) else {
            return Err(Mismatch { row: self.len as RowId, value: value.to_string() });
        };
        self.len += 1;
        if value.is_null() && self.store.is_none() {
            self.leading_nulls += 1;
            return Ok(());
        }
        let store = self.store.get_or_insert_with(|| {
            let mut store = Store::new(self.kind);
            (0..self.leading_nulls).for_each(|_| store.push(&Value::Null));
            store
        });
        store.push(&value);
        Ok(())
    }

    /// Returns the column, which is [`Column::Empty`] if no row had a value.
    pub fn finish(self) -> Column {
        match self.store {
            None => Column::Empty,
            Some(Store::Text(store)) => store.finish().into(),
            Some(Store::Integer(mut store)) if self.kind == Kind::Time => {
                Column::Time(store.finish())
            }
            Some(Store::Integer(mut store)) => Column::Integer(store.finish()),
            Some(Store::Float(mut store)) => Column::Float(store.finish()),
            Some(Store::Flag(mut store)) => Column::Flag(store.finish()),
        }
    }
}

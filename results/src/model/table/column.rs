//! One column. Numbers stay in the Arrow buffers they were read from.

use std::sync::Arc;

use arrow_array::builder::{BooleanBuilder, Float64Builder, Int64Builder};
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow_cast::display::{ArrayFormatter, FormatOptions};

use super::{Labels, LabelsBuilder, RowId, Value};
use crate::model::schema::Kind;

#[derive(Clone, Debug, Default)]
pub enum Column {
    /// No row has a value, so nothing is stored.
    #[default]
    Empty,
    Text(Arc<Labels>),
    Integer(Int64Array),
    Float(Float64Array),
    Flag(BooleanArray),
    Time(Int64Array),
    /// A user's own column of a type we don't analyse, such as a list. It is carried along.
    Other(ArrayRef),
}

/// A value that a column's kind cannot hold.
#[derive(Debug, PartialEq)]
pub struct Mismatch {
    pub row: RowId,
    pub value: String,
}

impl Column {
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

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }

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

    #[inline]
    pub fn number(&self, row: RowId) -> Option<f64> {
        let at = row as usize;
        match self {
            Self::Float(array) if array.is_valid(at) => Some(array.value(at)),
            Self::Integer(array) if array.is_valid(at) => Some(array.value(at) as f64),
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
                use std::hash::BuildHasher;
                Some(rustc_hash::FxBuildHasher.hash_one(self.value(row).to_string()))
            }
        }
    }

    pub fn from_values<'a>(
        kind: Kind,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<Self, Mismatch> {
        let mut builder = ColumnBuilder::new(kind);
        values.into_iter().try_for_each(|value| builder.push(value))?;
        Ok(builder.finish())
    }

    /// This column's first `len` rows as another kind.
    pub fn convert(&self, len: usize, kind: Kind) -> Result<Self, Mismatch> {
        if self.is_empty() || self.kind() == Some(kind) {
            return Ok(self.clone());
        }
        Self::from_values(kind, (0..len as RowId).map(|row| self.value(row)))
    }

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

/// The dashboard cannot afford a formatter for every Arrow type, so a site's files hold such
/// columns as text, and in a file added in the browser they show only their type.
fn describe(array: &ArrayRef, at: usize) -> String {
    if cfg!(target_arch = "wasm32") {
        return format!("({})", array.data_type());
    }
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
    pub fn new(kind: Kind) -> Self {
        Self { kind, leading_nulls: 0, len: 0, store: None }
    }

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

//! Results in memory: typed columns, addressed by row index.

mod column;
mod concat;
mod groups;
mod labels;
mod value;

use std::collections::BTreeMap;
use std::ops::Range;

pub use column::{Column, ColumnBuilder, Mismatch};
pub use groups::{Groups, distinct, group_by};
pub use labels::{Labels, LabelsBuilder, MISSING};
pub use value::Value;

use crate::model::load::Load;
use crate::model::schema::Field;

/// A row's position in its table, counted from 0.
pub type RowId = u32;

/// Rows of results. Cloning shares the columns' storage.
#[derive(Clone, Debug)]
pub struct Table {
    len: usize,
    /// Indexed by [`Field`].
    known: Vec<Column>,
    /// Columns we don't know, under the names they came with.
    extra: Vec<(String, Column)>,
}

impl Default for Table {
    fn default() -> Self {
        Self::with_len(0)
    }
}

impl Table {
    /// Makes a table of `len` rows in which every value is missing.
    pub fn with_len(len: usize) -> Self {
        Self { len, known: vec![Column::Empty; Field::ALL.len()], extra: Vec::new() }
    }

    /// Makes a table with one row for each record.
    ///
    /// # Panics
    /// If a record holds a value that its field's kind cannot.
    pub fn from_records(records: &[Record]) -> Self {
        let mut table = Self::with_len(records.len());
        for field in Field::stored() {
            let column = Column::from_values(field.kind(), records.iter().map(|r| r.get(field)));
            table.set(field, column.expect("Record::set checks each value's kind"));
        }
        table
    }

    /// Returns the number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the table has no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Returns the positions of all the rows.
    pub fn row_ids(&self) -> Range<RowId> {
        0..self.len as RowId
    }

    /// Returns the row at this position.
    pub fn row(&self, id: RowId) -> Row<'_> {
        Row { table: self, id }
    }

    /// Lists the rows in order.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.row_ids().map(|id| self.row(id))
    }

    /// Returns a known column. Every table has them all, though they may be empty.
    #[inline]
    pub fn column(&self, field: Field) -> &Column {
        &self.known[field as usize]
    }

    /// Finds one of the user's own columns by its name.
    pub fn extra(&self, name: &str) -> Option<&Column> {
        self.extras().find(|(known, _)| *known == name).map(|(_, column)| column)
    }

    /// Lists the user's own columns with their names.
    pub fn extras(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.extra.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// Lists the columns that a file holds, in its order: every stored field, then the user's own.
    pub fn stored_columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        Field::stored().map(|field| (field.key(), self.column(field))).chain(self.extras())
    }

    pub(crate) fn set(&mut self, field: Field, column: Column) {
        self.known[field as usize] = column;
    }

    pub(crate) fn remove_extra(&mut self, name: &str) {
        self.extra.retain(|(known, _)| known != name);
    }

    /// Sets a column by its name in a file. A known column is converted to its kind.
    pub fn insert(&mut self, name: &str, column: Column) -> Result<(), Mismatch> {
        if let Some(field) = Field::stored_with_key(name) {
            self.set(field, column.convert(self.len, field.kind())?);
        } else if let Some((_, slot)) = self.extra.iter_mut().find(|(known, _)| known == name) {
            *slot = column;
        } else {
            self.extra.push((name.to_owned(), column));
        }
        Ok(())
    }

    /// Returns a table of these rows, in this order.
    pub fn take(&self, rows: &[RowId]) -> Self {
        if rows.iter().copied().eq(self.row_ids()) {
            return self.clone();
        }
        let take = |column: &Column| column.take(rows).or_empty();
        Self {
            len: rows.len(),
            known: self.known.iter().map(take).collect(),
            extra: self.extra.iter().map(|(name, column)| (name.clone(), take(column))).collect(),
        }
    }
}

/// One row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    table: &'a Table,
    /// The row's position in its table.
    pub id: RowId,
}

impl<'a> Row<'a> {
    /// Returns the row's value in a known column.
    pub fn value(self, field: Field) -> Value<'a> {
        self.table.column(field).value(self.id)
    }

    /// Returns the row's number in a column, if it has one.
    #[inline]
    pub fn number(self, field: Field) -> Option<f64> {
        self.table.column(field).number(self.id)
    }

    /// Returns the row's text in a column, if it has any.
    pub fn text(self, field: Field) -> Option<&'a str> {
        match self.table.column(field) {
            Column::Text(labels) => labels.get(self.id),
            _ => None,
        }
    }

    /// Returns when the row's step began, in milliseconds since the Unix epoch.
    pub fn started_at(self) -> Option<i64> {
        self.table.column(Field::StartedAt).time(self.id)
    }

    /// Returns the model's name, or "Unknown model".
    pub fn model_name(self) -> &'a str {
        self.text(Field::Model).unwrap_or("Unknown model")
    }

    /// Whether a yes-or-no column says yes. A missing value does not.
    pub fn is_set(self, flag: Field) -> bool {
        self.value(flag) == Value::Flag(true)
    }

    /// Whether a campaign saved the row in place of a measurement that it could not make.
    pub fn is_failed_deployment(self) -> bool {
        self.text(Field::DeploymentFailure).is_some()
    }

    /// Whether servescope measured the row itself.
    pub(crate) fn is_from_servescope(self) -> bool {
        self.text(Field::SourceTool).is_some_and(|tool| tool.starts_with("servescope"))
    }

    /// The most requests that the server runs at once, over all its replicas, if that is recorded.
    pub(crate) fn most_streams(self) -> Option<f64> {
        let positive = |field| self.number(field).filter(|&count| count > 0.0);
        Some(positive(Field::MaxNumSeqs)? * positive(Field::Dp).unwrap_or(1.0))
    }

    /// Returns the length in `asked`, which is [`Field::Isl`] or [`Field::Osl`], and whether the
    /// row states it. If it does not, the length is the power of two nearest to the measured mean,
    /// so that very different workloads are never taken for one.
    pub fn length(self, asked: Field) -> Option<(f64, bool)> {
        let achieved =
            if asked == Field::Isl { Field::PromptTokensMean } else { Field::OutputTokensMean };
        let rough =
            || Some(self.number(achieved).filter(|&tokens| tokens >= 1.0)?.log2().round().exp2());
        self.number(asked).map(|tokens| (tokens, true)).or_else(|| Some((rough()?, false)))
    }

    /// Whether the prompts came from a data set or a trace, and so have no one length.
    pub fn has_prompts_from_file(self) -> bool {
        self.text(Field::WorkloadDetail).is_some() && self.number(Field::Isl).is_none()
    }

    /// Describes the row's [`Load`]: "concurrency 50", "4 requests/s" or both.
    pub fn load(self) -> String {
        Load::of_row(self).to_string()
    }
}

/// A row under construction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(BTreeMap<Field, Value<'static>>);

impl Record {
    /// Sets a field, or clears it if the value is null.
    ///
    /// # Panics
    /// If the field's kind cannot hold the value. Parse users' input with [`Value::parse`] first.
    pub fn set<'a>(&mut self, field: Field, value: impl Into<Value<'a>>) {
        let Some(value) = value.into().convert(field.kind()) else {
            panic!("{} must be {}", field.key(), field.kind().expectation());
        };
        if value.is_null() {
            self.0.remove(&field);
        } else {
            self.0.insert(field, value.into_owned());
        }
    }

    /// Like [`set`](Self::set), for a chain of calls.
    #[must_use]
    pub fn with<'a>(mut self, field: Field, value: impl Into<Value<'a>>) -> Self {
        self.set(field, value);
        self
    }

    /// Takes over every value that `other` has.
    pub fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Returns a field's value, which is null if it was never set.
    pub fn get(&self, field: Field) -> Value<'_> {
        match self.0.get(&field) {
            Some(Value::Text(text)) => text.as_ref().into(),
            other => other.cloned().unwrap_or_default(),
        }
    }

    /// Returns a field's value, if it is a number.
    pub fn number(&self, field: Field) -> Option<f64> {
        self.get(field).number()
    }
}

//! Moves whole steps between request or readings files, with every column that they have.

use std::collections::HashSet;

use arrow_array::cast::AsArray;
use arrow_array::types::UInt32Type;
use arrow_array::{Array, RecordBatch, new_null_array};
use arrow_ipc::writer::FileWriter;
use arrow_schema::FieldRef;

use super::file::damaged;
use super::{DecodeError, answers, readings, requests};
use crate::model::schema::Field;
use crate::model::table::{Row, Table};

/// Joins a result row to its request and readings records.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StepKey {
    /// The row's `run_id`.
    pub run_id: String,
    /// The row's `run_step`.
    pub step: u32,
}

impl StepKey {
    /// Returns the row's key. A row that servescope did not measure has none.
    pub fn of(row: Row) -> Option<Self> {
        let step = row.number(Field::Step)? as u32;
        Some(Self { run_id: row.text(Field::RunId)?.to_owned(), step })
    }

    /// Returns the keys of all the table's rows.
    pub fn all_of(table: &Table) -> HashSet<Self> {
        table.rows().filter_map(Self::of).collect()
    }
}

/// The kinds of file that lie beside a result file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    /// A file with a row for each request.
    Requests,
    /// A file with a row for each time that the server or its GPUs were read.
    Readings,
    /// A file with a row for each graded question.
    Answers,
}

impl RecordKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Requests, Self::Readings, Self::Answers];

    fn version(self) -> (&'static str, u32) {
        match self {
            Self::Requests => (requests::VERSION_KEY, requests::VERSION),
            Self::Readings => (readings::VERSION_KEY, readings::VERSION),
            Self::Answers => (answers::VERSION_KEY, answers::VERSION),
        }
    }

    fn contents(self) -> &'static str {
        match self {
            Self::Requests => "request records",
            Self::Readings => "readings",
            Self::Answers => "graded answers",
        }
    }
}

/// A request or readings file, split into its steps.
#[derive(Debug)]
pub struct RecordFile {
    kind: RecordKind,
    steps: Vec<(StepKey, RecordBatch)>,
}

impl RecordFile {
    /// Makes a file with no steps.
    pub fn empty(kind: RecordKind) -> Self {
        Self { kind, steps: Vec::new() }
    }

    /// Reads a file, which must be of this kind.
    pub fn decode(kind: RecordKind, bytes: Vec<u8>) -> Result<Self, DecodeError> {
        let mut steps = Vec::new();
        for batch in super::side_batches(bytes, kind.version(), kind.contents())? {
            let split = split_by_step(&batch);
            steps.extend(split.ok_or_else(|| damaged("a record has no run_id or run_step"))?);
        }
        Ok(Self { kind, steps })
    }

    /// Returns the file's bytes.
    pub fn encode(&self) -> Result<Vec<u8>, DecodeError> {
        write(&Vec::from_iter(self.steps.iter().map(|(_, batch)| batch)), self.kind)
    }

    /// Whether the file has no steps.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Keeps only the steps that `keep` accepts, and returns whether any was removed.
    pub fn retain(&mut self, keep: impl Fn(&StepKey) -> bool) -> bool {
        let steps_before = self.steps.len();
        self.steps.retain(|(key, _)| keep(key));
        self.steps.len() < steps_before
    }

    /// Adds another file's steps. One that both have is taken from `newer`, so that no request
    /// counts twice.
    pub fn add(&mut self, newer: Self) {
        let newer_keys: HashSet<&StepKey> = newer.steps.iter().map(|(key, _)| key).collect();
        self.retain(|key| !newer_keys.contains(key));
        self.steps.extend(newer.steps);
    }
}

fn split_by_step(batch: &RecordBatch) -> Option<Vec<(StepKey, RecordBatch)>> {
    let column = |field: Field| batch.column_by_name(field.key()).filter(|c| c.null_count() == 0);
    let run_ids = column(Field::RunId)?.as_string_opt::<i32>()?;
    let numbers = column(Field::Step)?.as_primitive_opt::<UInt32Type>()?;
    let key = |row| (run_ids.value(row), numbers.value(row));
    let (mut steps, mut first_row) = (Vec::new(), 0);
    for end in 1..=batch.num_rows() {
        if end == batch.num_rows() || key(end) != key(first_row) {
            let (run_id, step) = key(first_row);
            let rows = batch.slice(first_row, end - first_row);
            steps.push((StepKey { run_id: run_id.to_owned(), step }, rows));
            first_row = end;
        }
    }
    Some(steps)
}

/// Releases differ in their columns, so a column that only some batches have is null in the others.
pub(super) fn write(batches: &[&RecordBatch], kind: RecordKind) -> Result<Vec<u8>, DecodeError> {
    let mut columns: Vec<&FieldRef> = Vec::new();
    for column in batches.iter().rev().flat_map(|batch| batch.schema_ref().fields()) {
        match columns.iter().find(|known| known.name() == column.name()) {
            None => columns.push(column),
            Some(known) if known.data_type() == column.data_type() => {}
            Some(_) => {
                let problem = format!("has another type in column {}. Move it away", column.name());
                return Err(DecodeError::Unsupported(problem));
            }
        }
    }
    let with_all_columns = |batch: Option<&RecordBatch>| {
        let rows = batch.map_or(0, RecordBatch::num_rows);
        let arrays = columns.iter().map(|column| {
            let array = batch.and_then(|batch| batch.column_by_name(column.name())).cloned();
            let array = array.unwrap_or_else(|| new_null_array(column.data_type(), rows));
            (column.name().as_str(), array)
        });
        super::batch(rows, arrays, kind.version())
    };
    let mut writer = FileWriter::try_new(Vec::new(), with_all_columns(None)?.schema_ref())?;
    for batch in batches {
        writer.write(&with_all_columns(Some(batch))?)?;
    }
    Ok(writer.into_inner()?)
}

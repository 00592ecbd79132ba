//! Result files: Arrow IPC with a format version in the schema's metadata.
//!
//! ```
//! use servescope_results::formats::codec;
//! use servescope_results::{Field, Record, Table};
//!
//! let table = Table::from_records(&[Record::default().with(Field::Model, "llama")]);
//! let mut file = codec::encode(&table)?;
//! assert_eq!(codec::decode(file.clone())?.row(0).text(Field::Model), Some("llama"));
//!
//! file.truncate(file.len() / 2);
//! assert!(matches!(codec::decode(file), Err(codec::DecodeError::Truncated)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod answers;
pub mod append;
mod arrays;
mod file;
mod layout;
mod limits;
pub mod readings;
pub mod requests;
pub mod steps;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_ipc::CompressionType;
use arrow_ipc::writer::{FileWriter, IpcWriteOptions};
use arrow_schema::{ArrowError, Schema};

use crate::model::names;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Table};
use arrays::TextEncoding;
pub(crate) use arrays::to_column;
pub(crate) use file::{IpcFile, MAGIC};
pub(crate) use layout::{MAX_DECODED_BYTES, ZSTD_IN_BROWSER};

/// The version of the result files that this release writes. It is raised when a column changes its
/// meaning or type. Adding a column does not raise it, because older readers keep columns that they
/// don't know.
pub const FORMAT_VERSION: u32 = 1;
pub(crate) const FORMAT_VERSION_KEY: &str = "servescope.format_version";
const RESULTS: (&str, u32) = (FORMAT_VERSION_KEY, FORMAT_VERSION);

/// The most rows that one file may hold.
pub const MAX_ROWS: usize = 20_000_000;
/// The most columns that one file may hold.
pub const MAX_COLUMNS: usize = 1_000;

/// Why a file is not a readable result. Callers put the file's name in front.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DecodeError {
    /// The file has no bytes.
    #[error("the file is empty. Copy or download it again")]
    Empty,
    /// The file is something else. The text says what, and what to do.
    #[error("not an Arrow file: it {0}")]
    NotArrow(&'static str),
    /// The file lacks its end.
    #[error("the file is truncated: its Arrow footer is missing. Copy or download it again")]
    Truncated,
    /// The file contradicts itself. The text says where.
    #[error("the file is damaged ({0}). Copy or download it again")]
    Damaged(String),
    /// It is an Arrow file that servescope did not write.
    #[error(
        "an Arrow file, but not a servescope result: it has no format version. \
         If it holds servescope's columns, convert it with `servescope import`"
    )]
    Foreign,
    /// The file has this format version, which only a later release can read.
    #[error(
        "the file has format version {0}, newer than the version {FORMAT_VERSION} that this \
         servescope reads. Upgrade servescope"
    )]
    NewerFormat(u32),
    /// It is a request file, where a result file was expected.
    #[error("it holds a run's request records, not its results. Use the result file beside it")]
    RequestRecords,
    /// It is a readings file, where a result file was expected.
    #[error("it holds a run's readings, not its results. Use the result file beside it")]
    Readings,
    /// It is an answers file, where a result file was expected.
    #[error("it holds a run's graded answers, not its results. Use the result file beside it")]
    Answers,
    /// The file is too large, or uses a feature that is not read. The text completes "the file …".
    #[error("the file {0}")]
    Unsupported(String),
    /// A known column holds a value of the wrong kind.
    #[error("row {row}, column {column}: {value:?} is not {}", .kind.expectation())]
    BadValue {
        /// The row, counted from 1.
        row: usize,
        /// The column's name in the file.
        column: String,
        /// The value as text.
        value: String,
        /// The kind that the column needs.
        kind: Kind,
    },
}

impl From<ArrowError> for DecodeError {
    fn from(error: ArrowError) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// Writes a result file. Text is plain, so that data frames join it to other tables as it is.
pub fn encode(table: &Table) -> Result<Vec<u8>, ArrowError> {
    write(&plain_batch(table)?)
}

pub(crate) fn plain_batch(table: &Table) -> Result<RecordBatch, ArrowError> {
    let array = |(name, column)| {
        let kind = Field::stored_with_key(name).map(Field::kind);
        (name, arrays::from_column(column, kind, table.len(), TextEncoding::Plain))
    };
    batch(table.len(), limits::columns_to_write(table)?.into_iter().map(array), RESULTS)
}

/// Writes a result file for download by a browser: text as dictionaries, no empty columns.
pub fn encode_compact(table: &Table) -> Result<Vec<u8>, ArrowError> {
    write(&compact_batch(table)?)
}

/// Like [`encode_compact`], with Arrow's own LZ4 compression.
pub fn encode_compressed(table: &Table) -> Result<Vec<u8>, ArrowError> {
    let options =
        IpcWriteOptions::default().try_with_compression(Some(CompressionType::LZ4_FRAME))?;
    let batch = compact_batch(table)?;
    let mut writer = FileWriter::try_new_with_options(Vec::new(), batch.schema_ref(), options)?;
    writer.write(&batch)?;
    writer.into_inner()
}

fn compact_batch(table: &Table) -> Result<RecordBatch, ArrowError> {
    let filled = table.stored_columns().filter(|(_, column)| !column.is_empty());
    let array = |(name, column): (_, &Column)| {
        let as_text = matches!(column, Column::Other(_))
            .then(|| column.convert(table.len(), Kind::Text).ok());
        (
            name,
            arrays::from_column(
                as_text.flatten().as_ref().unwrap_or(column),
                None,
                table.len(),
                TextEncoding::Dictionary,
            ),
        )
    };
    batch(table.len(), filled.map(array), RESULTS)
}

fn batch<'a>(
    len: usize,
    columns: impl Iterator<Item = (&'a str, ArrayRef)>,
    (version_key, version): (&str, u32),
) -> Result<RecordBatch, ArrowError> {
    let (fields, arrays): (Vec<_>, Vec<_>) = columns
        .map(|(name, array)| {
            (arrow_schema::Field::new(name, array.data_type().clone(), true), array)
        })
        .unzip();
    let metadata = HashMap::from([(version_key.to_owned(), version.to_string())]);
    let schema = Arc::new(Schema::new_with_metadata(fields, metadata));
    let options = RecordBatchOptions::new().with_row_count(Some(len));
    RecordBatch::try_new_with_options(schema, arrays, &options)
}

fn write(batch: &RecordBatch) -> Result<Vec<u8>, ArrowError> {
    let mut writer = FileWriter::try_new(Vec::new(), batch.schema_ref())?;
    writer.write(batch)?;
    writer.into_inner()
}

/// Reads a result file of this or an earlier format version.
pub fn decode(bytes: Vec<u8>) -> Result<Table, DecodeError> {
    let file = IpcFile::open(bytes)?;
    if !has_readable_version(&file)? {
        return Err(DecodeError::Foreign);
    }
    to_table(&file)
}

/// Recognises a file of requests, readings or answers by its last bytes, so that a caller can pass over it
/// without reading all of it. Returns the error that [`decode`] would give.
pub fn side_file(tail: &[u8]) -> Option<DecodeError> {
    file::metadata_keys(tail).into_iter().find_map(side_file_with)
}

fn side_file_with(metadata_key: &str) -> Option<DecodeError> {
    match metadata_key {
        requests::VERSION_KEY => Some(DecodeError::RequestRecords),
        readings::VERSION_KEY => Some(DecodeError::Readings),
        answers::VERSION_KEY => Some(DecodeError::Answers),
        _ => None,
    }
}

/// The batches of a request or readings file. `what` says what it should hold.
fn side_batches(
    bytes: Vec<u8>,
    (key, newest): (&str, u32),
    what: &str,
) -> Result<Vec<RecordBatch>, DecodeError> {
    let file = IpcFile::open(bytes)?;
    match file.schema().metadata.get(key).map(|version| version.parse()) {
        Some(Ok(version)) if (1..=newest).contains(&version) => file.batches(),
        Some(_) => Err(DecodeError::Unsupported("is of a later release. Upgrade".into())),
        None => Err(DecodeError::Unsupported(format!("holds no {what}. Move it away"))),
    }
}

fn write_after(
    earlier: &[RecordBatch],
    batch: &RecordBatch,
    kind: steps::RecordKind,
) -> Result<Vec<u8>, DecodeError> {
    steps::write(&Vec::from_iter(earlier.iter().chain([batch])), kind)
}

/// False for a file with no format version; an error for one that we cannot read.
pub(crate) fn has_readable_version(file: &IpcFile) -> Result<bool, DecodeError> {
    if let Some(error) = file.schema().metadata.keys().find_map(|key| side_file_with(key)) {
        return Err(error);
    }
    let Some(version) = file.schema().metadata.get(FORMAT_VERSION_KEY) else { return Ok(false) };
    match version.parse() {
        Ok(1..=FORMAT_VERSION) => Ok(true),
        Ok(0) | Err(_) => Err(DecodeError::Damaged(format!("format version {version:?}"))),
        Ok(newer) => Err(DecodeError::NewerFormat(newer)),
    }
}

fn to_table(file: &IpcFile) -> Result<Table, DecodeError> {
    let mut tables: Vec<Table> = Vec::new();
    let mut rows_before = 0;
    for batch in file.batches()? {
        tables.push(batch_to_table(&batch, rows_before)?);
        rows_before += batch.num_rows();
    }
    Ok(Table::concat(&tables))
}

pub(crate) fn batch_to_table(
    batch: &RecordBatch,
    rows_before: usize,
) -> Result<Table, DecodeError> {
    let mut table = Table::with_len(batch.num_rows());
    let mut seen = HashSet::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let name = field.name();
        if !seen.insert(name) {
            let reason = format!("has two columns named {name:?}. Rename one");
            return Err(DecodeError::Unsupported(reason));
        }
        let kind = Field::stored_with_key(name).map(Field::kind);
        let Err(mismatch) = table.insert(name, arrays::to_column(array, kind)) else { continue };
        if Field::stored_with_key(name) < Some(Field::FIRST_ADDED_AFTER_V1) {
            return Err(DecodeError::BadValue {
                row: rows_before + mismatch.row as usize + 1,
                column: name.clone(),
                value: mismatch.value,
                kind: kind.unwrap_or(Kind::Text),
            });
        }
        table
            .insert(&names::displaced(name), arrays::to_column(array, None))
            .expect("no field has that name");
    }
    Ok(table)
}

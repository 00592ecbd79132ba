//! Parquet files.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_schema::{DataType, FieldRef, Schema, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::arrow::parquet_to_arrow_schema;
use parquet::basic::Compression;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{Columns, ImportError, MAX_CELLS, Warnings, typed};
use crate::formats::codec::{self, DecodeError, MAX_COLUMNS, MAX_DECODED_BYTES, MAX_ROWS};
use crate::model::table::Table;

pub const MAGIC: &[u8] = b"PAR1";
const ROWS_PER_BATCH: usize = 16_384;

pub fn read(
    bytes: Vec<u8>,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    guarded(bytes, |bytes| decode(bytes, meanings, warnings))
}

/// Writes each row of a Parquet file as a line of JSON, with durations such as `"15 ms"`. Any
/// other file stays as it is.
pub fn as_json_lines(bytes: Vec<u8>) -> Result<Vec<u8>, ImportError> {
    if !bytes.starts_with(MAGIC) {
        return Ok(bytes);
    }
    guarded(bytes, |bytes| {
        let file_len = bytes.len();
        let file = SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(damaged)?;
        check_limits(file.metadata(), file_len)?;
        let durations = durations(file.metadata())?;
        let mut lines = String::new();
        for row in file.get_row_iter(None).map_err(damaged)? {
            let mut row = row.map_err(damaged)?.to_json_value();
            for (name, unit) in &durations {
                if let Some(count) = row.get_mut(name).filter(|count| count.is_number()) {
                    *count = format!("{count} {unit}").into();
                }
            }
            lines += &format!("{row}\n");
            if lines.len() as u64 > MAX_DECODED_BYTES {
                return Err(unsupported("expands to over 2 GiB of text. Split it"));
            }
        }
        Ok(lines.into_bytes())
    })
}

/// The columns that pandas or Polars wrote as durations, and their units. Parquet itself has no
/// such type, so their values come as bare numbers.
fn durations(file: &ParquetMetaData) -> Result<Vec<(String, &'static str)>, ImportError> {
    let file = file.file_metadata();
    let schema = parquet_to_arrow_schema(file.schema_descr(), file.key_value_metadata());
    let with_unit = |field: &FieldRef| {
        let DataType::Duration(unit) = field.data_type() else { return None };
        let symbol = match unit {
            TimeUnit::Second => "s",
            TimeUnit::Millisecond => "ms",
            TimeUnit::Microsecond => "us",
            TimeUnit::Nanosecond => "ns",
        };
        Some((field.name().clone(), symbol))
    };
    Ok(schema.map_err(damaged)?.fields().iter().filter_map(with_unit).collect())
}

fn guarded<T>(
    bytes: Vec<u8>,
    decode: impl FnOnce(Vec<u8>) -> Result<T, ImportError>,
) -> Result<T, ImportError> {
    if !bytes[MAGIC.len()..].ends_with(MAGIC) {
        return Err(damaged("its Parquet footer is missing"));
    }
    // The decoder asserts some things that a damaged file can contradict.
    catch_unwind(AssertUnwindSafe(|| decode(bytes)))
        .unwrap_or_else(|_| Err(damaged("its pages contradict each other")))
}

fn damaged(what: impl ToString) -> ImportError {
    DecodeError::Damaged(what.to_string()).into()
}

fn unsupported(what: impl Into<String>) -> ImportError {
    DecodeError::Unsupported(what.into()).into()
}

fn decode(
    bytes: Vec<u8>,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    let bytes = bytes::Bytes::from(bytes);
    let file = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()).map_err(damaged)?;
    check_limits(file.metadata(), bytes.len())?;
    let schema = Schema::new(Vec::from_iter(file.schema().fields().iter().map(with_views)));
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    let with_views =
        ArrowReaderMetadata::try_new(file.metadata().clone(), options).map_err(damaged)?;
    let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, with_views);
    let batches = reader.with_batch_size(ROWS_PER_BATCH).build().map_err(damaged)?;

    let rows_stated = file.metadata().file_metadata().num_rows() as usize;
    let batches = batches.take(rows_stated / ROWS_PER_BATCH + 1).map(|batch| Ok(batch?));
    let table = typed::read(
        file.schema(),
        batches,
        file.schema().metadata.contains_key(codec::FORMAT_VERSION_KEY),
        meanings,
        warnings,
    )?;
    if table.len() == rows_stated {
        Ok(table)
    } else {
        Err(damaged("it does not hold as many rows as it says"))
    }
}

/// A view of a text takes 16 bytes however long the text is, so a file can be sized before it is
/// expanded.
fn with_views(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Binary | DataType::LargeBinary => DataType::BinaryView,
        DataType::List(item) => DataType::List(with_views(item)),
        DataType::LargeList(item) => DataType::LargeList(with_views(item)),
        DataType::Map(entries, is_sorted) => DataType::Map(with_views(entries), *is_sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_views).collect()),
        other => other.clone(),
    };
    field.as_ref().clone().with_data_type(data_type).into()
}

/// A column with no values takes no room.
fn filled_values(chunk: &ColumnChunkMetaData) -> i64 {
    let nulls = chunk.statistics().and_then(|statistics| statistics.null_count_opt());
    if nulls == Some(chunk.num_values() as u64) { 0 } else { chunk.num_values() }
}

fn check_limits(file: &ParquetMetaData, file_len: usize) -> Result<(), ImportError> {
    let chunks = || file.row_groups().iter().flat_map(|group| group.columns());
    let total = |size: fn(&ColumnChunkMetaData) -> i64| {
        chunks().map(|chunk| size(chunk) as u64).fold(0, u64::saturating_add)
    };
    let (rows, columns) =
        (file.file_metadata().num_rows() as u64, file.file_metadata().schema_descr().num_columns());
    if rows > MAX_ROWS as u64 || columns > MAX_COLUMNS {
        return Err(unsupported(format!(
            "has over {MAX_ROWS} rows or {MAX_COLUMNS} columns. Split it"
        )));
    }
    if total(|chunk| chunk.uncompressed_size()) > MAX_DECODED_BYTES
        || total(filled_values) > MAX_CELLS as u64
    {
        return Err(unsupported(format!(
            "holds over 2 GiB of data or {MAX_CELLS} values. Split it"
        )));
    }
    let lies_inside = |chunk: &ColumnChunkMetaData| {
        let places = [
            chunk.data_page_offset(),
            chunk.dictionary_page_offset().unwrap_or(0),
            chunk.compressed_size(),
        ];
        places.iter().all(|&place| (0..=file_len as i64).contains(&place))
    };
    if !chunks().all(lies_inside) {
        return Err(damaged("a column lies outside it"));
    }
    if chunks()
        .any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
    {
        return Err(unsupported("is compressed with Brotli or LZO. Write it with Snappy"));
    }
    if cfg!(target_arch = "wasm32")
        && chunks().any(|chunk| matches!(chunk.compression(), Compression::ZSTD(_)))
    {
        return Err(unsupported(codec::ZSTD_IN_BROWSER));
    }
    Ok(())
}

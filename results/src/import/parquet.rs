//! Our own columns as Parquet.

use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};

use super::csv_table::field_named;
use super::{ImportError, MAX_CELLS, holds_results, red_hat};
use crate::codec::{self, DecodeError, MAX_COLUMNS, MAX_DECODED_BYTES, MAX_ROWS};
use crate::table::Table;

pub const MAGIC: &[u8] = b"PAR1";
/// Few, because a dictionary may repeat one long text in every row.
const ROWS_PER_BATCH: usize = 1024;
const MAX_EXPANDED_BYTES: u64 = 8 * MAX_CELLS as u64;

pub fn read(bytes: Vec<u8>) -> Result<Table, ImportError> {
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

fn decode(bytes: Vec<u8>) -> Result<Table, ImportError> {
    let file =
        ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes)).map_err(damaged)?;
    check_limits(file.metadata())?;
    let names = file.schema().fields().iter().map(|field| field.name().as_str());
    if !holds_results(names.filter_map(field_named)) {
        return Err(ImportError::Unrecognised);
    }
    let rows_stated = file.metadata().file_metadata().num_rows() as usize;
    let (mut tables, mut rows, mut expanded) = (Vec::new(), 0, 0);
    for batch in file.with_batch_size(ROWS_PER_BATCH).build().map_err(damaged)? {
        let batch = batch.map_err(damaged)?;
        let filled = batch.columns().iter().filter(|column| column.null_count() < column.len());
        expanded += filled.map(|column| column.get_buffer_memory_size() as u64).sum::<u64>();
        if expanded > MAX_EXPANDED_BYTES {
            return Err(unsupported("expands to over 4 GB. Split it"));
        }
        tables.push(codec::batch_to_table(&batch, rows)?);
        rows += batch.num_rows();
        if rows > rows_stated {
            break;
        }
    }
    if rows != rows_stated {
        return Err(damaged("it does not hold as many rows as it says"));
    }
    red_hat::adopt(Table::concat(&tables))
}

/// A column with no values takes no room.
fn filled_values(chunk: &ColumnChunkMetaData) -> i64 {
    let nulls = chunk.statistics().and_then(|statistics| statistics.null_count_opt());
    if nulls == Some(chunk.num_values() as u64) { 0 } else { chunk.num_values() }
}

fn check_limits(file: &ParquetMetaData) -> Result<(), ImportError> {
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
    if cfg!(target_arch = "wasm32")
        && chunks().any(|chunk| matches!(chunk.compression(), Compression::ZSTD(_)))
    {
        return Err(unsupported(codec::ZSTD_IN_BROWSER));
    }
    Ok(())
}

//! Keeps a result file within what [`decode`](super::decode) opens.

use arrow_schema::ArrowError;

use super::{MAX_COLUMNS, MAX_DECODED_BYTES, MAX_ROWS};
use crate::model::table::{Column, Table};

/// A file holds every known column, so that data frames find the same ones in all. But an empty
/// column takes up to 8 bytes a row, so a table with more rows than this is written without them.
const MOST_ROWS_WITH_EMPTY_COLUMNS: usize = 1_000_000;

type Columns<'a> = Vec<(&'a str, &'a Column)>;

/// Fails, before any memory is spent, if the file could not be opened again.
pub(super) fn columns_to_write(table: &Table) -> Result<Columns<'_>, ArrowError> {
    let mut columns: Columns = table.stored_columns().collect();
    if table.len() > MOST_ROWS_WITH_EMPTY_COLUMNS || excess(table.len(), &columns).is_some() {
        columns.retain(|(_, column)| !column.is_empty());
    }
    match excess(table.len(), &columns) {
        None => Ok(columns),
        Some(limit) => Err(ArrowError::InvalidArgumentError(format!(
            "the file would hold over {limit}, and could not be opened again. Split the table"
        ))),
    }
}

fn excess(rows: usize, columns: &Columns) -> Option<String> {
    let bytes = || columns.iter().map(|(_, column)| most_bytes(column, rows)).sum::<u64>();
    if rows > MAX_ROWS {
        Some(format!("{MAX_ROWS} rows"))
    } else if columns.len() > MAX_COLUMNS {
        Some(format!("{MAX_COLUMNS} columns"))
    } else {
        (bytes() >= MAX_DECODED_BYTES).then(|| "2 GiB of data".to_owned())
    }
}

fn most_bytes(column: &Column, rows: usize) -> u64 {
    let rows = rows as u64;
    let null_bits = rows.div_ceil(8);
    null_bits
        + match column {
            Column::Text(labels) => {
                let length = |&code: &u32| labels.names()[code as usize].len() as u64;
                4 * (rows + 1) + labels.codes().iter().map(length).sum::<u64>()
            }
            Column::Flag(_) => null_bits,
            Column::Other(array) => array.to_data().get_slice_memory_size().unwrap_or(0) as u64,
            Column::Empty | Column::Integer(_) | Column::Float(_) | Column::Time(_) => 8 * rows,
        }
}

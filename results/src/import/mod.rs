//! Reads results that other programs wrote. The format is detected from the content.
//!
//! ```
//! use servescope_results::{Field, import};
//!
//! let saved_in_germany = "Model;Concurrency;output_tok/sec\nllama;8;1.350,5\n";
//! let table = import::read(saved_in_germany.into())?.table;
//! assert_eq!(table.row(0).number(Field::OutputThroughput), Some(1350.5));
//! # Ok::<(), import::ImportError>(())
//! ```

mod arrow;
mod csv_table;
mod numbers;
mod overrides;
mod sheet;
mod text;

pub use numbers::DecimalMark;
pub use overrides::{Override, OverrideError};
pub use sheet::{Next, Sheet};
pub use text::decode as decode_text;

use crate::codec::{self, DecodeError};
use crate::schema::{Field, Kind};
use crate::table::Table;

#[derive(Debug)]
pub struct Imported {
    pub table: Table,
    /// What the file was taken for.
    pub format: &'static str,
}

/// Why a file cannot be imported. Callers put the file's name in front.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Arrow(#[from] DecodeError),
    #[error(
        "not a table of results: it names none of servescope's measurements. It needs a header \
         with columns such as model, concurrency and output_tok/sec"
    )]
    Unrecognised,
    #[error("not a table of results: it holds NUL bytes, so it is not text. Save it as CSV")]
    Binary,
    #[error("line {line}: {problem}")]
    Line { line: u64, problem: String },
    #[error("line {line}, column {column}: {value:?} {problem}")]
    Cell { line: u64, column: String, value: String, problem: String },
}

pub fn read(bytes: Vec<u8>) -> Result<Imported, ImportError> {
    if bytes.is_empty() || bytes.starts_with(codec::MAGIC) {
        return Ok(Imported { table: arrow::read(bytes)?, format: "Arrow" });
    }
    Ok(Imported { table: csv_table::read(&text::decode(&bytes)?)?, format: "CSV" })
}

/// Whether columns of these names make a table of results.
fn holds_results(fields: impl IntoIterator<Item = Field>) -> bool {
    let fields: Vec<Field> = fields.into_iter().collect();
    fields.len() >= 2 && fields.iter().any(|field| field.is_metric())
}

/// What people and programs write for a missing value, in any column.
pub(crate) fn is_missing_text(cell: &str) -> bool {
    ["", "null", "n/a", "#n/a", "nan", "\\N"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Outside text columns, "NA" and "none" cannot be anybody's name.
fn is_missing(cell: &str, kind: Kind) -> bool {
    is_missing_text(cell)
        || (kind != Kind::Text
            && ["na", "none", "-", "–", "—"].iter().any(|word| cell.eq_ignore_ascii_case(word)))
}

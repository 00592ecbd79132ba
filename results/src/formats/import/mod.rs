//! Reads results that other programs wrote. The format is detected from the content.
//!
//! ```
//! use servescope_results::formats::import;
//! use servescope_results::{Field};
//!
//! let saved_in_germany = "Model;Concurrency;output_tok/sec\nllama;8;1.350,5\n";
//! let table = import::read(saved_in_germany.into())?.table;
//! assert_eq!(table.row(0).number(Field::OutputThroughput), Some(1350.5));
//! # Ok::<(), import::ImportError>(())
//! ```

mod arrow;
mod computed;
mod csv_table;
pub mod duplicates;
pub mod evaluations;
mod headings;
pub mod json;
mod json_table;
mod numbers;
mod overrides;
mod parquet;
mod red_hat;
mod sheet;
mod text;
mod times;
mod tools;
mod typed;
mod warnings;

pub use numbers::DecimalMark;
pub use overrides::{Override, OverrideError};
pub use sheet::{Next, Sheet};
pub use text::decode as decode_text;
pub use tools::tool_names;
pub use warnings::{Topic, Warning};

use crate::formats::codec::{self, DecodeError, MAX_ROWS};
use crate::model::schema::{Field, Kind};
use crate::model::table::Table;
use warnings::Warnings;

/// The size of the largest file that callers should offer for import.
pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// Rows times columns: 4 GB as numbers.
const MAX_CELLS: usize = 500_000_000;
/// What a comparison needs to know of a row, and few tools' reports say.
const FACTS: [Field; 7] = [
    Field::Model,
    Field::Accelerator,
    Field::Gpus,
    Field::Backend,
    Field::Version,
    Field::Isl,
    Field::Osl,
];

/// The results that one file held.
#[derive(Debug)]
pub struct Imported {
    /// The rows, in servescope's columns and units.
    pub table: Table,
    /// What the file was taken for.
    pub format: &'static str,
}

/// Why a file cannot be imported. Callers put the file's name in front.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ImportError {
    /// An Arrow or Parquet file could not be read.
    #[error(transparent)]
    Arrow(#[from] DecodeError),
    /// The file is neither a table of servescope's columns nor a known tool's report.
    #[error(
        "not a table of results: it names none of servescope's measurements. It needs a header \
         with columns such as model, concurrency and output_tok/sec, or to be the report of {}",
        tool_names()
    )]
    Unrecognised,
    /// A known tool wrote the file, but its results are in another one.
    #[error("it holds {what}. Import {instead}")]
    SideFile {
        /// What this file holds.
        what: &'static str,
        /// The file to import in its place.
        instead: &'static str,
    },
    /// The table would not fit in memory.
    #[error("the table has over {MAX_CELLS} cells. Split it")]
    TooManyCells,
    /// The file is not text, and is in none of the binary formats that are read.
    #[error("not a table of results: it holds NUL bytes, so it is not text. Save it as CSV")]
    Binary,
    /// The file seems to be UTF-16, but lacks the mark that would say so.
    #[error("it looks like UTF-16 without a byte-order mark. Save the file as UTF-8")]
    UnmarkedUtf16,
    /// Something is wrong with a line.
    #[error("line {line}: {problem}")]
    Line {
        /// The line, counted from 1.
        line: u64,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// One value cannot be read.
    #[error("line {line}, column {column}: {value:?} {problem}")]
    Cell {
        /// The line, counted from 1.
        line: u64,
        /// The value's column, or its path in a report.
        column: String,
        /// The start of the value.
        value: String,
        /// What is wrong with the value, and what to do about it.
        problem: String,
    },
}

/// Reads a file of any known format. Callers that can show warnings use [`read_with_warnings`].
pub fn read(bytes: Vec<u8>) -> Result<Imported, ImportError> {
    Ok(read_with_warnings(bytes)?.0)
}

/// Reads a file of any known format, with warnings about what it holds beyond the known columns.
pub fn read_with_warnings(bytes: Vec<u8>) -> Result<(Imported, Vec<Warning>), ImportError> {
    let mut warnings = Warnings::default();
    Ok((read_any(bytes, &mut warnings)?, warnings.0))
}

fn read_any(bytes: Vec<u8>, warnings: &mut Warnings) -> Result<Imported, ImportError> {
    const ARROW_STREAM: [u8; 4] = [0xFF; 4];
    if bytes.is_empty() || bytes.starts_with(codec::MAGIC) || bytes.starts_with(&ARROW_STREAM) {
        return Ok(Imported { table: arrow::read(bytes, warnings)?, format: "Arrow" });
    }
    if bytes.starts_with(parquet::MAGIC) {
        return Ok(Imported { table: parquet::read(bytes, warnings)?, format: "Parquet" });
    }
    let text = text::decode(&bytes)?;
    if json::looks_like_json(&text) {
        read_json(&json::without_non_numbers(&text), warnings)
    } else {
        read_text(&text, warnings)
    }
}

fn read_text(text: &str, warnings: &mut Warnings) -> Result<Imported, ImportError> {
    // First, because some have our columns' names over other units.
    tools::side_files::refuse_text(text)?;
    match csv_table::read(text, warnings) {
        Err(ImportError::Unrecognised) => {
            let (importer, reader) = tools::for_text(text).ok_or(ImportError::Unrecognised)?;
            let table = Table::from_records(&(reader.read)(text, warnings)?);
            Ok(Imported { table, format: importer.name })
        }
        table => Ok(Imported { table: table?, format: "CSV" }),
    }
}

/// The first object decides what the file is.
fn read_json(text: &str, warnings: &mut Warnings) -> Result<Imported, ImportError> {
    /// Rows take far less room in a table than one by one.
    const ROWS_PER_PART: usize = 10_000;
    let mut format: Option<(&tools::Importer, &tools::JsonReader)> = None;
    let (mut parts, mut records, mut is_our_own) = (Vec::new(), Vec::new(), false);
    let read = json::each_item(text, &mut |line, item| {
        let json::Parsed { value: report, repeated_keys } = json::outline(item, line)?;
        if format.is_none() {
            tools::side_files::refuse_json(&report)?;
            let keys = report.as_object().into_iter().flat_map(|object| object.keys());
            format = tools::for_json(&report);
            is_our_own = holds_results(keys.filter_map(|key| headings::field_named(key)));
        }
        let (importer, reader) = format.ok_or(ImportError::Unrecognised)?;
        if !(reader.recognises)(&report) {
            let problem = format!(
                "this is no report of {}, as the first is. Complete it, or move it out",
                importer.name
            );
            return Err(ImportError::Line { line, problem });
        }
        repeated_keys.into_iter().for_each(|key| warnings.name(Topic::RepeatedKeys, key));
        records.extend((reader.read)(&report, line, warnings)?);
        if records.len() >= ROWS_PER_PART {
            parts.push(Table::from_records(&std::mem::take(&mut records)));
        }
        if parts.len() * ROWS_PER_PART > MAX_ROWS { Err(too_many_rows(line)) } else { Ok(()) }
    });
    if format.is_none() && is_our_own {
        return Ok(Imported { table: json_table::read(text, warnings)?, format: "JSON" });
    }
    read?;
    if let Some((importer, _)) = format
        && parts.is_empty()
        && records.is_empty()
    {
        tools::side_files::refuse_empty(importer)?;
    }
    parts.push(Table::from_records(&records));
    Ok(Imported {
        table: Table::concat(&parts),
        format: format.map_or("JSON", |(importer, _)| importer.name),
    })
}

/// Finishes a table that servescope did not write, whichever format it came in.
fn complete<'a>(
    table: &mut Table,
    headings: impl Iterator<Item = &'a str>,
    warnings: &mut Warnings,
) {
    let understood = red_hat::complete(table, headings);
    computed::adopt_gpu_count(table, warnings);
    for (name, _) in table.extras().filter(|(_, column)| !column.is_empty()) {
        match computed::field_named(name) {
            Some(Field::GpuCount) => {}
            Some(_) => warnings.name(Topic::ComputedColumns, name),
            None if understood.contains(&&*crate::model::names::slug(name)) => {}
            None => warnings.name(Topic::OwnColumns, name),
        }
    }
}

/// Returns the facts that no row of the table has, and that only its owner can add.
pub fn unstated(table: &Table) -> Vec<Field> {
    let lacks = |field| table.column(field).is_empty();
    let is_unstated = |&field: &Field| match field {
        Field::Gpus => lacks(Field::Tp) && lacks(Field::DecodeGpus),
        Field::Isl | Field::Osl => lacks(Field::WorkloadDetail),
        _ => true,
    };
    let is_of_scores = table.rows().all(evaluations::is_score_alone);
    FACTS
        .into_iter()
        .filter(|field| !is_of_scores || [Field::Model, Field::Version].contains(field))
        .filter(|&field| !table.is_empty() && lacks(field))
        .filter(is_unstated)
        .collect()
}

fn too_many_rows(line: u64) -> ImportError {
    ImportError::Line { line, problem: format!("the table has over {MAX_ROWS} rows. Split it") }
}

fn check_cells(rows: usize, columns: usize) -> Result<(), ImportError> {
    if rows.saturating_mul(columns) > MAX_CELLS { Err(ImportError::TooManyCells) } else { Ok(()) }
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

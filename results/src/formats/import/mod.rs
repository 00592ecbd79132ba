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
mod columns;
mod computed;
mod csv_table;
pub mod duplicates;
pub mod evaluations;
mod grids;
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

pub use columns::{Assignment, Fate, MappedColumn, Target, names_a_measurement};
pub use numbers::DecimalMark;
pub use overrides::{Override, OverrideError};
pub use parquet::as_json_lines as parquet_as_json_lines;
pub use sheet::{Next, Sheet};
pub use text::{decode as decode_text, unpack};
pub use tools::{companions, tool_names};
pub use warnings::{Topic, Warning};

use crate::formats::codec::{self, DecodeError, MAX_ROWS};
use crate::model::schema::{Field, Kind};
use crate::model::table::Table;
use columns::Columns;
use warnings::Warnings;

/// The size of the largest file that callers should offer for import.
pub const MAX_FILE_BYTES: u64 = 4 << 30;
/// Rows times columns: 4 GB as numbers.
const MAX_CELLS: usize = 500_000_000;
/// What a comparison needs to know of a row, and few tools' reports say.
pub const FACTS: [Field; 7] = [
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
        "not a table of results: it names no measurement that servescope knows. It needs a header \
         such as Model, Concurrency, Output tok/s, or to be the report of {}",
        tool_names()
    )]
    Unrecognised,
    /// Some of a table's headings could mean several things. These are all of its columns,
    /// and [`MappedColumn::suggestion`] tells which are unclear.
    #[error("{}", describe_unclear(.0))]
    UnclearHeadings(Vec<MappedColumn>),
    /// The user gave two of a table's headings one meaning.
    #[error(
        "{first:?} and {second:?} cannot both be {column}. If they are of two deployments, import the file once for each, with none for the other column and --set for what differs"
    )]
    TwoHeadings {
        /// The heading further left.
        first: String,
        /// The other heading.
        second: String,
        /// The known column.
        column: &'static str,
    },
    /// The file is of a known kind that holds no text, such as a picture or an archive.
    #[error("it is a .{extension} file, which is not read here. {remedy}")]
    OtherKind {
        /// The usual ending of such a file's name.
        extension: &'static str,
        /// What to give in its place.
        remedy: &'static str,
    },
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
    #[error(
        "it holds NUL bytes, so it is not text. Check that it is the right file, or save it as UTF-8"
    )]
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
    let Attempt { result, warnings, .. } = read_with_columns(bytes, &[], &[]);
    Ok((result?, warnings))
}

/// All that came of reading a file.
#[derive(Debug)]
pub struct Attempt {
    /// Its rows, or why there are none.
    pub result: Result<Imported, ImportError>,
    /// What it holds beyond the known columns.
    pub warnings: Vec<Warning>,
    /// For a table, what became of each column. A table that was
    /// refused has this too, so that the user can be asked about it.
    pub mapping: Vec<MappedColumn>,
}

/// Reads a file of any known format. `assignments` say what some of a table's columns hold.
///
/// `facts` are those that the caller is going to apply. Figures per GPU need their GPU count.
pub fn read_with_columns(
    bytes: Vec<u8>,
    assignments: &[Assignment],
    facts: &[Override],
) -> Attempt {
    let (mut meanings, mut warnings) = (Columns::new(assignments, facts), Warnings::default());
    let result = read_any(bytes, &mut meanings, &mut warnings);
    let alike = crate::model::table::group_by(meanings.mapping, |column| column.heading.clone());
    let mapping = alike.into_iter().filter_map(|columns| columns.into_iter().next()).collect();
    Attempt { result, warnings: warnings.0, mapping }
}

type Read = Result<Imported, ImportError>;

fn read_any(bytes: Vec<u8>, meanings: &mut Columns, warnings: &mut Warnings) -> Read {
    const ARROW_STREAM: [u8; 4] = [0xFF; 4];
    let bytes = text::unpack(bytes)?;
    if bytes.is_empty() || bytes.starts_with(codec::MAGIC) || bytes.starts_with(&ARROW_STREAM) {
        return Ok(Imported { table: arrow::read(bytes, meanings, warnings)?, format: "Arrow" });
    }
    if bytes.starts_with(parquet::MAGIC) {
        return Ok(Imported {
            table: parquet::read(bytes, meanings, warnings)?,
            format: "Parquet",
        });
    }
    if let Some(sheets) = grids::workbook::sheets(&bytes, warnings) {
        meanings.is_workbook = true;
        return Ok(Imported { table: grids::read(&sheets?, meanings, warnings)?, format: "Excel" });
    }
    let text = text::decode(&bytes)?;
    if json::looks_like_json(&text) {
        read_json(&json::without_non_numbers(&text), meanings, warnings)
    } else {
        read_text(&text, meanings, warnings)
    }
}

/// Tries the surest signs first: our own columns, a tool's report, and then any table.
fn read_text(text: &str, meanings: &mut Columns, warnings: &mut Warnings) -> Read {
    // First, because some have our columns' names over other units.
    tools::side_files::refuse_text(text)?;
    let report = tools::for_text(text);
    if report.is_none() && grids::markdown::has_table(text) {
        let (grids, format) = match grids::data_viewer::table(text, warnings) {
            Some(grid) => (vec![grid?], "Hugging Face's data viewer"),
            None => (grids::markdown::tables(text, warnings), "Markdown"),
        };
        if !grids.is_empty() {
            return Ok(Imported { table: grids::read(&grids, meanings, warnings)?, format });
        }
    }
    meanings.takes_any_headings = report.is_none();
    match (csv_table::read(text, 0, meanings, warnings), report) {
        (Err(ImportError::Unrecognised), Some((importer, reader))) => {
            let table = Table::from_records(&(reader.read)(text, warnings)?);
            Ok(Imported { table, format: importer.name })
        }
        (Err(ImportError::Unrecognised), None) => {
            json::refuse_wrapped(text)?;
            meanings.mapping = csv_table::survey(text, meanings).unwrap_or_default();
            Err(ImportError::Unrecognised)
        }
        (table, _) => Ok(Imported { table: table?, format: "CSV" }),
    }
}

/// The first object decides what the file is.
fn read_json(text: &str, meanings: &mut Columns, warnings: &mut Warnings) -> Read {
    /// Rows take far less room in a table than one by one.
    const ROWS_PER_PART: usize = 10_000;
    let mut format: Option<(&tools::Importer, &tools::JsonReader)> = None;
    let (mut parts, mut records, mut is_table) = (Vec::new(), Vec::new(), false);
    let read = json::each_item(text, &mut |line, item| {
        let json::Parsed { value: report, repeated_keys } = json::outline(item, line)?;
        if format.is_none() {
            tools::side_files::refuse_json(&report)?;
            let keys = report.as_object().into_iter().flat_map(|object| object.keys());
            format = tools::for_json(&report);
            meanings.takes_any_headings = true;
            is_table = meanings.hold_results(keys.map(String::as_str));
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
    if format.is_none() && is_table {
        return Ok(Imported { table: json_table::read(text, meanings, warnings)?, format: "JSON" });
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

fn describe_unclear(columns: &[MappedColumn]) -> String {
    let unclear = columns.iter().filter(|column| column.suggestion().is_some());
    let each = unclear.map(|column| format!("{:?} {}", column.heading, column.describe()));
    format!("{}. Say which with --column", Vec::from_iter(each).join(". "))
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

/// What people and programs write for a missing value, in any column.
pub(crate) fn is_missing_text(cell: &str) -> bool {
    ["", "null", "n/a", "#n/a", "nan", "\\N"].iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Outside text columns, "NA" and "none" cannot be anybody's name.
fn is_missing(cell: &str, kind: Kind) -> bool {
    is_missing_text(cell)
        || (kind != Kind::Text
            && ["na", "none", "tbd", "?", "-", "–", "—"]
                .iter()
                .any(|word| cell.eq_ignore_ascii_case(word)))
}

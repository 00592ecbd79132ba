//! Tables that lie inside a document or a workbook. Each is rewritten as CSV, and read as that.

pub mod data_viewer;
pub mod markdown;
mod several;
pub mod workbook;

use super::columns::Columns;
use super::{ImportError, Topic, Warnings, csv_table};
use crate::model::schema::Field;
use crate::model::table::Table;

const VERSIONS_AS_NUMBERS: &str = "Excel stores a version such as 0.10 as the number 0.1. Check the \
    versions, and if one has lost a zero, format that column as text and type it again";

/// One table of a file.
#[derive(Default)]
pub struct Grid {
    /// Its sheet, or the title above it.
    name: String,
    /// The lines of the file before its first.
    lines_above: u64,
    csv: String,
    lines: u64,
}

impl Grid {
    /// Adds the row that stands on this line of the file, so that errors can name that line.
    fn push<S: AsRef<str>>(&mut self, line: u64, cells: impl IntoIterator<Item = S>) {
        if self.csv.is_empty() {
            (self.lines_above, self.lines) = (line - 1, line - 1);
        }
        self.csv.extend((self.lines + 1..line).map(|_| '\n'));
        let quoted = |cell: S| {
            format!("\"{}\"", cell.as_ref().replace('"', "\"\"").replace(['\r', '\n'], " ").trim())
        };
        self.csv += &(Vec::from_iter(cells.into_iter().map(quoted)).join(",") + "\n");
        self.lines = line;
    }
}

/// Reads every table that holds results. The others are named in a warning.
pub fn read(
    grids: &[Grid],
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    meanings.takes_any_headings = true;
    // A workbook's numbers always come with a point, whatever mark its texts have.
    if !meanings.is_workbook {
        meanings.mark_of_document =
            grids.iter().find_map(|it| csv_table::proven_mark(&it.csv, meanings));
    }
    let (mut tables, mut unclear) = (Vec::new(), Vec::new());
    for grid in grids {
        match csv_table::read(&grid.csv, grid.lines_above, meanings, warnings) {
            Ok(table) => tables.push((grid.name.as_str(), table)),
            Err(ImportError::Unrecognised) => warnings.name(Topic::OtherTables, &grid.name),
            Err(ImportError::UnclearHeadings(columns)) => unclear.extend(columns),
            Err(ImportError::Cell { line, column, value, problem }) if grids.len() > 1 => {
                let column = format!("{column} of {:?}", grid.name);
                return Err(ImportError::Cell { line, column, value, problem });
            }
            Err(error) => return Err(error),
        }
    }
    if !unclear.is_empty() {
        return Err(ImportError::UnclearHeadings(unclear));
    }
    if tables.is_empty() {
        let surveyed = grids.iter().find_map(|grid| csv_table::survey(&grid.csv, meanings));
        meanings.mapping = surveyed.unwrap_or_default();
        return Err(ImportError::Unrecognised);
    }
    let all = several::combine(tables, meanings, warnings);
    let may_be_cut = |version: &str| version.len() <= 3 && version.parse::<f64>().is_ok();
    if meanings.is_workbook
        && all.rows().any(|row| row.text(Field::Version).is_some_and(may_be_cut))
    {
        warnings.caveat(VERSIONS_AS_NUMBERS);
    }
    Ok(all)
}

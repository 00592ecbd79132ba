//! Tables that lie inside a document or a workbook. Each is rewritten as CSV, and read as that.

pub mod data_viewer;
pub mod markdown;
pub mod workbook;

use super::columns::{Columns, repeats};
use super::{ImportError, Topic, Warnings, csv_table};
use crate::model::schema::Kind;
use crate::model::table::{Column, Table};

/// The column that names each row's table, where a file has several.
const TABLE_COLUMN: &str = "table";
const KEPT_APART: &str = "several of its tables have rows for the same deployment, workload and \
    load. They are kept apart by the table's name, in other_settings. If the name says what \
    differs, such as the model, add that to each table as a column";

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
    let (mut tables, mut unclear) = (Vec::new(), Vec::new());
    for grid in grids {
        match csv_table::read(&grid.csv, grid.lines_above, meanings, warnings) {
            Ok(table) => tables.push((grid, table)),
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
    let names = tables.iter().enumerate().flat_map(|(place, (grid, table))| {
        let has_namesake = tables[..place].iter().any(|(other, _)| other.name == grid.name);
        let name =
            if has_namesake { format!("{} {}", grid.name, place + 1) } else { grid.name.clone() };
        std::iter::repeat_n(name.into(), table.len())
    });
    let names = Column::from_values(Kind::Text, names).expect("names are text");
    let mut all = Table::concat(&Vec::from_iter(tables.into_iter().map(|(_, table)| table)));
    if !repeats::differ_in(&all, vec![(TABLE_COLUMN, &names)]).is_empty() {
        repeats::add_as_setting(&mut all, TABLE_COLUMN, &names);
        warnings.caveat(KEPT_APART);
    }
    Ok(all)
}

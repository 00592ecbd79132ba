//! A table as delimited text, however a person or a spreadsheet saved it.

use csv::StringRecord;

use super::columns::{self, Columns, MappedColumn, Origin, outcome, two_rows};
use super::headings::{self, Heading};
use super::numbers::DecimalMark;
use super::sheet::{Next, Sheet};
use super::{ImportError, Warnings, is_missing};
use crate::formats::codec::{MAX_COLUMNS, MAX_ROWS};
use crate::formats::export::csv::unguard;
use crate::model::schema::{Field, Kind, Role, Unit};
use crate::model::table::{Column, ColumnBuilder, RowId, Table, Value};

const AMBIGUOUS: &str = "could be a decimal or a number of thousands, and no other number tells \
    which. Write it without a thousands separator, or with another number of decimals";

/// `lines_above` counts the lines of the file that come before `text`.
pub fn read(
    text: &str,
    lines_above: u64,
    meanings: &mut Columns,
    warnings: &mut Warnings,
) -> Result<Table, ImportError> {
    let joined = meanings.takes_any_headings.then(|| two_rows::joined(text)).flatten();
    let mut sheet =
        find(joined.as_deref().unwrap_or(text), meanings).ok_or(ImportError::Unrecognised)?;
    sheet.lines_above += lines_above;
    let columns = sheet.columns(meanings)?;
    let mark = match (sheet.decimal_mark(&columns), meanings.mark_of_document) {
        (Ok(Some(mark)), _) | (_, Some(mark)) => mark,
        (unproven, None) => unproven?.unwrap_or(DecimalMark::Point),
    };
    let (mut table, lines) = sheet.table(columns, mark, warnings)?;
    let headings = Vec::from_iter(sheet.headings());
    meanings.complete(&mut table, Origin::new(&headings, &lines, mark), warnings)?;
    let own = table.extras().map(|(name, text)| (name.to_owned(), text.clone()));
    for (name, text) in Vec::from_iter(own) {
        let typed = with_natural_kind(text, table.len());
        table.insert(&name, typed).expect("an unknown column takes any value");
    }
    Ok(table)
}

fn find<'a>(text: &'a str, meanings: &Columns) -> Option<Sheet<'a>> {
    Sheet::find(text, &|cells| meanings.hold_results(cells.iter().take(MAX_COLUMNS)))
}

/// The decimal mark that a table's figures prove, if they do.
pub fn proven_mark(text: &str, meanings: &Columns) -> Option<DecimalMark> {
    let sheet = find(text, meanings)?;
    sheet.decimal_mark(&sheet.columns(meanings).ok()?).ok()?
}

/// The columns of what seems to be a table with figures, although none of its headings is known.
pub fn survey(text: &str, meanings: &Columns) -> Option<Vec<MappedColumn>> {
    let is_header = |cells: &StringRecord| cells.iter().filter(|it| !it.is_empty()).count() >= 2;
    let sheet = Sheet::find(text, &is_header)?;
    let mark = DecimalMark::Point;
    let (table, _) =
        sheet.table(sheet.columns(meanings).ok()?, mark, &mut Warnings::default()).ok()?;
    let headings = Vec::from_iter(sheet.headings());
    let found = meanings.survey(&table, Origin::new(&headings, &[], mark), &|_| false);
    found.iter().flat_map(|it| &it.examples).any(|it| columns::is_figure(it)).then_some(found)
}

impl Sheet<'_> {
    fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(|text| unguard(text).unwrap_or(text.trim()))
    }

    /// Returns the rows, and the line of each.
    fn table(
        &self,
        mut columns: Vec<SheetColumn>,
        mark: DecimalMark,
        warnings: &mut Warnings,
    ) -> Result<(Table, Vec<u64>), ImportError> {
        let (mut lines, mut failures) = (Vec::new(), Vec::new());
        let is_ours = headings::are_ours(self.headings());
        self.each_row(|line, record| {
            lines.push(line);
            if lines.len() > MAX_ROWS {
                return Err(super::too_many_rows(line));
            }
            super::check_cells(lines.len(), columns.len())?;
            let mut failure = None;
            for ((column, cell), heading) in columns.iter_mut().zip(record).zip(self.headings()) {
                let is_figure = column.is_numeric()
                    || (column.heading.is_none() && column.has_figures && !is_ours);
                let has_failed = is_figure && outcome::is_failure(cell);
                failure = failure.or_else(|| has_failed.then(|| outcome::reason(heading, cell)));
                column.push(line, if has_failed { "" } else { cell }, mark)?;
            }
            failures.extend(failure.map(|reason| (lines.len() as RowId - 1, reason)));
            Ok(Next::Continue)
        })?;
        let mut table = Table::with_len(lines.len());
        for column in columns {
            let values = column.values.finish();
            if let Some(heading) = column.heading {
                table.set(heading.field, heading.convert(values));
            } else if column.is_named || !values.is_empty() {
                table.insert(&column.name, values).expect("an unknown column takes any value");
            }
        }
        outcome::mark(&mut table, &failures, warnings);
        Ok((table, lines))
    }

    fn columns(&self, meanings: &Columns) -> Result<Vec<SheetColumn>, ImportError> {
        let refuse = |problem| Err(ImportError::Line { line: self.lines_above + 1, problem });
        if self.header.len() > MAX_COLUMNS {
            return refuse(format!("the table has over {MAX_COLUMNS} columns"));
        }
        let mut columns: Vec<SheetColumn> = Vec::new();
        let known = meanings.known(self.headings());
        for (position, (text, heading)) in self.headings().zip(known).enumerate() {
            let field = heading.map(|heading| heading.field);
            let name = match field {
                Some(field) => field.key().to_owned(),
                None if text.is_empty() => format!("column {}", position + 1),
                None => Columns::own_name(text),
            };
            if columns.iter().any(|column| column.name == name) {
                return refuse(format!("two columns are named {name}. Rename or remove one"));
            }
            let values = ColumnBuilder::new(field.map_or(Kind::Text, Field::kind));
            let (is_named, has_figures) = (!text.is_empty(), meanings.expects_numbers(text));
            columns.push(SheetColumn { name, is_named, has_figures, heading, values });
        }
        Ok(columns)
    }

    /// The first number that reads only one way settles the mark for the whole table. The error is
    /// a number that needs it settled.
    fn decimal_mark(&self, columns: &[SheetColumn]) -> Result<Option<DecimalMark>, ImportError> {
        let mut proven = None;
        let mut ambiguous = None;
        // For each column, whether it has a number such as 455, and the first such as 1.312.
        let mut shapes = Vec::from_iter(columns.iter().map(|_| (false, None)));
        self.each_row(|line, record| {
            for ((column, cell), (has_whole, dotted)) in columns.iter().zip(record).zip(&mut shapes)
            {
                let cell = match column.heading {
                    Some(_) if column.is_numeric() => cell.trim(),
                    None if column.has_figures => columns::split_cell(cell).0,
                    _ => continue,
                };
                proven = DecimalMark::proven_by(cell);
                if proven.is_some() {
                    return Ok(Next::Stop);
                }
                *has_whole |= cell.parse::<u16>().is_ok_and(|whole| (100..1000).contains(&whole));
                if !cell.contains(['.', ',']) || DecimalMark::Comma.normalize(cell).is_none() {
                    continue;
                }
                let error = || column.error(line, cell, AMBIGUOUS.to_owned());
                if cell.contains(',') || self.delimiter == b';' {
                    ambiguous.get_or_insert_with(error);
                } else {
                    dotted.get_or_insert_with(error);
                }
            }
            Ok(Next::Continue)
        })?;
        // Elsewhere a point is a decimal point, unless the figures beside it suggest thousands.
        let mixed = shapes.into_iter().find_map(|(has_whole, dotted)| dotted.filter(|_| has_whole));
        let is_ours = headings::are_ours(self.headings());
        match (proven, ambiguous.or(mixed.filter(|_| !is_ours))) {
            (None, Some(error)) => Err(error),
            (proven, _) => Ok(proven),
        }
    }
}

struct SheetColumn {
    name: String,
    is_named: bool,
    /// Whether its text is to be read as numbers later.
    has_figures: bool,
    heading: Option<Heading>,
    values: ColumnBuilder,
}

impl SheetColumn {
    fn kind(&self) -> Kind {
        self.heading.map_or(Kind::Text, |heading| heading.field.kind())
    }

    fn is_numeric(&self) -> bool {
        self.kind().is_numeric()
    }

    fn push(&mut self, line: u64, raw: &str, mark: DecimalMark) -> Result<(), ImportError> {
        let (kind, cell) = (self.kind(), raw.trim());
        let is_load = self.heading.is_some_and(|heading| heading.field.role() == Role::Load);
        let value = match kind {
            _ if is_missing(cell, kind) || (is_load && columns::is_unlimited(cell)) => {
                Some(Value::Null)
            }
            Kind::Text => Some(unguard(raw).unwrap_or(cell).into()),
            Kind::Integer | Kind::Float => mark
                .normalize(cell)
                .and_then(|plain| Value::parse(&plain, kind).map(Value::into_owned)),
            Kind::Flag | Kind::Time => Value::parse(cell, kind),
        };
        match value.map(|value| self.values.push(value)) {
            Some(Ok(())) => Ok(()),
            _ => Err(self.error(
                line,
                cell,
                format!("is not {}. {}", kind.expectation(), self.remedy(cell, mark)),
            )),
        }
    }

    fn remedy(&self, cell: &str, mark: DecimalMark) -> String {
        if self.is_numeric() && DecimalMark::proven_by(cell).is_some_and(|proven| proven != mark) {
            return "Earlier numbers use the other decimal mark; use one throughout".to_owned();
        }
        let in_column_unit = self.heading.filter(|heading| !heading.has_other_unit());
        match in_column_unit.map(|heading| heading.field.unit()) {
            None | Some(Unit::None) => "Correct it, or leave the cell empty".to_owned(),
            Some(unit) => {
                format!("Write the bare figure in {}, or leave the cell empty", unit.symbol())
            }
        }
    }

    fn error(&self, line: u64, cell: &str, problem: String) -> ImportError {
        let value = cell.chars().take(80).collect();
        ImportError::Cell { line, column: self.name.clone(), value, problem }
    }
}

/// A user's own column becomes numbers only if each prints as it was written: `007` stays text.
fn with_natural_kind(text: Column, len: usize) -> Column {
    let Column::Text(labels) = &text else { return text };
    let fits = |kind| {
        let is_exact = |name: &String| {
            Value::parse(name, kind).is_some_and(|value| {
                value.number().is_some_and(f64::is_finite) && value.to_string() == *name
            })
        };
        labels.names().iter().skip(1).all(is_exact)
    };
    let kind = [Kind::Integer, Kind::Float].into_iter().find(|&kind| fits(kind));
    kind.and_then(|kind| text.convert(len, kind).ok()).unwrap_or(text)
}

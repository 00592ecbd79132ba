//! Our own columns as delimited text, however a person or a spreadsheet saved them.

use csv::StringRecord;

use super::numbers::DecimalMark;
use super::{ImportError, holds_results, is_missing};
use crate::codec::{MAX_COLUMNS, MAX_ROWS};
use crate::export::csv::unguard;
use crate::names::slug;
use crate::schema::{Field, Kind, Unit};
use crate::table::{Column, ColumnBuilder, Table, Value};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of titles and remarks may stand above the header.
const MAX_PREAMBLE_LINES: usize = 50;

pub fn read(text: &str) -> Result<Table, ImportError> {
    let sheet = Sheet::find(text).ok_or(ImportError::Unrecognised)?;
    let mut columns = sheet.columns()?;
    let mark = sheet.decimal_mark(&columns)?;
    let mut rows = 0;
    sheet.each_row(|line, record| {
        rows += 1;
        if rows > MAX_ROWS {
            let problem = format!("the table has over {MAX_ROWS} rows. Split it");
            return Err(ImportError::Line { line, problem });
        }
        columns
            .iter_mut()
            .zip(record)
            .try_for_each(|(column, cell)| column.push(line, cell, mark))?;
        Ok(Next::Continue)
    })?;

    let mut table = Table::with_len(rows);
    for column in columns {
        let values = column.values.finish();
        if let Some(field) = column.field {
            table.set(field, values);
        } else if column.is_named || !values.is_empty() {
            let typed = with_natural_kind(values, rows);
            table.insert(&column.name, typed).expect("an unknown column takes any value");
        }
    }
    Ok(table)
}

/// A file from its header on.
struct Sheet<'a> {
    text: &'a str,
    lines_above: u64,
    delimiter: u8,
    header: StringRecord,
}

enum Next {
    Continue,
    Stop,
}

fn field_named(heading: &str) -> Option<Field> {
    let wanted = slug(heading);
    // Exact first: a user's own "Notes" may stand beside our "notes".
    Field::stored_with_key(heading).or_else(|| Field::stored().find(|f| slug(f.key()) == wanted))
}

fn is_summary_label(cell: &str) -> bool {
    let label = cell.trim().trim_end_matches(':');
    let summaries = ["total", "totals", "grand total", "subtotal", "sum", "average"];
    summaries.iter().any(|summary| label.eq_ignore_ascii_case(summary))
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

/// Lines end in LF, CRLF or, from old spreadsheets, CR alone.
fn count_line_ends(text: &[u8]) -> u64 {
    let ends_line = |at: usize| match text[at] {
        b'\n' => at == 0 || text[at - 1] != b'\r',
        byte => byte == b'\r',
    };
    (0..text.len()).filter(|&at| ends_line(at)).count() as u64
}

impl<'a> Sheet<'a> {
    fn find(text: &'a str) -> Option<Self> {
        let mut start = 0;
        for line in text.split_inclusive(['\n', '\r']).take(2 * MAX_PREAMBLE_LINES) {
            let delimiters = DELIMITERS.into_iter().filter(|d| line.as_bytes().contains(d));
            for delimiter in delimiters {
                let text_from_here = &text[start..];
                let header = reader(text_from_here, delimiter).into_records().next()?.ok()?;
                if holds_results(header.iter().take(MAX_COLUMNS).filter_map(field_named)) {
                    let lines_above = count_line_ends(&text.as_bytes()[..start]);
                    return Some(Self { text: text_from_here, lines_above, delimiter, header });
                }
            }
            start += line.len();
        }
        None
    }

    fn columns(&self) -> Result<Vec<SheetColumn>, ImportError> {
        let refuse = |problem| Err(ImportError::Line { line: self.lines_above + 1, problem });
        if self.header.len() > MAX_COLUMNS {
            return refuse(format!("the table has over {MAX_COLUMNS} columns"));
        }
        let mut columns: Vec<SheetColumn> = Vec::new();
        for (position, heading) in self.header.iter().enumerate() {
            let heading = unguard(heading).unwrap_or(heading.trim());
            let has_exact_rival = |field: &Field| {
                heading != field.key() && self.header.iter().any(|other| other == field.key())
            };
            let field = field_named(heading).filter(|field| !has_exact_rival(field));
            let name = match field {
                Some(field) => field.key().to_owned(),
                None if heading.is_empty() => format!("column {}", position + 1),
                None => heading.to_owned(),
            };
            if columns.iter().any(|column| column.name == name) {
                return refuse(format!("two columns are named {name}. Rename or remove one"));
            }
            let values = ColumnBuilder::new(field.map_or(Kind::Text, Field::kind));
            columns.push(SheetColumn { name, is_named: !heading.is_empty(), field, values });
        }
        Ok(columns)
    }

    /// Visits each data row with its line number. Empty rows and repeated headers hold no data.
    fn each_row(
        &self,
        mut visit: impl FnMut(u64, &StringRecord) -> Result<Next, ImportError>,
    ) -> Result<(), ImportError> {
        let bytes = self.text.as_bytes();
        let is_blank = |cell: &str| cell.trim().is_empty();
        let named_len =
            self.header.len() - self.header.iter().rev().take_while(|h| is_blank(h)).count();
        let mut reader = reader(self.text, self.delimiter);
        let mut record = StringRecord::new();
        let (mut line, mut counted_to) = (self.lines_above + 1, 0);
        loop {
            let mut start = reader.position().byte() as usize;
            start += bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
            line += count_line_ends(&bytes[counted_to..start]);
            counted_to = start;
            let refuse = |problem| Err(ImportError::Line { line, problem });
            match reader.read_record(&mut record) {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) => return refuse(error.to_string()),
            }
            if record.iter().all(is_blank) || record == self.header {
                continue;
            }
            if record.len() < named_len || !record.iter().skip(self.header.len()).all(is_blank) {
                return refuse(format!(
                    "the header has {named_len} cells and this row {}. Look for a cut-off line, a remark, or \
                     a {:?} in a cell without quotes",
                    record.len(),
                    char::from(self.delimiter)
                ));
            }
            if let Some(label) = record.get(0).filter(|label| is_summary_label(label)) {
                return refuse(format!(
                    "{label:?} looks like a row of totals, not a run. Remove it"
                ));
            }
            while record.len() < self.header.len() {
                record.push_field("");
            }
            if let Next::Stop = visit(line, &record)? {
                return Ok(());
            }
        }
    }

    /// The first number that reads only one way settles the mark for the whole file.
    fn decimal_mark(&self, columns: &[SheetColumn]) -> Result<DecimalMark, ImportError> {
        let mut proven = None;
        let mut ambiguous = None;
        self.each_row(|line, record| {
            for (column, cell) in columns.iter().zip(record).filter(|(c, _)| c.is_numeric()) {
                let cell = cell.trim();
                proven = DecimalMark::proven_by(cell);
                if proven.is_some() {
                    return Ok(Next::Stop);
                }
                // Where commas separate the cells, a point can only be a decimal point.
                let doubtful = cell.contains(',') || (self.delimiter == b';' && cell.contains('.'));
                if doubtful && ambiguous.is_none() && DecimalMark::Comma.normalize(cell).is_some() {
                    let problem = "could be a decimal or a number of thousands, and no other \
                                   number tells which. Write it without a thousands separator, or \
                                   with another number of decimals";
                    ambiguous = Some(column.error(line, cell, problem.to_owned()));
                }
            }
            Ok(Next::Continue)
        })?;
        match (proven, ambiguous) {
            (Some(mark), _) => Ok(mark),
            (None, Some(error)) => Err(error),
            (None, None) => Ok(DecimalMark::Point),
        }
    }
}

struct SheetColumn {
    name: String,
    is_named: bool,
    field: Option<Field>,
    values: ColumnBuilder,
}

impl SheetColumn {
    fn kind(&self) -> Kind {
        self.field.map_or(Kind::Text, Field::kind)
    }

    fn is_numeric(&self) -> bool {
        matches!(self.kind(), Kind::Integer | Kind::Float)
    }

    fn push(&mut self, line: u64, raw: &str, mark: DecimalMark) -> Result<(), ImportError> {
        let (kind, cell) = (self.kind(), raw.trim());
        let value = match kind {
            _ if is_missing(cell, kind) => Some(Value::Null),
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
        if self.is_numeric() && DecimalMark::proven_by(cell).is_some_and(|own| own != mark) {
            return "Earlier numbers use the other decimal mark; use one throughout".to_owned();
        }
        match self.field.map(Field::unit) {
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

//! Finds the header and the rows in delimited text, however a person or a spreadsheet saved it.

use csv::StringRecord;

use super::ImportError;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// How many lines of titles and remarks may stand above the header.
const MAX_PREAMBLE_LINES: usize = 50;

/// Delimited text, from its header on.
pub struct Sheet<'a> {
    pub(super) text: &'a str,
    pub(super) lines_above: u64,
    pub(super) delimiter: u8,
    /// The cells of the header.
    pub header: StringRecord,
}

/// Tells [`Sheet::each_row`] whether to go on.
pub enum Next {
    /// Visit the next row.
    Continue,
    /// Visit no more rows.
    Stop,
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
    /// Finds the first line that `is_header` accepts under any usual delimiter. Titles and remarks
    /// may stand above it.
    pub fn find(text: &'a str, is_header: &dyn Fn(&StringRecord) -> bool) -> Option<Self> {
        let mut start = 0;
        for line in text.split_inclusive(['\n', '\r']).take(2 * MAX_PREAMBLE_LINES) {
            let delimiters = DELIMITERS.into_iter().filter(|d| line.as_bytes().contains(d));
            // A table of one column has none.
            let only = delimiters.clone().next().is_none().then_some(DELIMITERS[0]);
            for delimiter in delimiters.chain(only.filter(|_| !line.trim().is_empty())) {
                let text_from_here = &text[start..];
                let header = reader(text_from_here, delimiter).into_records().next()?.ok()?;
                if is_header(&header) {
                    let lines_above = count_line_ends(&text.as_bytes()[..start]);
                    return Some(Self { text: text_from_here, lines_above, delimiter, header });
                }
            }
            start += line.len();
        }
        None
    }

    /// Splits one line as its rows are split.
    pub(super) fn cells_of(&self, line: &str) -> Option<StringRecord> {
        reader(line, self.delimiter).into_records().next()?.ok()
    }

    /// For a small file of several tables: every row with anything in it, and its line.
    pub(super) fn all_records(&self) -> Result<Vec<(u64, StringRecord)>, ImportError> {
        const MOST_ROWS: usize = 100_000;
        let mut records = Vec::new();
        for record in reader(self.text, self.delimiter).into_records() {
            let line = |position: Option<&csv::Position>| {
                self.lines_above + position.map_or(1, csv::Position::line)
            };
            let record = record.map_err(|error| ImportError::Line {
                line: line(error.position()),
                problem: error.to_string(),
            })?;
            let line = line(record.position());
            if records.len() == MOST_ROWS {
                return Err(ImportError::Line {
                    line,
                    problem: format!("a summary has at most {MOST_ROWS} rows. Split it"),
                });
            }
            records.extend(
                record.iter().any(|cell| !cell.trim().is_empty()).then_some((line, record)),
            );
        }
        Ok(records)
    }

    /// Visits each data row with its line number. Empty rows and repeated headers hold no data.
    pub fn each_row(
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
            let is_rule = |cell: &str| cell.chars().all(|c| "-:= ".contains(c));
            let is_ruled_line = self.delimiter == b'|' && record.iter().all(is_rule);
            if record.iter().all(is_blank) || record == self.header || is_ruled_line {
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
            let first_filled = record.iter().find(|cell| !is_blank(cell));
            if let Some(label) = first_filled.filter(|label| is_summary_label(label)) {
                return refuse(format!(
                    "{label:?} looks like a row of totals, not data. Remove it"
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
}

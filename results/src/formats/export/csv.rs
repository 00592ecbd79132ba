//! CSV that `import` reads back to the same rows, and that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io;

use crate::model::table::{Column, RowId, Table, Value};

/// Writes a header and these rows, with every column that a result file would hold.
pub fn write(table: &Table, rows: &[RowId], out: impl io::Write) -> io::Result<()> {
    write_columns(&Vec::from_iter(table.stored_columns()), rows, out)
}

/// Writes a header and these rows of some named columns.
pub fn write_columns(
    columns: &[(&str, &Column)],
    rows: &[RowId],
    out: impl io::Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let mut write_all = || -> csv::Result<()> {
        writer.write_record(columns.iter().map(|(name, _)| disarm(name).into_owned()))?;
        let mut cell = String::new();
        for &row in rows {
            for (_, column) in columns {
                match column.value(row) {
                    Value::Text(text) => writer.write_field(disarm(&text).as_bytes())?,
                    other => {
                        cell.clear();
                        write!(cell, "{other}").map_err(io::Error::other)?;
                        writer.write_field(&cell)?;
                    }
                }
            }
            writer.write_record(None::<&[u8]>)?;
        }
        Ok(())
    };
    // Callers tell a closed pipe from other failures by the error's kind.
    write_all().map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    })?;
    writer.flush()
}

/// Whether text needs an apostrophe in front to come back as the same text: a spreadsheet would
/// run it as a formula, or `import` would take it for a missing value. Apostrophes already there
/// are looked through, so that removing one always restores the original.
fn needs_guard(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.starts_with(['\t', '\r'])
        || bare.trim_start().starts_with(['=', '+', '-', '@'])
        || (!bare.is_empty() && crate::formats::import::is_missing_text(bare.trim()))
}

fn disarm(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`write`] guarded, or `None` for a cell that has no guard.
pub(crate) fn unguard(cell: &str) -> Option<&str> {
    cell.strip_prefix('\'').filter(|text| needs_guard(text))
}

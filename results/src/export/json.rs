//! Rows as JSON objects keyed by column name, each with its validity.

use std::io;

use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::dataset::Dataset;
use crate::table::RowId;

/// An array with one object per line.
pub fn write(dataset: &Dataset, rows: &[RowId], mut out: impl io::Write) -> io::Result<()> {
    out.write_all(b"[")?;
    for (position, &row) in rows.iter().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut out, &JsonRow { dataset, row })?;
    }
    out.write_all(b"\n]\n")?;
    out.flush()
}

/// A row's stored columns, then `valid`, `flags` (the findings' codes) and `findings`.
#[derive(Clone, Copy)]
pub struct JsonRow<'a> {
    pub dataset: &'a Dataset,
    pub row: RowId,
}

impl JsonRow<'_> {
    /// Adds the row to an object that will also get the keys in `reserved`. A user's own column
    /// with such a name is kept, as `NAME (column)`.
    pub(crate) fn entries<M: SerializeMap>(
        &self,
        object: &mut M,
        reserved: &[&str],
    ) -> Result<(), M::Error> {
        for (name, column) in self.dataset.stored().stored_columns() {
            let value = column.value(self.row);
            if ["valid", "flags", "findings"].contains(&name) || reserved.contains(&name) {
                object.serialize_entry(&format!("{name} (column)"), &value)?;
            } else {
                object.serialize_entry(name, &value)?;
            }
        }
        let findings = self.dataset.findings(self.row);
        let codes: Vec<&str> = findings.iter().map(|finding| finding.problem.code()).collect();
        object.serialize_entry("valid", &self.dataset.is_valid(self.row))?;
        object.serialize_entry("flags", &codes)?;
        object.serialize_entry("findings", &findings)
    }
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        self.entries(&mut object, &[])?;
        object.end()
    }
}

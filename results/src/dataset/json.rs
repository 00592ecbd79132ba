//! Rows as JSON objects keyed by column name, each with its validity.

use std::io;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::dataset::Dataset;
use crate::model::names::displaced;
use crate::model::table::{RowId, Table};

/// Writes these rows as a JSON array, with one object on each line.
pub fn write(dataset: &Dataset, rows: &[RowId], out: impl io::Write) -> io::Result<()> {
    write_from(dataset.stored(), dataset, rows, out)
}

/// Like [`write`], with the derived columns too.
pub fn write_derived(dataset: &Dataset, rows: &[RowId], out: impl io::Write) -> io::Result<()> {
    write_from(&dataset.with_derived_columns(), dataset, rows, out)
}

fn write_from(
    table: &Table,
    dataset: &Dataset,
    rows: &[RowId],
    mut out: impl io::Write,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (position, &row) in rows.iter().enumerate() {
        out.write_all(if position == 0 { b"\n" } else { b",\n" })?;
        JsonRow { dataset, row }
            .serialize_from(table, &mut serde_json::Serializer::new(&mut out))?;
    }
    out.write_all(b"\n]\n")?;
    out.flush()
}

/// Serialises a row's stored columns, then `valid`, `flags` (the findings' codes) and `findings`.
#[derive(Clone, Copy)]
pub struct JsonRow<'a> {
    /// The dataset that holds the row.
    pub dataset: &'a Dataset,
    /// The row to serialise.
    pub row: RowId,
}

impl Serialize for JsonRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize_from(self.dataset.stored(), serializer)
    }
}

impl JsonRow<'_> {
    fn serialize_from<S: Serializer>(
        &self,
        table: &Table,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        for (name, column) in table.stored_columns() {
            let value = column.value(self.row);
            if ["valid", "flags", "findings"].contains(&name) {
                object.serialize_entry(&displaced(name), &value)?;
            } else {
                object.serialize_entry(name, &value)?;
            }
        }
        let findings = self.dataset.findings(self.row);
        let codes: Vec<&str> = findings.iter().map(|finding| finding.problem.code()).collect();
        object.serialize_entry("valid", &self.dataset.is_valid(self.row))?;
        object.serialize_entry("flags", &codes)?;
        object.serialize_entry("findings", &findings)?;
        object.end()
    }
}

/// One object with the entries of several. A later key displaces an earlier one, and loses nothing.
pub(crate) fn merged(objects: impl IntoIterator<Item = Value>) -> Value {
    let mut merged = Map::new();
    for object in objects {
        let Value::Object(entries) = object else { continue };
        for (key, value) in entries {
            if let Some(earlier) = merged.insert(key.clone(), value) {
                merged.insert(displaced(&key), earlier);
            }
        }
    }
    merged.into()
}

//! Some rows as the dashboard shows them, in files that give the same answers by themselves.

use std::io;

use super::{Dataset, GpuSource};
use crate::formats::export::csv;
use crate::model::own_verdicts::{self, STATUS, VALIDITY};
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, RowId, Table, Value};

/// The columns that `servescope.toml` can change.
const CORRECTED: [Field; 8] = [
    Field::Model,
    Field::ModelId,
    Field::Gpus,
    Field::GpusUnknown,
    Field::PrefillGpus,
    Field::DecodeGpus,
    Field::Notes,
    Field::Exclusion,
];

impl Dataset {
    /// Returns these rows in this order, with what `servescope.toml` says of them written in: their
    /// models' names, their GPU counts, their notes and their exclusions.
    pub fn corrected(&self, rows: &[RowId]) -> Table {
        self.with_corrections(self.stored().take(rows), rows)
    }

    /// `table` holds these rows, in this order.
    pub(super) fn with_corrections(&self, mut table: Table, rows: &[RowId]) -> Table {
        let corrected = |field: Field, row: RowId| match (field, self.gpu_source(row)) {
            (Field::Gpus, GpuSource::Configured) => self.row(row).value(Field::GpuCount),
            (Field::GpusUnknown, GpuSource::Disowned) => true.into(),
            (Field::Gpus | Field::PrefillGpus | Field::DecodeGpus, GpuSource::Disowned)
            | (Field::GpusUnknown, GpuSource::Configured) => Value::Null,
            (Field::Notes, _) => joined(self.notes(row)),
            (Field::Exclusion, _) => {
                let configured = self.rules(row).filter_map(|rule| rule.exclude.as_deref());
                joined(configured.chain(self.row(row).text(field)).collect())
            }
            _ => self.row(row).value(field),
        };
        for field in CORRECTED {
            let values = rows.iter().map(|&row| corrected(field, row));
            table.set(field, Column::from_values(field.kind(), values).expect("each has its kind"));
        }
        table
    }

    /// Writes these rows as CSV: their status and the `shown` columns, and then every other
    /// [corrected](Self::corrected) column that has a value.
    pub fn write_as_shown(
        &self,
        shown: &[String],
        rows: &[RowId],
        out: impl io::Write,
    ) -> io::Result<()> {
        let table = self.corrected(rows);
        let statuses = rows.iter().map(|&row| self.status(row).label().into());
        let statuses = Column::from_values(Kind::Text, statuses).expect("labels are text");
        let has_own_status = table.extra(STATUS).is_some_and(|own| !own.is_empty())
            && !own_verdicts::is_one(&table, STATUS);
        let mut columns = vec![(if has_own_status { VALIDITY } else { STATUS }, statuses)];
        for key in shown {
            let column = match Field::stored_with_key(key) {
                Some(field) => Ok(table.column(field).clone()),
                None => self.column(key).map(|column| column.take(rows)),
            };
            columns.extend(column.map(|column| (key.as_str(), column)));
        }
        for (name, column) in table.stored_columns() {
            let has_values = table.row_ids().any(|row| !column.value(row).is_null());
            if has_values && columns.iter().all(|(written, _)| *written != name) {
                columns.push((name, column.clone()));
            }
        }
        let columns = Vec::from_iter(columns.iter().map(|(name, column)| (*name, column)));
        csv::write_columns(&columns, &Vec::from_iter(table.row_ids()), out)
    }
}

fn joined(texts: Vec<&str>) -> Value<'static> {
    (!texts.is_empty()).then(|| texts.join(" ")).into()
}

//! The rows as every answer sees them, in columns that any other tool can read.

use super::Dataset;
use crate::model::names::displaced;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Table, Value};

impl Dataset {
    /// Returns the rows with their names unified, and the derived columns after the stored ones.
    pub fn with_derived_columns(&self) -> Table {
        let mut table = self.table.clone();
        for &field in Field::ALL.iter().filter(|field| field.is_derived()) {
            add(&mut table, field.key(), self.table.column(field).clone());
        }
        table
    }

    /// Like [`Self::with_derived_columns`], and with `valid` and the findings' codes in `flags`.
    pub fn with_derived_columns_and_validity(&self) -> Table {
        let mut table = self.with_derived_columns();
        let flags = |row| {
            let codes = Vec::from_iter(self.findings(row).iter().map(|it| it.problem.code()));
            Value::from((!codes.is_empty()).then(|| codes.join(" ")))
        };
        let rows = || self.table.row_ids();
        let columns = [
            ("valid", Column::from_values(Kind::Flag, rows().map(|row| self.is_valid(row).into()))),
            ("flags", Column::from_values(Kind::Text, rows().map(flags))),
        ];
        for (name, column) in columns {
            add(&mut table, name, column.expect("the values are of the column's kind"));
        }
        table
    }
}

/// A user's own column of that name stays, under another.
fn add(table: &mut Table, name: &str, column: Column) {
    if let Some(own) = table.extra(name).cloned() {
        add(table, &displaced(name), own);
    }
    table.insert(name, column).expect("only a stored column has a kind to meet");
}

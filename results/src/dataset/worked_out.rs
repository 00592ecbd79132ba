//! The rows as every answer sees them, in columns that any other tool can read.

use super::Dataset;
use crate::model::names::displaced;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, RowId, Table, Value};

const VALID: &str = "valid";
const FLAGS: &str = "flags";

impl Dataset {
    /// Returns the [corrected](Self::corrected) rows with their names unified, and the derived
    /// columns after the stored ones.
    pub fn with_derived_columns(&self) -> Table {
        let rows = Vec::from_iter(self.table.row_ids());
        let mut table = self.with_corrections(self.table.clone(), &rows);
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
            (VALID, Column::from_values(Kind::Flag, rows().map(|row| self.is_valid(row).into()))),
            (FLAGS, Column::from_values(Kind::Text, rows().map(flags))),
        ];
        for (name, column) in columns {
            add(&mut table, name, column.expect("the values are of the column's kind"));
        }
        table
    }

    /// Returns the rows that a condition on `valid` or `flags` keeps, such as `valid=no`. `None` if
    /// it is about another column, or the user has a column of that name.
    pub fn rows_by_validity(&self, condition: &str) -> Option<Vec<RowId>> {
        let (column, value) = condition.split_once('=')?;
        let (column, is_wanted) = column.strip_suffix('!').map_or((column, true), |it| (it, false));
        let (column, value) = (column.trim(), value.trim());
        let validity = Value::parse(value, Kind::Flag);
        let has = |row: RowId| match column {
            VALID => validity == Some(self.is_valid(row).into()),
            _ => self.findings(row).iter().any(|finding| finding.problem.code() == value),
        };
        let is_about_validity = (column == VALID && validity.is_some()) || column == FLAGS;
        (is_about_validity && self.column(column).is_err())
            .then(|| self.table.row_ids().filter(|&row| has(row) == is_wanted).collect())
    }
}

/// A user's own column of that name stays, under another.
fn add(table: &mut Table, name: &str, column: Column) {
    if let Some(own) = table.extra(name).cloned() {
        add(table, &displaced(name), own);
    }
    table.insert(name, column).expect("only a stored column has a kind to meet");
}

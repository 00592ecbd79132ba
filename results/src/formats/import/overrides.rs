//! Facts that a file doesn't hold, supplied by whoever imports it.

use std::ops::RangeInclusive;

use crate::model::names;
use crate::model::schema::{Field, Kind};
use crate::model::simulated::mark_simulated;
use crate::model::table::{Column, Table, Value};

/// One value for a column of every row.
#[derive(Clone, Debug, PartialEq)]
pub struct Override {
    column: String,
    kind: Kind,
    value: Value<'static>,
}

/// Why a column cannot be set to a value.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum OverrideError {
    /// No real run can have this value in the column.
    #[error("{column}: {value:?} is not {}", expectation(.column, *.kind))]
    BadValue {
        /// The column's name.
        column: String,
        /// The value as it was given.
        value: String,
        /// The kind that the column needs.
        kind: Kind,
    },
    /// This column is computed from others.
    #[error("{0} is computed from other columns; set those instead")]
    Derived(String),
    /// This column holds a measurement.
    #[error("{0} is a measurement, and cannot be set")]
    Measured(String),
    /// The value would hide that a row was simulated.
    #[error("a row from the simulator stays marked as simulated")]
    Simulated,
    /// The name is probably a mistyped known column.
    #[error("there is no column {column:?}. Did you mean {meant}?")]
    Misspelt {
        /// The name as it was given.
        column: String,
        /// The known column that it resembles.
        meant: String,
    },
}

impl Override {
    /// Whether it sets a column that joins a row to its requests and readings.
    pub fn is_key_of_records(&self) -> bool {
        matches!(self.field(), Some(Field::RunId | Field::Step))
    }

    /// Checks a value for a column. An empty value clears the column. An unknown name makes a
    /// column of the user's own, unless it is one slip from a known one.
    pub fn new(column: &str, value: &str) -> Result<Self, OverrideError> {
        let kind = match Field::from_key(column) {
            Some(field) if field.is_derived() => return Err(OverrideError::Derived(column.into())),
            // Power is often metered apart from the benchmark.
            Some(field) if field.is_metric() && field != Field::Power => {
                return Err(OverrideError::Measured(column.into()));
            }
            Some(field) => field.kind(),
            None => match misspelling_of(column) {
                Some(meant) => {
                    return Err(OverrideError::Misspelt { column: column.into(), meant });
                }
                None => Kind::Text,
            },
        };
        let parsed = match value {
            "" => Some(Value::Null),
            _ => Value::parse(value, kind).filter(|parsed| is_possible(column, kind, parsed)),
        };
        let bad_value =
            || OverrideError::BadValue { column: column.into(), value: value.into(), kind };
        let value = parsed.ok_or_else(bad_value)?.into_owned();
        if column == Field::Simulated.key() && value != Value::Flag(true) {
            return Err(OverrideError::Simulated);
        }
        Ok(Self { column: column.to_owned(), kind, value })
    }

    /// Returns the known column that is set, or `None` for one of the user's own.
    pub fn field(&self) -> Option<Field> {
        Field::from_key(&self.column)
    }

    /// Counts the rows that have another value, which [`apply`](Self::apply) would replace.
    pub fn conflicts(&self, table: &Table) -> usize {
        let column =
            self.field().map(|field| table.column(field)).or_else(|| table.extra(&self.column));
        let differs = |value: Value| !value.is_null() && value != self.value;
        column.map_or(0, |column| table.row_ids().filter(|&row| differs(column.value(row))).count())
    }

    /// Returns the value that every row gets.
    pub fn value(&self) -> Value<'_> {
        self.value.clone()
    }

    /// Returns the count and the name, if it sets the accelerator to a text such as `8xH100`.
    pub fn counted_gpus(&self) -> Option<(i64, &str)> {
        match (&self.value, self.field()) {
            (Value::Text(name), Some(Field::Accelerator)) => super::columns::counted_gpus(name),
            _ => None,
        }
    }

    /// Returns the column's name.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// Gives every row of the table the value.
    pub fn apply(&self, table: &mut Table) {
        Column::from_values(self.kind, std::iter::repeat_n(self.value.clone(), table.len()))
            .and_then(|column| table.insert(&self.column, column))
            .expect("the value was parsed as its column's kind");
        mark_simulated(table);
    }
}

/// The numbers that a real run can have in a column, and how an error describes them.
fn possible_numbers(column: &str) -> (RangeInclusive<f64>, &'static str) {
    use Field::*;
    match Field::from_key(column) {
        Some(
            Gpus | Tp | Pp | Dp | Ep | Pcp | AttentionDp | Isl | Osl | Concurrency | MaxNumSeqs
            | MaxSeqLen,
        ) => (1.0..=f64::MAX, "a whole number above 0"),
        Some(RequestRate | Duration | Power) => (f64::MIN_POSITIVE..=f64::MAX, "a number above 0"),
        Some(GpuMemoryUtilization) => (0.0..=1.0, "a share from 0 to 1"),
        Some(field) if field.kind() == Kind::Integer => {
            (0.0..=f64::MAX, "a whole number of 0 or more")
        }
        _ => (0.0..=f64::MAX, "a number of 0 or more"),
    }
}

fn is_possible(column: &str, kind: Kind, value: &Value) -> bool {
    !kind.is_numeric()
        || value.number().is_some_and(|number| possible_numbers(column).0.contains(&number))
}

fn expectation(column: &str, kind: Kind) -> &'static str {
    if kind.is_numeric() { possible_numbers(column).1 } else { kind.expectation() }
}

pub(super) fn misspelling_of(column: &str) -> Option<String> {
    let nearest = names::nearest(column, Field::stored().map(Field::key)).into_iter().next()?;
    let slips = strsim::damerau_levenshtein(&column.to_lowercase(), &nearest);
    (slips == 0 || (slips == 1 && nearest.len() > 3)).then_some(nearest)
}

//! Does the row hold a value that no real run can produce?

use super::shared::*;
use crate::model::format::quantity;
use crate::model::schema::{Family, Role, Unit};
use crate::model::steps::Pause;
use crate::model::table::{Row, Table};

pub(super) const CHECK: Check = Check {
    code: "impossible_value",
    title: "impossible value",
    applies_to: &[RowKind::Measurement],
};

/// Published tables are rounded, so equal values may differ in their last digit.
const ROUNDING: f64 = 1.001;
/// Streams over the median token gap bound throughput, with this much room for a skewed spread.
/// A wrong unit misses by a factor of 1,000.
const THROUGHPUT_BOUND_FACTOR: f64 = 10.0;

/// Reports only the first impossible value of a row.
pub(super) fn find(Subject { row, may_be_impossible, .. }: Subject) -> Option<Finding> {
    let sign_or_order = may_be_impossible.then(|| sign(row).or_else(|| percentile_order(row)));
    invalid(sign_or_order.flatten().or_else(|| throughput(row))?)
}

pub(super) fn explain(field: Field, value: f64, why: &'static str) -> Explanation {
    Explanation {
        reason: format!("{} is {}, which {why}.", field.label(), quantity(field, value)),
        remedy: "Check the source of the row and its units.",
    }
}

/// Marks the rows that may fail the checks of sign and order. Going down columns is many times
/// faster than asking every row for every figure.
pub async fn suspects(table: &Table, pause: Pause<'_>) -> Vec<bool> {
    let mut suspects = vec![false; table.len()];
    for field in numeric_fields() {
        pause().await;
        let lowest = if must_be_positive(field) { f64::MIN_POSITIVE } else { 0.0 };
        let possible = lowest..=if field.is_score() { 1.0 } else { f64::MAX };
        table.column(field).each_number(|row, value| suspects[row] |= !possible.contains(&value));
    }
    for family in Family::LATENCIES {
        let mut lower = vec![0.0; table.len()];
        for &(_, field) in family.quantiles {
            pause().await;
            table.column(field).each_number(|row, value| {
                suspects[row] |= value < std::mem::replace(&mut lower[row], value)
            });
        }
    }
    suspects
}

fn numeric_fields() -> impl Iterator<Item = Field> {
    Field::stored().filter(|field| field.kind().is_numeric())
}

fn must_be_positive(field: Field) -> bool {
    match field.role() {
        Role::Metric(_) => {
            (field.unit() == Unit::TokensPerSecond && field != Field::Goodput)
                || Family::quantile_of(field).is_some_and(|quantile| quantile >= 0.5)
        }
        Role::Load => true,
        _ => matches!(field, Field::Gpus | Field::Tp),
    }
}

fn sign(row: Row) -> Option<Problem> {
    numeric_fields().find_map(|field| {
        let value = row.number(field)?;
        let why = match value {
            _ if !value.is_finite() => "is not a finite number",
            // A server that speeds up has a negative drift.
            _ if value < 0.0 && field != Field::Drift => "is negative",
            _ if value > 1.0 && field.is_score() => "is above 1, though a score is a share",
            _ if value == 0.0 && must_be_positive(field) && !has_no_gap(row, field) => {
                "a run that worked cannot give"
            }
            _ => return None,
        };
        Some(Problem::Impossible { field, value, why })
    })
}

/// One token has no gap to the next, and some tools write 0 for that.
fn has_no_gap(row: Row, field: Field) -> bool {
    row.number(Field::Osl) == Some(1.0) && Family::ITL.has(field)
}

fn percentile_order(row: Row) -> Option<Problem> {
    Family::LATENCIES.iter().find_map(|family| {
        let mut lower = 0.0;
        family.quantiles.iter().find_map(|&(_, field)| {
            let value = row.number(field)?;
            let is_below = value * ROUNDING < std::mem::replace(&mut lower, value);
            is_below.then_some(Problem::Impossible {
                field,
                value,
                why: "is below a lower percentile",
            })
        })
    })
}

fn throughput(row: Row) -> Option<Problem> {
    let output = row.number(Field::OutputThroughput)?;
    if let Some(value) = row.number(Field::TotalThroughput)
        && value * ROUNDING < output
    {
        let why = "is below the output throughput that it includes";
        return Some(Problem::Impossible { field: Field::TotalThroughput, value, why });
    }
    let bound = row.number(Field::Concurrency)? * row.number(Field::Interactivity)?;
    (output > bound * THROUGHPUT_BOUND_FACTOR).then_some(Problem::Impossible {
        field: Field::OutputThroughput,
        value: output,
        why: "is far more than that many streams deliver at that ITL",
    })
}

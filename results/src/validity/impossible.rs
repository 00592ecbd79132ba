//! Values that no real run can produce.

use super::Problem;
use crate::schema::{Family, Field, Kind, Role, Unit};
use crate::table::{Row, Table};

/// Published tables are rounded, so equal values may differ in their last digit.
const ROUNDING: f64 = 1.001;
/// Streams over the median token gap bound throughput, with this much room for a skewed spread.
/// A wrong unit misses by a factor of 1,000.
const THROUGHPUT_BOUND_FACTOR: f64 = 10.0;

/// Prepared once per table, so that empty columns cost nothing per row.
pub(super) struct Checks {
    /// Each numeric field with values, and whether zero is impossible for it.
    signed: Vec<(Field, bool)>,
}

impl Checks {
    pub fn for_table(table: &Table) -> Self {
        let is_numeric = |field: &Field| matches!(field.kind(), Kind::Integer | Kind::Float);
        let must_be_positive = |field: Field| match field.role() {
            Role::Metric(_) => {
                matches!(field.unit(), Unit::TokensPerSecond)
                    || Family::quantile_of(field).is_some_and(|quantile| quantile >= 0.5)
            }
            Role::Load => true,
            _ => matches!(field, Field::Gpus | Field::Tp),
        };
        let fields = Field::stored().filter(is_numeric);
        let filled = fields.filter(|&field| !table.column(field).is_empty());
        Self { signed: filled.map(|field| (field, must_be_positive(field))).collect() }
    }

    pub fn first(&self, row: Row) -> Option<Problem> {
        self.sign(row).or_else(|| percentile_order(row)).or_else(|| throughput(row))
    }

    fn sign(&self, row: Row) -> Option<Problem> {
        self.signed.iter().find_map(|&(field, must_be_positive)| {
            let value = row.number(field)?;
            let why = match value {
                _ if value > 0.0 && value.is_finite() => return None,
                _ if !value.is_finite() => "is not a finite number",
                _ if value < 0.0 => "is negative",
                _ if must_be_positive && !has_no_gap(row, field) => "a run that worked cannot give",
                _ => return None,
            };
            Some(Problem::Impossible { field, value, why })
        })
    }
}

/// One token has no gap to the next, and some tools write 0 for that.
fn has_no_gap(row: Row, field: Field) -> bool {
    row.number(Field::Osl) == Some(1.0) && Family::ITL.fields().any(|itl| itl == field)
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

//! Limits to start from, for a user who has not stated any.

use super::{Limit, Relation};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::schema::{Better, Field};
use crate::model::table::RowId;

const USUAL_TTFT_MS: f64 = 5000.0;

/// Returns the limit that each user gets at least `speed` tokens per second.
pub fn speed_limit(speed: f64) -> Limit {
    Limit { field: Field::Interactivity, relation: Relation::AtLeast, value: speed }
}

/// Returns what a chat needs: `speed` tokens per second for each user, and a first token within 5
/// seconds at p95, or at p99 if only that was measured. A metric that no row has gets no limit.
pub fn usual_limits(dataset: &Dataset, speed: f64) -> Vec<Limit> {
    let is_measured = |&field: &Field| !dataset.table().column(field).is_empty();
    let ttft = [Field::TtftP95, Field::TtftP99].into_iter().find(is_measured);
    let ttft = ttft.map(|field| Limit { field, relation: Relation::AtMost, value: USUAL_TTFT_MS });
    let speed = Some(speed_limit(speed)).filter(|limit| is_measured(&limit.field));
    speed.into_iter().chain(ttft).collect()
}

/// Returns a limit on `field` that about half of the valid rows meet, rounded to two digits.
pub fn typical_limit(dataset: &Dataset, rows: &[RowId], field: Field) -> Limit {
    let values = dataset.valid(rows).into_iter().filter_map(|row| dataset.row(row).number(field));
    let median = Distribution::of(values).quantile(0.5).unwrap_or(0.0);
    let relation =
        if field.better() == Better::Higher { Relation::AtLeast } else { Relation::AtMost };
    Limit { field, relation, value: format!("{median:.1e}").parse().unwrap_or(median) }
}

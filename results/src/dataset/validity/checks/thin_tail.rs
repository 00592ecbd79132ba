//! Does a percentile rest on so few requests that it is simply the slowest one?

use super::shared::*;
use super::too_few_requests;
use crate::model::schema::{Family, samples_needed};
use crate::model::table::Row;

pub(super) const CHECK: Check =
    Check { code: "thin_tail", title: "few samples", applies_to: &[RowKind::Measurement] };

const P95_SAMPLES: f64 = samples_needed(0.95);

/// Only p95 marks a whole row. p99.9 is thin in nearly every run, and a caution on every row is
/// read by nobody; whoever uses a higher percentile asks [`thin_tail`] about it.
pub(super) fn find(subject: Subject) -> Option<Finding> {
    let row = subject.row;
    row.number(Field::Successes).filter(|&samples| samples < P95_SAMPLES)?;
    let tails: &[Field] = match row.replies() {
        Replies::Streamed => &[Field::TtftP95, Field::ItlP95],
        _ => &[Field::LatencyP95],
    };
    let thin = tails.iter().find_map(|&field| thin_tail(row, field));
    // The graver finding says the same.
    thin.filter(|_| too_few_requests::find(subject).is_none())
}

pub(super) fn explain(field: Field, samples: f64, needed: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{} rests on {}; below {} it is simply the slowest one.",
            field.label(),
            requests(samples),
            whole(needed)
        ),
        remedy: "Use the median, or measure for longer.",
    }
}

/// Returns a caution if the percentile in `field` is no more than the row's slowest request.
pub fn thin_tail(row: Row, field: Field) -> Option<Finding> {
    let samples = row.number(Field::Successes).filter(|_| row.number(field).is_some())?;
    let quantile =
        Family::quantile_of(field).filter(|&quantile| quantile > 0.5 && quantile < 1.0)?;
    let needed = samples_needed(quantile);
    caution_if(samples < needed, Problem::ThinTail { field, samples, needed })
}

//! Did requests hang? They are failures that the step ended too early to see.

use super::high_error_rate::INVALID_ERROR_PERCENT;
use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "stalled", title: "stalled requests", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let requests = row.number(Field::Overdue)?;
    let percent = 100.0 * requests / (requests + row.number(Field::Successes)?);
    let holds_the_load =
        row.number(Field::MeasuredConcurrency).is_some_and(|streams| requests >= streams / 4.0);
    graded(
        requests > 0.0,
        requests > 0.0 && (percent > INVALID_ERROR_PERCENT || holds_the_load),
        Problem::Stalled { requests },
    )
}

pub(super) fn explain(count: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{} hung until the end of the step, and the latencies leave that out.",
            requests(count)
        ),
        remedy: "Look in the server's log for a hang, or for requests that are never scheduled.",
    }
}

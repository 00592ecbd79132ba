//! Did the step end before most of its streams had finished a request?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "too_few_requests",
    title: "too few requests",
    applies_to: &[RowKind::Measurement],
};

/// If fewer than half of the streams finished even once, the median request was never seen.
const MIN_SUCCESSES_PER_STREAM: f64 = 0.5;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (successes, concurrency) = (row.number(Field::Successes)?, held_concurrency(row)?);
    let too_few = successes < concurrency * MIN_SUCCESSES_PER_STREAM;
    invalid_if(too_few, Problem::TooFewRequests { successes, concurrency })
}

pub(super) fn explain(successes: f64, concurrency: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Only {} finished at concurrency {}, so the figures describe the fastest few.",
            requests(successes),
            whole(concurrency)
        ),
        remedy: "Measure for several times as long as one request takes.",
    }
}

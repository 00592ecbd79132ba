//! Is the concurrency low because the window includes the end of the step?

use super::concurrency_off::graded_concurrency;
use super::shared::*;
use crate::model::format::number;

pub(super) const CHECK: Check = Check {
    code: "concurrency_off",
    title: "concurrency off",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (asked, achieved) = (held_concurrency(row)?, row.number(Field::MeasuredConcurrency)?);
    graded_concurrency(row, asked, achieved, Problem::Drained { asked, achieved })
        .filter(|_| is_whole_batch(row) && achieved < asked)
}

pub(super) fn explain(asked: f64, achieved: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Measured concurrency was {}, not {}, because the window includes the end of the \
             step, when only the last few requests were running.",
            number(achieved),
            whole(asked)
        ),
        remedy: "Give a warm-up, which holds the load to the end, or send more requests per stream.",
    }
}

//! Were many of the graded answers empty, looping or garbled?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "broken_answers", title: "broken answers", applies_to: &[RowKind::Measurement] };

/// A sound model does this to a few answers in a hundred at most.
const CAUTION_PERCENT: f64 = 5.0;
/// Even the smallest models stay well under this.
pub const INVALID_PERCENT: f64 = 30.0;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::Degenerate)?;
    graded(
        percent > CAUTION_PERCENT,
        percent >= INVALID_PERCENT,
        Problem::BrokenAnswers { percent },
    )
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{}% of the graded answers were empty, looping or garbled.",
            whole(percent)
        ),
        remedy: "Read them in the answers file beside the results, and check the server's \
                 quantization, kernels and chat template.",
    }
}

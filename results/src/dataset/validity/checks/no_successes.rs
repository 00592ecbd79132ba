//! Did no request succeed at all?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "no_successes", title: "no successes", applies_to: &[RowKind::NoSuccesses] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    invalid(Problem::NoSuccesses { errors: row.number(Field::Errors) })
}

pub(super) fn explain(errors: Option<f64>) -> Explanation {
    if let Some(errors) = errors.filter(|&errors| errors > 0.0) {
        return Explanation {
            reason: format!("No request succeeded; {} failed.", whole(errors)),
            remedy: "Fix the cause of the failures, then measure again.",
        };
    }
    Explanation {
        reason: "No request finished.".to_owned(),
        remedy: "Measure for several times as long as one request takes.",
    }
}

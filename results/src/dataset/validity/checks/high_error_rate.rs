//! Did so many requests fail that the latencies mislead?

use super::shared::*;
use crate::model::format::fixed;
pub use crate::model::limit::INVALID_ERROR_PERCENT;

pub(super) const CHECK: Check = Check {
    code: "high_error_rate",
    title: "high error rate",
    applies_to: &[RowKind::Measurement, RowKind::PartOfLoad],
};

/// Past this error rate, the requests that failed would have set p99.
pub const CAUTION_ERROR_PERCENT: f64 = 1.0;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::ErrorRate)?;
    let problem = Problem::HighErrorRate { percent };
    graded(percent > CAUTION_ERROR_PERCENT, percent > INVALID_ERROR_PERCENT, problem)
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{}% of requests failed, and the latencies cover only the rest.",
            fixed(percent, 1)
        ),
        remedy: "Fix the cause of the failures or lower the load.",
    }
}

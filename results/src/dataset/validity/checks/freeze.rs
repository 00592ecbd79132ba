//! Did the server stop for a while during the step?

use super::shared::*;
use crate::model::format::fixed;

pub(super) const CHECK: Check =
    Check { code: "freeze", title: "server froze", applies_to: &[RowKind::Measurement] };

/// A shorter freeze moves throughput by less than runs differ anyway.
const CAUTION_FROZEN_SHARE: f64 = 0.02;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (seconds, window_s) = (row.number(Field::Frozen)?, row.number(Field::Duration)?);
    caution_if(seconds > CAUTION_FROZEN_SHARE * window_s, Problem::Freeze { seconds, window_s })
}

pub(super) fn explain(seconds: f64, window_s: f64) -> Explanation {
    Explanation {
        reason: format!(
            "The server froze for {} s of the {} s measured, so the figures are not those of a \
             steady state.",
            fixed(seconds, 1),
            whole(window_s)
        ),
        remedy: "Look in the server's log for a pause, such as a compilation, then measure again.",
    }
}

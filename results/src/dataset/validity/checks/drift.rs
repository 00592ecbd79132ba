//! Did the server's speed change during the step?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "drift", title: "speed drifted", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::Drift)?;
    caution_if(percent != 0.0, Problem::Drift { percent })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "The time per token drifted {} by {}% during the step, so the figures depend on \
             when it was stopped.",
            if percent > 0.0 { "up" } else { "down" },
            whole(percent.abs())
        ),
        remedy: "Warm up until the server settles, or look for throttling, a leak or other traffic.",
    }
}

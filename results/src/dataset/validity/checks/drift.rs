//! Did the server's speed change during the step?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "drift", title: "speed drifted", applies_to: &[RowKind::Measurement] };

pub(super) fn find(subject: Subject) -> Option<Finding> {
    let percent = subject.row.number(Field::Drift)?;
    // A freeze is also a slow spell, and its own finding has the better remedy.
    let is_explained = percent > 0.0 && super::freeze::find(subject).is_some();
    caution_if(percent != 0.0 && !is_explained, Problem::Drift { percent })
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

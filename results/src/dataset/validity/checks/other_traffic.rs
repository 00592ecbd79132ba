//! Did the server have other clients during the step?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "other_traffic", title: "other traffic", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::OtherTraffic)?;
    caution_if(percent > CAUTION_TOKEN_PERCENT, Problem::OtherTraffic { percent })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "At least {}% of the server's tokens were not ours, so the figures read worse \
             than it is.",
            whole(percent)
        ),
        remedy: "Stop the server's other clients, then measure again.",
    }
}

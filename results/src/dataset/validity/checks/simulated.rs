//! Did the simulator stand in for a real server?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "simulated", title: "simulated", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    caution_if(row.is_set(Field::Simulated), Problem::Simulated)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The simulator produced these figures, not an accelerator.".to_owned(),
        remedy: "Measure a real deployment before deciding anything.",
    }
}

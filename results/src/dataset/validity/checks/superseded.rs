//! Have an edited campaign's newer rows taken this one's place?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "superseded", title: "superseded", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    invalid_if(row.is_set(Field::Superseded), Problem::Superseded)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "Its campaign was edited and run again under the same label.".to_owned(),
        remedy: "To use it, put its deployment back in the campaign, and give the new one \
                 another label.",
    }
}

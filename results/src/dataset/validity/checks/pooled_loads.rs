//! Is the row a summary over several loads?

use super::shared::*;
use crate::model::schema::METHOD_POOLED;

pub(super) const CHECK: Check =
    Check { code: "pooled_loads", title: "loads pooled", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    invalid_if(row.text(Field::Method) == Some(METHOD_POOLED), Problem::Pooled)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The row pools several loads, so it describes none of them.".to_owned(),
        remedy: "Import each stage's own report instead.",
    }
}

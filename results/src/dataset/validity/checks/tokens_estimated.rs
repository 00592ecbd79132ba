//! Were tokens counted by their chunks, for want of a count from the server?

use super::shared::*;
use crate::measure::TOKENS_FROM_CHUNKS;

pub(super) const CHECK: Check =
    Check { code: "tokens_estimated", title: "tokens estimated", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    caution_if(row.text(Field::TokenSource) == Some(TOKENS_FROM_CHUNKS), Problem::TokensEstimated)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The server reported no usage, so each chunk was counted as one token.".to_owned(),
        remedy: "Use a server that honours stream_options.include_usage.",
    }
}

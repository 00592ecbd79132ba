//! Were tokens counted by their chunks, for want of a count from the server?

use super::shared::*;
use crate::measure::{TOKENS_AS_ASKED, TOKENS_FROM_CHUNKS};

pub(super) const CHECK: Check =
    Check { code: "tokens_estimated", title: "tokens estimated", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let source = row.text(Field::TokenSource)?;
    caution_if([TOKENS_FROM_CHUNKS, TOKENS_AS_ASKED].contains(&source), Problem::TokensEstimated)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason:
            "The server reported no usage, so each chunk was counted as one token, and each input \
                 at the length asked for."
                .to_owned(),
        remedy: "Use a server that reports usage. For streams, it must honour stream_options.include_usage.",
    }
}

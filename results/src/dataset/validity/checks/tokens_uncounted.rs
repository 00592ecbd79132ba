//! Did the server count fewer tokens than the client received?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "tokens_uncounted",
    title: "tokens uncounted",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::Uncounted)?;
    caution_if(percent > CAUTION_TOKEN_PERCENT, Problem::TokensUncounted { percent })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "The server's counter lacks {}% of the tokens that we received.",
            whole(percent)
        ),
        remedy: "If there are several replicas, give each a --metrics-url.",
    }
}

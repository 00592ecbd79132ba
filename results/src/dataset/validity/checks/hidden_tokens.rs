//! Does TTFT include the time of tokens that were never streamed?

use super::shared::*;
use crate::measure::MOST_TOKENS_IN_A_CHUNK;

pub(super) const CHECK: Check =
    Check { code: "hidden_tokens", title: "hidden tokens", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let in_first_chunk = row.number(Field::FirstChunkTokensMean)?;
    let problem = Problem::HiddenTokens { tokens: in_first_chunk - 1.0 };
    caution_if(in_first_chunk > MOST_TOKENS_IN_A_CHUNK.into(), problem)
}

pub(super) fn explain(tokens: f64) -> Explanation {
    Explanation {
        reason: format!(
            "TTFT includes the time of about {} hidden tokens, such as reasoning, which the \
             server generated before it streamed any.",
            whole(tokens)
        ),
        remedy: "Have the server stream every token, or compare by throughput and TPOT, which are \
                 not affected.",
    }
}

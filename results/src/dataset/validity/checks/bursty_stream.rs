//! Did tokens arrive in bursts, as they do through a proxy that buffers?
//!
//! ITL spreads the time after the first arrival over all tokens but the first chunk's, so it reads
//! low by the share of the output that arrived with them unseen.

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "bursty_stream", title: "tokens in bursts", applies_to: &[RowKind::Measurement] };

const CAUTION_BURST_SHARE: f64 = 0.05;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let tokens = row.number(Field::TokensPerArrival)?;
    let share = (tokens - row.number(Field::FirstChunkTokensMean).unwrap_or(1.0))
        / row.number(Field::OutputTokensMean)?;
    caution_if(tokens > 2.0 && share > CAUTION_BURST_SHARE, Problem::Bursty { tokens })
}

pub(super) fn explain(tokens: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Tokens arrived about {} at a time, which makes TTFT read too high and ITL too low.",
            whole(tokens)
        ),
        remedy: "Turn off buffering in any proxy, or ask for longer outputs. TPOT is not affected.",
    }
}

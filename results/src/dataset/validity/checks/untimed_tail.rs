//! Did streams stay open long after the last token that was timed?
//!
//! This finds a server that reports no usage, and rows stored when tokens without text had no time.

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "untimed_tail", title: "untimed tail", applies_to: &[RowKind::Measurement] };

/// A proxy or a busy server may take this long to end a stream.
const HARMLESS_TAIL_S: f64 = 0.1;
const CAUTION_TAIL_SHARE: f64 = 0.2;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let latency_s = row.number(Field::LatencyMean).filter(|_| is_from_our_client(row))?;
    let last_token_s = row.number(Field::TpotMean)? * row.number(Field::OutputTokensMean)? / 1e3;
    let tail_s = latency_s - last_token_s;
    let is_long = tail_s > HARMLESS_TAIL_S.max(CAUTION_TAIL_SHARE * latency_s);
    caution_if(is_long, Problem::UntimedTail { percent: 100.0 * tail_s / latency_s })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Streams stayed open for {}% of their time after the last token that was timed. If \
             the server was generating tokens without text, ITL reads too low.",
            whole(percent)
        ),
        remedy: "Measure again on a server that reports usage, or go by request latency.",
    }
}

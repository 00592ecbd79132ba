//! Does the throughput disagree with the row's own streams and latencies?
//!
//! On about 1,000 published rows, it was at most 1.04 times what the streams deliver at their ITL,
//! and at least 0.14 times that. With the wait for the first token counted, it was at least 0.74.

use super::shared::*;
use super::{concurrency_off, impossible_value};
use crate::model::format::quantity;

pub(super) const CHECK: Check =
    Check { code: "throughput_off", title: "throughput off", applies_to: &[RowKind::Measurement] };

const MOST_SHARE: f64 = 2.0;
const LEAST_SHARE: f64 = 0.25;
/// Without a TTFT, the streams may have spent most of their time waiting.
const LEAST_SHARE_WITHOUT_TTFT: f64 = 0.05;

pub(super) fn find(subject @ Subject { row, .. }: Subject) -> Option<Finding> {
    // Our client takes both from the same tokens, and its other checks name the cause.
    let asked = held_concurrency(row).filter(|_| !is_from_our_client(row))?;
    let streams = row.number(Field::MeasuredConcurrency).unwrap_or(asked);
    let either = |first, second| row.number(first).or(row.number(second));
    let output = row.number(Field::OutputThroughput)?;
    let itl_ms = either(Field::ItlMean, Field::ItlMedian).filter(|&ms| ms > 0.0)?;
    let wait_per_token_ms = either(Field::TtftMean, Field::TtftMedian)
        .zip(either(Field::OutputTokensMean, Field::Osl))
        .map(|(ttft_ms, tokens)| ttft_ms / tokens);
    let most = streams * 1000.0 / itl_ms;
    let expected = streams * 1000.0 / (itl_ms + wait_per_token_ms.unwrap_or(0.0));
    let least_share = wait_per_token_ms.map_or(LEAST_SHARE_WITHOUT_TTFT, |_| LEAST_SHARE);
    let is_off = output > most * MOST_SHARE || output < expected * least_share;
    caution_if(is_off, Problem::ThroughputOff { output, expected }).filter(|_| {
        impossible_value::find(subject).or_else(|| concurrency_off::find(subject)).is_none()
    })
}

pub(super) fn explain(output: f64, expected: f64) -> Explanation {
    let [output, expected] = [output, expected].map(|it| quantity(Field::OutputThroughput, it));
    Explanation {
        reason: format!(
            "Output throughput is {output}, but that many streams at these latencies give about {expected}."
        ),
        remedy: "Check the units, and that it counts only output tokens, of all streams together.",
    }
}

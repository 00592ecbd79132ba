//! Was the warm-up too short for the load to become steady?
//!
//! Streams that start within less than one request's time stay bunched, so a window can hold more
//! than its share of their prompts, or less.

use super::rate_not_served::overload;
use super::shared::*;
use crate::model::format::fixed;

pub(super) const CHECK: Check =
    Check { code: "short_warmup", title: "short warm-up", applies_to: &[RowKind::Measurement] };

/// In a window of more requests' lengths than this, the part of one that it began with hardly counts.
const LATENCIES_THAT_HIDE_A_RAMP: f64 = 10.0;
/// With one request at a time there is no load to build up.
const MOST_IN_FLIGHT_WITHOUT_RAMP: f64 = 1.5;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (warmup_s, latency_s) = (row.number(Field::Warmup)?, row.number(Field::LatencyMedian)?);
    let is_exempt = !is_from_our_client(row)
        || row.is_set(Field::WarmedUntilSteady)
        || is_whole_batch(row)
        || row.number(Field::MeasuredConcurrency)? < MOST_IN_FLIGHT_WITHOUT_RAMP
        || row.number(Field::Duration)? > LATENCIES_THAT_HIDE_A_RAMP * latency_s;
    // A queue that grows without end makes requests longer than any warm-up.
    let is_short = !is_exempt && warmup_s < latency_s && overload(row).is_none();
    caution_if(is_short, Problem::ShortWarmup { warmup_s, latency_s })
}

pub(super) fn explain(warmup_s: f64, latency_s: f64) -> Explanation {
    Explanation {
        reason: format!(
            "The warm-up of {} s was shorter than a request of {} s, so the load was not yet \
             steady and throughput may be several percent off.",
            fixed(warmup_s, 1),
            fixed(latency_s, 1)
        ),
        remedy: "Leave out --warmup, which then lasts until the load is steady, or make it two \
                 requests long.",
    }
}

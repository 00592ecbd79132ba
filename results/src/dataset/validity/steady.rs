//! Was the server in a steady state while the step was measured?

use super::{Finding, Problem, graded};
use crate::model::schema::Field;
use crate::model::table::Row;

/// A shorter freeze moves throughput by less than runs differ anyway.
const CAUTION_FROZEN_SHARE: f64 = 0.02;
/// In a window of more requests' lengths than this, the part of one that it began with hardly counts.
const LATENCIES_THAT_HIDE_A_RAMP: f64 = 10.0;
/// With one request at a time there is no load to build up.
const MOST_IN_FLIGHT_WITHOUT_RAMP: f64 = 1.5;

pub(super) fn freeze(row: Row) -> Option<Finding> {
    let (seconds, window_s) = (row.number(Field::Frozen)?, row.number(Field::Duration)?);
    graded(seconds > CAUTION_FROZEN_SHARE * window_s, false, Problem::Freeze { seconds, window_s })
}

pub(super) fn drift(row: Row) -> Option<Finding> {
    let percent = row.number(Field::Drift)?;
    graded(percent != 0.0, false, Problem::Drift { percent })
}

/// Streams that start within less than one request's time stay bunched, so a window can hold more
/// than its share of their prompts, or less.
pub(super) fn short_warmup(row: Row) -> Option<Finding> {
    let (warmup_s, latency_s) = (row.number(Field::Warmup)?, row.number(Field::LatencyMedian)?);
    let is_exempt = !super::is_from_our_client(row)
        || row.is_set(Field::WarmedUntilSteady)
        || is_whole_batch(row)
        || row.number(Field::MeasuredConcurrency)? < MOST_IN_FLIGHT_WITHOUT_RAMP
        || row.number(Field::Duration)? > LATENCIES_THAT_HIDE_A_RAMP * latency_s;
    graded(!is_exempt && warmup_s < latency_s, false, Problem::ShortWarmup { warmup_s, latency_s })
}

/// Whether the window holds every request from its start to its end, as it does with a fixed number
/// of requests and no warm-up.
pub(super) fn is_whole_batch(row: Row) -> bool {
    [Field::Warmup, Field::Incomplete].iter().all(|&field| row.number(field) == Some(0.0))
}

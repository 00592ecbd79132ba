//! Was the load generator, not the server, the bottleneck?

use super::{Finding, Problem, graded};
use crate::model::schema::Field;
use crate::model::table::Row;

/// An idle virtual machine wakes a few milliseconds late now and then.
const HARMLESS_LAG_MS: f64 = 10.0;
/// Shares of the median TTFT, the figure that a late client spoils first.
const CAUTION_TAIL_SHARE: f64 = 0.1;
const INVALID_MEAN_SHARE: f64 = 0.25;
/// Above this, work that arrives together has to queue.
const CAUTION_CPU_PERCENT: f64 = 90.0;

pub(super) fn bottleneck(row: Row) -> Option<Finding> {
    let (mean, tail) = (row.number(Field::ClientLagMean)?, row.number(Field::ClientLagP99)?);
    let (ttft, cpu_percent) = (row.number(Field::TtftMedian)?, row.number(Field::ClientCpu));
    graded(
        tail > HARMLESS_LAG_MS.max(ttft * CAUTION_TAIL_SHARE)
            || cpu_percent.is_some_and(|percent| percent > CAUTION_CPU_PERCENT),
        mean > HARMLESS_LAG_MS.max(ttft * INVALID_MEAN_SHARE),
        Problem::ClientBound { lag_ms: tail, cpu_percent },
    )
}

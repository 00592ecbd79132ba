//! Was the load generator, not the server, the bottleneck?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "client_bound",
    title: "client too busy",
    applies_to: &[RowKind::Measurement, RowKind::PartOfLoad],
};

/// An idle virtual machine wakes a few milliseconds late now and then.
const HARMLESS_LAG_MS: f64 = 10.0;
/// Shares of the median TTFT, the figure that a late client spoils first.
const CAUTION_TAIL_SHARE: f64 = 0.1;
const INVALID_MEAN_SHARE: f64 = 0.25;
/// Above this, work that arrives together has to queue.
const CAUTION_CPU_PERCENT: f64 = 90.0;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let (mean, tail) = (row.number(Field::ClientLagMean)?, row.number(Field::ClientLagP99)?);
    let ttft = wait_ms(row, Field::TtftMedian, Field::LatencyMedian)?;
    let cpu_percent = row.number(Field::ClientCpu);
    graded(
        tail > HARMLESS_LAG_MS.max(ttft * CAUTION_TAIL_SHARE)
            || cpu_percent.is_some_and(|percent| percent > CAUTION_CPU_PERCENT),
        mean > HARMLESS_LAG_MS.max(ttft * INVALID_MEAN_SHARE),
        Problem::ClientBound { lag_ms: tail, cpu_percent },
    )
}

pub(super) fn explain(lag_ms: f64, cpu_percent: Option<f64>) -> Explanation {
    Explanation {
        reason: format!(
            "The load generator ran up to {} ms late{}, so the figures partly measure it.",
            whole(lag_ms),
            cpu_percent.map(|cpu| format!(" at {}% CPU", whole(cpu))).unwrap_or_default()
        ),
        remedy: "Give the load generator more cores, or a machine that it doesn't share.",
    }
}

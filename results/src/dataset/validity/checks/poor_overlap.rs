//! Did the shards of a merged row measure at different times?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "poor_overlap", title: "poor overlap", applies_to: &[RowKind::Measurement] };

const CAUTION_PERCENT: f64 = 90.0;
const INVALID_PERCENT: f64 = 50.0;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let percent = row.number(Field::ShardOverlap)?;
    graded(percent < CAUTION_PERCENT, percent < INVALID_PERCENT, Problem::PoorOverlap { percent })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "All shards were measuring for only {}% of the time.",
            whole(percent.floor())
        ),
        remedy: "Give every shard the same --start-at, with time to start, and use --duration.",
    }
}

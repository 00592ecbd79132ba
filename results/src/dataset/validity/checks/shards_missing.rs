//! Was the row merged from fewer shards than its load had?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "shards_missing", title: "shards missing", applies_to: &[RowKind::PartOfLoad] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let count = row.number(Field::Shards).filter(|&count| count > 1.0)?;
    let merged = row.number(Field::ShardsMerged).filter(|_| row.number(Field::Shard).is_none())?;
    invalid_if(merged < count, Problem::ShardsMissing { merged, count })
}

pub(super) fn explain(merged: f64, count: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Only {merged} of {count} shards were merged, so the figures cover only a part of \
             the load."
        ),
        remedy: "Merge every shard's file, or measure again.",
    }
}

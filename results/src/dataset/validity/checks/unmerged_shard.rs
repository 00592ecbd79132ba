//! Is the row only one shard of a load that several machines made?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "unmerged_shard", title: "unmerged shard", applies_to: &[RowKind::PartOfLoad] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let count = row.number(Field::Shards).filter(|&count| count > 1.0)?;
    invalid(Problem::Shard { index: row.number(Field::Shard)?, count })
}

pub(super) fn explain(index: f64, count: f64) -> Explanation {
    Explanation {
        reason: format!(
            "This is shard {index}/{count}, so its figures cover only a part of the load."
        ),
        remedy: "Combine the shards with servescope merge.",
    }
}

//! Does a row hold the whole of a load that several machines made?

use super::{Finding, Problem, graded, invalid};
use crate::model::schema::Field;
use crate::model::table::Row;

const CAUTION_OVERLAP_PERCENT: f64 = 90.0;
const INVALID_OVERLAP_PERCENT: f64 = 50.0;

pub(super) fn partial(row: Row) -> Option<Finding> {
    let count = row.number(Field::Shards).filter(|&count| count > 1.0)?;
    match row.number(Field::Shard) {
        Some(index) => invalid(Problem::Shard { index, count }),
        None => {
            let merged = row.number(Field::ShardsMerged)?;
            graded(false, merged < count, Problem::ShardsMissing { merged, count })
        }
    }
}

pub(super) fn overlap(row: Row) -> Option<Finding> {
    let percent = row.number(Field::ShardOverlap)?;
    graded(
        percent < CAUTION_OVERLAP_PERCENT,
        percent < INVALID_OVERLAP_PERCENT,
        Problem::PoorOverlap { percent },
    )
}

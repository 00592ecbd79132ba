//! Do the server's counters and the GPU driver agree with the row?

use super::{Finding, Problem, graded};
use crate::model::schema::Field;
use crate::model::table::Row;

/// A smaller share moves throughput by less than runs differ anyway.
const CAUTION_PERCENT: f64 = 2.0;

pub(super) fn other_traffic(row: Row) -> Option<Finding> {
    let percent = row.number(Field::OtherTraffic)?;
    graded(percent > CAUTION_PERCENT, false, Problem::OtherTraffic { percent })
}

pub(super) fn uncounted(row: Row) -> Option<Finding> {
    let percent = row.number(Field::Uncounted)?;
    graded(percent > CAUTION_PERCENT, false, Problem::TokensUncounted { percent })
}

pub(super) fn gpu_count(row: Row) -> Option<Finding> {
    let (observed, count) = (row.number(Field::GpusObserved)?, row.number(Field::GpuCount)?);
    graded(observed != count, false, Problem::GpuCountDiffers { observed, count })
}

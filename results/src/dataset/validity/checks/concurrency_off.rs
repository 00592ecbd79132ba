//! Did the client fail to hold its concurrency?

use super::drained;
use super::shared::*;
use crate::model::format::number;
use crate::model::table::Row;

pub(super) const CHECK: Check = Check {
    code: "concurrency_off",
    title: "concurrency off",
    applies_to: &[RowKind::Measurement],
};

/// Tools that leave unfinished requests out of the measure reach about 0.75 in sound runs.
const CAUTION_FACTOR: f64 = 1.0 / 0.7;
/// Where unfinished requests are counted, a sound run holds its concurrency throughout.
const CAUTION_COUNTED_FACTOR: f64 = 1.0 / 0.9;
const INVALID_FACTOR: f64 = 4.0;

pub(super) fn find(subject @ Subject { row, .. }: Subject) -> Option<Finding> {
    let (asked, achieved) = (held_concurrency(row)?, row.number(Field::MeasuredConcurrency)?);
    let problem = Problem::ConcurrencyOff { asked, achieved };
    graded_concurrency(row, asked, achieved, problem).filter(|_| drained::find(subject).is_none())
}

pub(super) fn explain(asked: f64, achieved: f64) -> Explanation {
    Explanation {
        reason: format!("Measured concurrency was {}, not {}.", number(achieved), whole(asked)),
        remedy: "Warm up, measure for longer, and check that the client can hold that many streams.",
    }
}

/// Grades the measured concurrency against the one asked for.
pub(super) fn graded_concurrency(
    row: Row,
    asked: f64,
    achieved: f64,
    problem: Problem,
) -> Option<Finding> {
    let off_by = factor(asked, achieved);
    let tolerated = if is_from_our_client(row) { CAUTION_COUNTED_FACTOR } else { CAUTION_FACTOR };
    graded(off_by > tolerated, off_by > INVALID_FACTOR, problem)
}

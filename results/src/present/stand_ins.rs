//! Other tools record other statistics, so a table shows the nearest that its rows have.

use crate::model::schema::Field::{self, *};

const STAND_INS: [(Field, &[Field]); 7] = [
    (Concurrency, &[RequestRate]),
    (TtftMedian, &[TtftMean]),
    (TtftP95, &[TtftP99]),
    (ItlMedian, &[ItlMean, TpotMedian, TpotMean]),
    (ItlP95, &[ItlP99]),
    (LatencyMedian, &[LatencyMean]),
    (LatencyP95, &[LatencyP99]),
];

/// Returns the column to show in place of `usual`, which is `usual` itself if that is filled.
pub fn stand_in(usual: Field, is_filled: impl Fn(Field) -> bool) -> Field {
    let others = STAND_INS.iter().filter(|(field, _)| *field == usual).flat_map(|(_, it)| *it);
    [usual].iter().chain(others).copied().find(|&field| is_filled(field)).unwrap_or(usual)
}

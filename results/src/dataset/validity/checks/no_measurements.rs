//! Does the row lack every figure that an answer could use?

use super::shared::*;
use crate::model::schema::Family;

pub(super) const CHECK: Check = Check {
    code: "no_measurements",
    title: "no measurements",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let rates = [Field::OutputThroughput, Field::TotalThroughput, Field::MeasuredRps];
    let mut figures =
        rates.into_iter().chain(Family::LATENCIES.iter().flat_map(|family| family.fields()));
    let is_blank = figures.all(|field| row.number(field).is_none());
    invalid_if(is_blank && row.number(Field::EvalScore).is_none(), Problem::NoMeasurements)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The row holds no throughput and no latency.".to_owned(),
        remedy: "Measure it again, or remove it.",
    }
}

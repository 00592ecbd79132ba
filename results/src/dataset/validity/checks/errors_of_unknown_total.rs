//! Did requests fail in a row that has no error rate?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "errors_of_unknown_total",
    title: "failed requests",
    applies_to: &[RowKind::Measurement, RowKind::PartOfLoad],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let errors = row.number(Field::Errors).filter(|_| row.number(Field::ErrorRate).is_none())?;
    caution_if(errors > 0.0, Problem::ErrorsOfUnknownTotal { errors })
}

pub(super) fn explain(errors: f64) -> Explanation {
    Explanation {
        reason: format!("{} failed, out of an unknown number.", requests(errors)),
        remedy: "Add successful_requests to the row.",
    }
}

//! Is the row only an evaluation's score, which belongs to no measured deployment?

use super::shared::*;
use crate::formats::import::evaluations::is_score_alone;

pub(super) const CHECK: Check = Check {
    code: "unattached_score",
    title: "score without runs",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    invalid_if(is_score_alone(row), Problem::UnattachedScore)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason: "The row is an evaluation's score, and does not name one measured deployment."
            .to_owned(),
        remedy: "Read it together with that deployment's runs. Import it with their --set version=… \
                 and --set model=…, and with any precision or checkpoint that tells them from others.",
    }
}

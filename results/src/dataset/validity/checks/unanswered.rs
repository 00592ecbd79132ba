//! Does the quality score leave out many questions, because their requests failed?

use super::shared::*;
use crate::model::quality::earns_a_score;

pub(super) const CHECK: Check = Check {
    code: "unanswered_questions",
    title: "unanswered questions",
    applies_to: &[RowKind::Measurement],
};

/// Fewer could move a score by less than chance does.
pub const CAUTION_SHARE: f64 = 0.05;

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let unanswered = row.number(Field::Unanswered)?;
    let asked = unanswered + row.number(Field::QualityQuestions)?;
    caution_if(unanswered > CAUTION_SHARE * asked, Problem::Unanswered { unanswered, asked })
}

pub(super) fn explain(unanswered: f64, asked: f64) -> Explanation {
    let effect = match earns_a_score(asked - unanswered, asked) {
        true => "and the quality score leaves them out",
        false => "so there is no quality score",
    };
    Explanation {
        reason: format!(
            "{} of {} graded questions got no answer, {effect}.",
            whole(unanswered),
            whole(asked)
        ),
        remedy: "The answers file beside the results has each error. If it is about tools, start \
                 the server with a tool parser.",
    }
}

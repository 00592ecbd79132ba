//! Were the outputs much longer or shorter than the workload says?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "output_length_off",
    title: "output length off",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let asked = asked_of_sample(row, Field::AskedOutputMean).or(row.number(Field::Osl))?;
    let achieved = row.number(Field::OutputTokensMean)?;
    graded_length(asked, achieved, 1.0, Problem::OutputLengthOff { asked, achieved })
}

pub(super) fn explain(asked: f64, achieved: f64) -> Explanation {
    Explanation {
        reason: format!("Outputs averaged {} tokens, not {}.", whole(achieved), whole(asked)),
        remedy: "Use a server that honours ignore_eos, leave room in the context, and measure for \
                 long enough that long requests finish.",
    }
}

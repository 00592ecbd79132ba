//! Were the prompts much longer or shorter than the workload says?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "prompt_length_off",
    title: "prompt length off",
    applies_to: &[RowKind::Measurement],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    // Later turns carry the conversation so far, so their prompts are longer by design.
    if has_later_turns(row) {
        return None;
    }
    let inputs = row.number(Field::Batch);
    let achieved = row.number(Field::PromptTokensMean)? / inputs.unwrap_or(1.0);
    let of_each_input = || Some(row.number(Field::AskedPromptMean)? / inputs?);
    let asked = of_each_input().or(asked_of_sample(row, Field::AskedPromptMean)).or_else(|| {
        let isl = row.number(Field::Isl)?;
        // Tools differ on whether `isl` includes the shared prefix.
        Some(achieved.max(isl).min(isl + row.number(Field::PrefixTokens).unwrap_or(0.0)))
    })?;
    graded_length(
        asked,
        achieved,
        PROMPT_SLACK_TOKENS,
        Problem::PromptLengthOff { asked, achieved },
    )
}

pub(super) fn explain(asked: f64, achieved: f64) -> Explanation {
    Explanation {
        reason: format!("Prompts averaged {} tokens, not {}.", whole(achieved), whole(asked)),
        remedy: "Check that the server does not cut prompts, and what its chat template adds.",
    }
}

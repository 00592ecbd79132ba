//! Did the server's chat parser fail because the model was made to go on past the end of its turn?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "past_the_turn", title: "failed past the turn", applies_to: RowKind::ALL };

/// The words of gpt-oss's parser, Harmony, which the row quotes from the server's error.
const HARMONY_ERRORS: [&str; 2] = ["while expecting start token", "HarmonyError"];

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let errors = row.text(Field::ErrorSummary)?;
    caution_if(HARMONY_ERRORS.iter().any(|words| errors.contains(words)), Problem::PastTheTurn)
}

pub(super) fn explain() -> Explanation {
    Explanation {
        reason:
            "The server's chat parser failed requests that ignore_eos took past the end of the \
                 model's turn."
                .to_owned(),
        remedy: "Pass --endpoint completions, which bypasses that parser.",
    }
}

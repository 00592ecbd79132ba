//! Is the workload longer than the server's context?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "beyond_context", title: "beyond the context", applies_to: RowKind::ALL };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    let context = row.number(Field::MaxSeqLen)?;
    let tokens = row.number(Field::Isl)? + row.number(Field::Osl)?;
    // If longer requests were in fact served, the recorded context is what is wrong.
    let served =
        || Some(row.number(Field::PromptTokensMean)? + row.number(Field::OutputTokensMean)?);
    let is_beyond = tokens > context;
    let was_cut = is_beyond && served().is_none_or(|served| served <= context + 1.0);
    graded(is_beyond, was_cut, Problem::BeyondContext { tokens, context })
}

pub(super) fn explain(tokens: f64, context: f64) -> Explanation {
    Explanation {
        reason: format!(
            "Prompt plus output is {} tokens, and the context holds {}.",
            whole(tokens),
            whole(context)
        ),
        remedy: "Raise the server's context or shorten the workload.",
    }
}

//! Had the server seen the prompts before, beyond a shared prefix and a chat template?

use super::shared::*;

pub(super) const CHECK: Check =
    Check { code: "cache_hits", title: "cache hits", applies_to: &[RowKind::Measurement] };

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    // Conversations, data sets and traces repeat their own beginnings by design.
    let may_repeat = has_later_turns(row) || row.has_prompts_from_file();
    let cached = row.number(Field::CachedTokensMean).filter(|_| !may_repeat)?;
    let prefixes = row.number(Field::Batch).unwrap_or(1.0);
    let unintended = cached - prefixes * row.number(Field::PrefixTokens).unwrap_or(0.0);
    let prompt = row.number(Field::PromptTokensMean)?;
    let is_many = unintended > PROMPT_SLACK_TOKENS.max(prompt * CAUTION_LENGTH_DEVIATION);
    caution_if(is_many, Problem::CacheHits { percent: 100.0 * cached / prompt })
}

pub(super) fn explain(percent: f64) -> Explanation {
    Explanation {
        reason: format!(
            "{}% of the prompt came from a cache, so TTFT reads too low.",
            whole(percent)
        ),
        remedy: "Send fresh prompts, or turn off prefix caching.",
    }
}

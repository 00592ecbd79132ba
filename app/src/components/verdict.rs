//! A verdict as a badge. Its sign and word carry the meaning; the colour only repeats it.

use leptos::prelude::*;
use servescope_results::analysis::compare::Verdict;
use servescope_views::palette::tone;

#[component]
pub fn VerdictBadge(verdict: Verdict) -> AnyView {
    let sign = match verdict {
        Verdict::Regression => "▼ ",
        Verdict::Improvement => "▲ ",
        Verdict::Mixed => "◆ ",
        Verdict::NoChange => "= ",
        Verdict::Inconclusive => "? ",
    };
    view! {
        <span class=format!("badge verdict {}", tone(verdict))>
            <span aria-hidden="true">{sign}</span>
            {verdict.label()}
        </span>
    }
    .into_any()
}

/// Stands beside a verdict that a caution on one of its runs can bend.
#[component]
pub fn CautionBadge() -> AnyView {
    view! { <span class="badge warn">"caution"</span> }.into_any()
}

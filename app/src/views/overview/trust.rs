//! How far the data can be trusted.

use leptos::prelude::*;
use servescope_results::analysis::trust::Trust;
use servescope_results::model::format::{count, counted};
use servescope_views::state::ViewKey;

use crate::session::Session;

/// How many runs can be used, and what is doubtful about them.
#[component]
pub fn TrustSummary<'a>(trust: &'a Trust) -> AnyView {
    let total = trust.usable() + trust.invalid;
    let doubts = [
        ("Left out of every answer, as failed or unusable", trust.invalid, "keyed bad"),
        (
            "Of those, with a deployment that did not start or broke down",
            trust.failed_deployments,
            "",
        ),
        ("Used with a caution, such as few samples", trust.with_caution, "keyed warn"),
        ("From the simulator, not from hardware", trust.simulated, ""),
        ("Without request counts, so failures would go unseen", trust.uncounted, ""),
        ("With a GPU count that is inferred, not stated", trust.inferred_gpus, ""),
    ];
    let lines = doubts.into_iter().filter(|&(_, runs, _)| runs > 0).map(|(doubt, runs, class)| {
        view! { <p class=class>{format!("{doubt}: {}.", counted(runs, "run"))}</p> }
    });
    let shares = [("good", trust.sound), ("warn", trust.with_caution), ("bad", trust.invalid)]
        .map(|(class, runs)| view! { <span class=class style=format!("flex:{runs}")></span> });
    let usable = format!("{} of {} can be used.", count(trust.usable()), counted(total, "run"));
    let details = Session::current().href(|state| state.view = ViewKey::Data);
    view! {
        <div class="stack tight">
            <p class="answer">{usable}</p>
            <div class="meter" aria-hidden="true">{shares}</div>
            {lines.collect_view()}
            <p><a href=details>"See the sources and the runs left out"</a></p>
        </div>
    }
    .into_any()
}

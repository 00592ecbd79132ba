//! What changed in each backend's newest version.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::model::format;
use servescope_views::jobs::background::{Outcome, Release};

use crate::components::{Caution, Remark, VerdictBadge};
use crate::session::Session;
use crate::views::compare::CompareInstead;

#[component]
pub fn NewestVersions<'a>(releases: &'a [Release], first_measured: &'a [String]) -> AnyView {
    if releases.is_empty() && first_measured.is_empty() {
        return view! { <CompareInstead reason="These results name no versions." /> }.into_any();
    }
    let entries = releases.iter().map(|release| view! { <ReleaseEntry release /> });
    let first_measured = (!first_measured.is_empty()).then(|| {
        let names = format::list(first_measured);
        let text = format!("No earlier version was measured alike for {names}.");
        view! { <p class="muted">{text}</p> }
    });
    view! { <div class="entries">{entries.collect_view()}{first_measured}</div> }.into_any()
}

#[component]
fn ReleaseEntry<'a>(release: &'a Release) -> AnyView {
    let (request, backend) = (release.request.clone(), release.backend.clone());
    let href = Session::current().href(move |state| {
        state.open_comparison(&request);
        // Two backends may share a version label.
        state.narrow(Field::Backend, &backend);
    });
    let evidence = view! { <a href=href>"See the comparison"</a> }.into_any();
    let name = release.name.clone();
    if let [outcome] = &release.by_baseline[..] {
        return view! { <AgainstBaseline outcome name evidence /> }.into_any();
    }
    let parts = release.by_baseline.iter().map(|outcome| view! { <AgainstBaseline outcome /> });
    view! {
        <div class="stack tight">
            <h3>{name}</h3>
            <div class="stack snug baselines">{parts.collect_view()}</div>
            <div class="row baseline">
                <span class="muted small">"In all"</span>
                <VerdictBadge verdict=release.verdict />
                {evidence}
            </div>
        </div>
    }
    .into_any()
}

/// What changed against one baseline.
#[component]
fn AgainstBaseline<'a>(
    outcome: &'a Outcome,
    /// The release's name, where this is its only baseline.
    #[prop(optional)]
    name: Option<String>,
    /// A link to follow the words.
    #[prop(optional)]
    evidence: Option<AnyView>,
) -> AnyView {
    let against = format!("against {}", outcome.baseline);
    view! {
        <div class="stack tight">
            <div class="row baseline">
                {name.map(|name| view! { <h3>{name}</h3> })}
                <span class="muted small">{against}</span>
                <VerdictBadge verdict=outcome.verdict />
            </div>
            <p>{outcome.words.clone() + " "}{evidence}</p>
            {outcome.caution.clone().map(|text| view! { <Caution text /> })}
            {outcome.coverage.clone().map(|text| view! { <Remark text /> })}
        </div>
    }
    .into_any()
}

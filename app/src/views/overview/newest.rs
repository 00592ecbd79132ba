//! What changed in each backend's newest version.

use leptos::prelude::*;
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::Comparison;
use servescope_results::analysis::history::{NewestQuery, NewestRelease};
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use crate::components::{Caution, Remark, VerdictBadge};
use crate::session::Session;
use crate::views::compare::{self, CompareInstead};

#[component]
pub fn NewestVersions<'a>(dataset: &'a Dataset, rows: &'a [RowId]) -> AnyView {
    let releases = NewestQuery.answer(dataset, rows);
    if releases.is_empty() {
        return view! { <CompareInstead reason="These results name no versions." /> }.into_any();
    }
    let entries =
        releases.compared.iter().map(|release| view! { <ReleaseEntry dataset release /> });
    let first_measured = (!releases.first_measured.is_empty()).then(|| {
        let names = format::list(&releases.first_measured);
        let text = format!("No earlier version was measured alike for {names}.");
        view! { <p class="muted">{text}</p> }
    });
    view! { <div class="entries">{entries.collect_view()}{first_measured}</div> }.into_any()
}

#[component]
fn ReleaseEntry<'a>(dataset: &'a Dataset, release: &'a NewestRelease) -> AnyView {
    let (request, backend) = (release.changes.request(), release.backend.clone());
    let href = Session::current().href(move |state| {
        compare::open(state, &request);
        // Two backends may share a version label.
        state.filter = state.filter.clone().only(Field::Backend.key(), &backend);
    });
    let evidence = view! { <a href=href>"See the comparison"</a> }.into_any();
    let name = release.name.clone();
    let comparisons = release.changes.by_baseline();
    if let [comparison] = comparisons[..] {
        return view! { <AgainstBaseline dataset comparison name evidence /> }.into_any();
    }
    let parts =
        comparisons.into_iter().map(|comparison| view! { <AgainstBaseline dataset comparison /> });
    view! {
        <div class="stack tight">
            <h3>{name}</h3>
            <div class="stack snug baselines">{parts.collect_view()}</div>
            <div class="row baseline">
                <span class="muted small">"In all"</span>
                <VerdictBadge verdict=release.changes.verdict() />
                {evidence}
            </div>
        </div>
    }
    .into_any()
}

/// What changed against one baseline.
#[component]
fn AgainstBaseline<'a>(
    dataset: &'a Dataset,
    comparison: &'a Comparison,
    /// The release's name, where this is its only baseline.
    #[prop(optional)]
    name: Option<String>,
    /// A link to follow the words.
    #[prop(optional)]
    evidence: Option<AnyView>,
) -> AnyView {
    let against = format!("against {}", comparison.question.baseline);
    view! {
        <div class="stack tight">
            <div class="row baseline">
                {name.map(|name| view! { <h3>{name}</h3> })}
                <span class="muted small">{against}</span>
                <VerdictBadge verdict=comparison.verdict />
            </div>
            <p>{comparison.plain_words() + " "}{evidence}</p>
            {comparison.caution(dataset).map(|text| view! { <Caution text /> })}
            {comparison.coverage().map(|text| view! { <Remark text /> })}
        </div>
    }
    .into_any()
}

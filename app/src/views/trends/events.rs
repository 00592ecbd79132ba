//! What happened to a series, in words, with a link to the runs before and after.

use leptos::prelude::*;
use servescope_results::Dataset;
use servescope_results::analysis::timeline::{Series, TimedChange, Timeline};
use servescope_views::charts::dates::before_and_after;

use crate::components::{Caution, Remark, VerdictBadge};
use crate::session::Session;

/// The changes that happened together. `word` puts each into words.
#[component]
pub fn EventEntry<'a>(
    dataset: &'a Dataset,
    series: &'a Series,
    event: &'a [TimedChange],
    word: fn(&TimedChange) -> String,
) -> AnyView {
    let lead = TimedChange::lead(event);
    let href = Session::current().href(before_and_after(dataset, lead));
    let figures = Vec::from_iter(event.iter().map(word)).join(". ") + ". ";
    let status = [
        Some(lead.timing(series)),
        lead.attention.label().map(str::to_owned),
        lead.attention.note().map(str::to_owned),
    ];
    view! {
        <div class="stack tight">
            <div class="row baseline">
                <VerdictBadge verdict=TimedChange::outcome(event) />
                <Remark text=Vec::from_iter(status.into_iter().flatten()).join(" · ") />
            </div>
            <p>{figures}<a class="whole" href=href>"See before and after"</a></p>
            <Remark text=lead.describe_circumstances() />
        </div>
    }
    .into_any()
}

/// What needs a look in a series' newest runs.
#[component]
pub fn NewestRuns<'a>(timeline: &'a Timeline) -> AnyView {
    timeline.warnings().into_iter().map(|text| view! { <Caution text /> }).collect_view().into_any()
}

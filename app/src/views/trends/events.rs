//! What happened to a series, in words, with a link to the runs before and after.

use leptos::prelude::*;
use servescope_results::Dataset;
use servescope_results::analysis::history::Request;
use servescope_results::analysis::timeline::{Series, TimedChange, Timeline};
use servescope_results::dataset::manifest::SPLIT_BY;

use crate::components::{Caution, Remark, VerdictBadge};
use crate::session::Session;
use crate::state::State;
use crate::views::compare;

/// Returns a function that makes a state show the comparison of the runs before and after a change.
pub fn before_and_after(dataset: &Dataset, change: &TimedChange) -> impl Fn(&mut State) + use<> {
    let request = Request::between(change.periods);
    let values = SPLIT_BY
        .map(|field| (field, dataset.row(change.row).text(field).unwrap_or_default().to_owned()));
    move |state| {
        compare::open(state, &request);
        (state.embed, state.run) = (None, None);
        for (field, value) in &values {
            state.filter = state.filter.clone().only(field.key(), value);
        }
    }
}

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

//! What changed lately, where deployments are measured again and again.

use leptos::prelude::*;
use servescope_results::Dataset;
use servescope_results::analysis::timeline::{TimedChange, Timeline, Timelines};
use servescope_views::state::ViewKey;

use crate::components::{Card, Remark};
use crate::session::Session;
use crate::views::trends::events::{EventEntry, NewestRuns};

const MOST_SERIES: usize = 3;

/// There is no card for results that were each measured once.
#[component]
pub fn Lately<'a>(dataset: &'a Dataset, timelines: &'a Timelines) -> AnyView {
    if !timelines.are_regular(dataset) {
        return ().into_any();
    }
    let eventful = Vec::from_iter(timelines.all.iter().filter(|timeline| timeline.has_news()));
    let entry = |timeline: &&Timeline| {
        let series = &timeline.series;
        let event = timeline.latest_event().map(
            |event| view! { <EventEntry dataset series event word=TimedChange::plain_words /> },
        );
        view! { <div class="stack tight"><h3>{series.name(dataset)}</h3><NewestRuns timeline />{event}</div> }
    };
    let entries = eventful.iter().take(MOST_SERIES).map(entry).collect_view();
    let further = (eventful.len() > MOST_SERIES).then(|| view! { <Remark text=format!("Trends has news of {} more.", eventful.len() - MOST_SERIES) /> });
    let href = Session::current()
        .href(|state| (state.view, state.by_date) = (ViewKey::Trends, Some(true)));
    let headline = timelines.headline() + " ";
    view! {
        <Card title="What changed lately">
            <p class="answer">{headline}<a href=href>"See them over time"</a></p>
            <div class="entries">{entries}{further}</div>
        </Card>
    }
    .into_any()
}

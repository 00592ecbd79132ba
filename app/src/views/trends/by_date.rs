//! Each series along a time axis, with its changes marked.

use leptos::prelude::*;
use servescope_results::Dataset;
use servescope_results::analysis::timeline::{FEWEST_RUNS, TimedChange, Timeline, Timelines};
use servescope_results::model::format;
use servescope_views::charts::dates::chart;
use servescope_views::shared::Shared;

use super::events::{EventEntry, NewestRuns};
use crate::chart::ChartCard;
use crate::components::{Card, Remark, ShowMore};
use crate::session::{Output, Session};

const MOST_EVENTS: usize = 30;
const MOST_ODD_RUNS: usize = 3;

#[component]
pub fn ByDate(timelines: Output<Timelines>) -> AnyView {
    let session = Session::current();
    let shown = session.select(|state| state.panels);
    let summary = move || {
        let timelines = timelines.get();
        view! { <p class="answer">{[vec![timelines.headline()], timelines.gaps()].concat().join(" ")}</p> }
    };
    // A section stays in place when new runs come, and only redraws.
    let section = move |at: usize| {
        let chart = Memo::new(move |_| {
            let (data, timelines) = (session.data.get(), timelines.get());
            Shared::new(
                timelines
                    .all
                    .get(at)
                    .map(|timeline| chart(&data.dataset, timeline, &session.state.read()))
                    .unwrap_or_default(),
            )
        });
        let changes = move || {
            let (data, timelines) = (session.data.get(), timelines.get());
            let timeline = timelines.all.get(at)?;
            Some(view! { <Changes dataset=&data.dataset timeline /> })
        };
        view! { <div class="history"><ChartCard chart /><Card title="Changes">{changes}</Card></div> }
    };
    view! {
        {summary}
        <For each=move || 0..timelines.get().all.len().min(shown.get()) key=Clone::clone children=section />
        {move || view! { <ShowMore total=timelines.get().all.len() noun="further chart" /> }}
    }
    .into_any()
}

/// A series' changes, newest first.
#[component]
fn Changes<'a>(dataset: &'a Dataset, timeline: &'a Timeline) -> AnyView {
    let series = &timeline.series;
    let entries = timeline
        .events()
        .rev()
        .take(MOST_EVENTS)
        .map(|event| view! { <EventEntry dataset series event word=TimedChange::figure /> });
    let summary = match timeline.events().count() {
        _ if !timeline.is_judged => {
            Some(format!("It takes {FEWEST_RUNS} usable runs to find a change."))
        }
        0 => (!timeline.has_alerts()).then(|| "No lasting change.".to_owned()),
        all => (all > MOST_EVENTS).then(|| {
            format!("These are the newest {MOST_EVENTS} of {all}. Filter by date for the others.")
        }),
    };
    let odd = Vec::from_iter(
        timeline
            .odd_runs
            .iter()
            .rev()
            .filter(|odd| !odd.is_unconfirmed)
            .map(|odd| odd.describe(series)),
    );
    let odd = (!odd.is_empty()).then(|| {
        let newest = odd[..odd.len().min(MOST_ODD_RUNS)].join("; ");
        format!("{} stood out from the others: {newest}.", format::counted(odd.len(), "run"))
    });
    view! {
        <NewestRuns timeline />
        <div class="entries">
            {entries.collect_view()}
            {summary.into_iter().chain(odd).map(|text| view! { <Remark text /> }).collect_view()}
        </div>
    }
    .into_any()
}

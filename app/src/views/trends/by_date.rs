//! Each series along a time axis, with its changes marked.

use leptos::prelude::*;
use servescope_results::Dataset;
use servescope_results::analysis::curves;
use servescope_results::analysis::timeline::{FEWEST_RUNS, TimedChange, Timeline, Timelines};
use servescope_results::model::format;

use super::charted_metric;
use super::events::{self, EventEntry, NewestRuns};
use crate::chart::{Axis, Chart, ChartCard, Event, Series};
use crate::components::{Card, Remark, ShowMore, tone};
use crate::palette::Style;
use crate::session::{Output, Session};
use crate::shared::Shared;
use crate::state::State;

const MOST_EVENTS: usize = 30;
const MOST_ODD_RUNS: usize = 3;

pub fn chart(dataset: &Dataset, timeline: &Timeline, state: &State) -> Chart {
    let (legend, series) = (state.legend(), &timeline.series);
    let metric = series.replies(dataset).in_place_of(charted_metric(state));
    let mut lines = Vec::new();
    if let Some(chart) = series.chart(dataset, metric) {
        let label = if chart.loads.is_empty() { "Each run" } else { "All loads together" };
        let whole = Series::line("all loads", label, Style::numbered(0), chart.whole);
        lines.push(Series {
            is_shown: legend.shows("all loads", true),
            path: chart.level,
            ..whole
        });
        for (at, line) in chart.loads.into_iter().enumerate() {
            let name = line.load.to_string();
            let is_shown = legend.shows(&name, false);
            lines.push(Series {
                is_shown,
                is_spare: !is_shown,
                ..Series::line(&name, &name, Style::numbered(at + 1), line.points)
            });
        }
    }
    let event = |event: &[TimedChange]| {
        let lead =
            event.iter().find(|change| change.field == metric).unwrap_or(TimedChange::lead(event));
        let mut opened = state.clone();
        events::before_and_after(dataset, lead)(&mut opened);
        let metric_name = lead.field.label().split(' ').next().filter(|_| lead.field != metric);
        Event {
            x: lead.first_at as f64,
            label: metric_name.map_or(String::new(), |name| format!("{name} "))
                + &format::change(lead.fraction),
            description: format!(
                "{} {}. See before and after.",
                lead.figure(),
                lead.timing(series)
            ),
            tone: tone(TimedChange::outcome(event)),
            href: format!("#{}", opened.to_link()),
        }
    };
    let example = series.example(dataset);
    Chart {
        id: format!("history: {}", series.name(dataset)),
        title: curves::scenario_name(dataset, example),
        subtitle: format!("{}{} · {}", dataset.deployment_label(example), series.describe_own_columns(), series.extent()),
        x: Axis::time(),
        y: Axis::changes(metric),
        series: lines,
        events: timeline.events().map(event).collect(),
        notes: vec!["Dots are runs, as changes from the first level. The line is the level around which they scatter.".to_owned()],
        ..Chart::default()
    }
}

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

//! A series along a time axis, with its changes marked.

use servescope_results::Dataset;
use servescope_results::analysis::curves;
use servescope_results::analysis::history::Request;
use servescope_results::analysis::timeline::{TimedChange, Timeline};
use servescope_results::dataset::manifest::SPLIT_BY;
use servescope_results::model::format;

use crate::chart::{Axis, Chart, Event, Series};
use crate::palette::{Style, tone};
use crate::state::State;

pub fn chart(dataset: &Dataset, timeline: &Timeline, state: &State) -> Chart {
    let (legend, series) = (state.legend(), &timeline.series);
    let metric = series.replies(dataset).in_place_of(state.charted_trend());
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
        before_and_after(dataset, lead)(&mut opened);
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
    .with_distinct_styles()
}

/// Returns a function that makes a state show the comparison of the runs before and after a change.
pub fn before_and_after(dataset: &Dataset, change: &TimedChange) -> impl Fn(&mut State) + use<> {
    let request = Request::between(change.periods);
    let values = SPLIT_BY
        .map(|field| (field, dataset.row(change.row).text(field).unwrap_or_default().to_owned()));
    move |state| {
        state.open_comparison(&request);
        (state.embed, state.run) = (None, None);
        for (field, value) in &values {
            state.narrow(*field, value);
        }
    }
}

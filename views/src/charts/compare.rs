//! A matchup's two charts: its changes against the noise, and its curves overlaid.

use servescope_results::analysis::compare::{Comparison, Matchup, Method, MetricChange};
use servescope_results::analysis::explore::Legend;
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Axis, Chart, Series};
use crate::data::Results;
use crate::jobs::Job;
use crate::jobs::compare::Comparing;
use crate::palette::Style;
use crate::state::State;

/// The part of the state that a matchup's charts depend on.
#[derive(Clone, PartialEq)]
pub struct ChartOptions {
    /// The metric whose changes are charted. Without one, the matchup's first.
    pub metric: Option<Field>,
    legend: Legend,
}

impl ChartOptions {
    pub fn of(state: &State) -> Self {
        Self { metric: state.metric, legend: state.legend() }
    }
}

pub fn all(data: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    let compared = Comparing(state.partial_request()).run(data, rows);
    let Ok(comparison) = compared.comparison else { return Vec::new() };
    let options = ChartOptions::of(state);
    let both = |matchup| [changes, overlay].map(|make| make(data, &comparison, matchup, &options));
    comparison.matchups.iter().flat_map(both).collect()
}

fn subtitle(dataset: &Dataset, comparison: &Comparison, matchup: &Matchup) -> String {
    let sides = [&*comparison.question.candidate, comparison.baseline_of(dataset, matchup)];
    let [candidate, baseline] = sides.map(format::or_not_recorded);
    format!("{candidate} against {baseline}, {}", matchup.name)
}

/// A side keeps its deployment's colour if it is one deployment, and the other side's differs.
fn styles(data: &Results, matchup: &Matchup) -> [Style; 2] {
    let dataset = &data.dataset;
    if matchup.has_one_deployment_per_side(dataset) {
        let usual = matchup.rows.both().map(|rows| data.styles.deployment(dataset, rows[0]));
        if usual[0].colour() != usual[1].colour() {
            return usual;
        }
    }
    [0, 1].map(Style::numbered)
}

fn place_axis(metric: &MetricChange) -> Axis {
    Axis::names(metric.place_field().label_with_unit(), metric.ticks())
}

/// One metric's change at each point, over the band of its noise.
pub fn changes(
    data: &Results,
    comparison: &Comparison,
    matchup: &Matchup,
    options: &ChartOptions,
) -> Chart {
    let metric = matchup.metric_or_first(options.metric);
    let (points, band) = (metric.change_points(), metric.noise_bands());
    let mut notes = Vec::new();
    if band.is_empty() {
        notes.push("This metric is not judged, because no repeats tell its noise.".to_owned());
    }
    if matchup.method != Method::Paired {
        notes.push(
            "Interpolated between measured points, and only where both sides were measured."
                .to_owned(),
        );
    }
    let band_label = match (metric.is_noise_from_history, metric.is_noise_known) {
        (true, _) => "Noise, from history",
        (_, true) => "Noise, from repeats",
        _ => "Noise unknown: assumed floor",
    };
    let series = Series {
        is_shown: options.legend.shows("change", true),
        ..Series::line(
            "change",
            format::or_not_recorded(&comparison.question.candidate),
            styles(data, matchup)[1],
            points,
        )
    };
    Chart {
        id: chart_id("changes", data, comparison, matchup),
        title: "Change at each point".to_owned(),
        subtitle: subtitle(&data.dataset, comparison, matchup),
        x: place_axis(metric),
        y: Axis::changes(metric.field),
        series: vec![series],
        band: (!band.is_empty()).then(|| (band, band_label.to_owned())),
        notes,
        ..Chart::default()
    }
}

/// The curves of both sides, or their frontiers where they did not run the same loads.
pub fn overlay(
    data: &Results,
    comparison: &Comparison,
    matchup: &Matchup,
    options: &ChartOptions,
) -> Chart {
    let dataset = &data.dataset;
    let curves = matchup.curves(dataset);
    let names = [
        ("baseline", comparison.baseline_of(dataset, matchup)),
        ("candidate", &*comparison.question.candidate),
    ];
    let mut series = Vec::new();
    let sides = [curves.sides.baseline, curves.sides.candidate];
    for ((side, (key, name)), style) in sides.into_iter().zip(names).zip(styles(data, matchup)) {
        let line = |points| Series {
            is_dashed: key == "baseline",
            is_shown: options.legend.shows(key, true),
            ..Series::line(
                key,
                &format!("{} ({key})", format::or_not_recorded(name)),
                style,
                points,
            )
        };
        match side.frontier {
            // The measured points are then faint dots behind the frontier.
            Some(frontier) => series.extend([
                Series { path: side.path, ..line(frontier) },
                Series { is_shown: false, path: Vec::new(), ..line(side.points) },
            ]),
            None => series.push(Series { path: side.path, ..line(side.points) }),
        }
    }
    Chart {
        id: chart_id("curves", data, comparison, matchup),
        title: if matchup.method == Method::Paired { "Both curves" } else { "Both frontiers" }
            .to_owned(),
        subtitle: subtitle(&data.dataset, comparison, matchup),
        x: Axis::of(curves.x),
        y: Axis::of(curves.y),
        series,
        ..Chart::default()
    }
}

/// Matchups share a name where a deployment's loads have different baselines.
fn chart_id(kind: &str, data: &Results, comparison: &Comparison, matchup: &Matchup) -> String {
    let mut id = format!("{kind}: {}", matchup.name);
    if comparison.matchups.iter().filter(|other| other.name == matchup.name).count() > 1 {
        id += &format!(" against {}", comparison.baseline_of(&data.dataset, matchup));
    }
    id
}

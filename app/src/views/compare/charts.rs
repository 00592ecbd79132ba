//! A matchup's two charts: its changes against the noise, and its curves overlaid.

use servescope_results::analysis::compare::{Comparison, Matchup, Method, MetricChange, Place};
use servescope_results::analysis::curves;
use servescope_results::analysis::frontier::{self, Frontier, Point};
use servescope_results::model::format;
use servescope_results::model::sort::Sort;
use servescope_results::{Dataset, Field, RowId};

use super::{Asked, answer};
use crate::chart::{Axis, Chart, Series, Style};
use crate::data::Data;
use crate::state::State;

pub fn all(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let request = Asked::of(state).request(&data.dataset, rows);
    let Ok(comparison) = answer(&data.dataset, rows, request.as_ref()) else { return Vec::new() };
    let both = |matchup| {
        [changes(data, &comparison, matchup, state), overlay(data, &comparison, matchup, state)]
    };
    comparison.matchups.iter().flat_map(both).collect()
}

fn subtitle(dataset: &Dataset, comparison: &Comparison, matchup: &Matchup) -> String {
    let baseline = comparison.baseline_of(dataset, matchup);
    format!("{} against {baseline}, {}", comparison.question.candidate, matchup.name)
}

/// A side keeps its deployment's colour if it is one deployment.
fn styles(data: &Data, matchup: &Matchup) -> [Style; 2] {
    let dataset = &data.dataset;
    let is_single = |rows: &&Vec<RowId>| {
        rows.iter().all(|&row| dataset.deployment_id(row) == dataset.deployment_id(rows[0]))
    };
    if matchup.method == Method::Paired || matchup.rows.both().iter().all(is_single) {
        matchup.rows.both().map(|rows| data.styles.deployment(dataset, rows[0]))
    } else {
        [0, 1].map(Style::numbered)
    }
}

pub fn charted_metric(matchup: &Matchup, chosen: Option<Field>) -> &MetricChange {
    matchup
        .metrics
        .iter()
        .find(|metric| Some(metric.field) == chosen)
        .unwrap_or(&matchup.metrics[0])
}

fn place_axis(dataset: &Dataset, metric: &MetricChange) -> Axis {
    let first = dataset.row(metric.points[0].rows.candidate[0]);
    let load = if first.number(Field::RequestRate).is_some() {
        Field::RequestRate
    } else {
        Field::Concurrency
    };
    let name = |place: &Place| match place {
        Place::Load(load) => load.replace("concurrency ", "").replace(" requests/s", ""),
        Place::Interactivity { tokens_per_second, .. } => format::fixed(*tokens_per_second, 0),
        Place::NearestEnds => "nearest ends".to_owned(),
    };
    let field =
        if matches!(metric.points[0].place, Place::Load(_)) { load } else { Field::Interactivity };
    Axis::names(
        field.label_with_unit(),
        metric.points.iter().map(|point| name(&point.place)).collect(),
    )
}

pub fn changes(data: &Data, comparison: &Comparison, matchup: &Matchup, state: &State) -> Chart {
    let metric = charted_metric(matchup, state.metric);
    let placed = || (0..).map(f64::from).zip(&metric.points);
    let points: Vec<Point> = placed()
        .map(|(x, point)| Point { x, y: point.change.fraction, row: point.rows.candidate[0] })
        .collect();
    let band = placed()
        .filter(|(_, point)| point.change.decides)
        .map(|(x, point)| (x, point.change.noise_band.0, point.change.noise_band.1));
    let band: Vec<_> = band.collect();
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
    let band_label =
        if metric.is_noise_known { "Noise, from repeats" } else { "Noise unknown: assumed floor" };
    let series = Series {
        is_shown: state.shows("change", true),
        ..Series::line("change", &comparison.question.candidate, styles(data, matchup)[1], points)
    };
    Chart {
        id: chart_id("changes", data, comparison, matchup),
        title: "Change at each point".to_owned(),
        subtitle: subtitle(&data.dataset, comparison, matchup),
        x: place_axis(&data.dataset, metric),
        y: Axis::changes(metric.field),
        series: vec![series],
        band: (!band.is_empty()).then(|| (band, band_label.to_owned())),
        notes,
        ..Chart::default()
    }
}

pub fn overlay(data: &Data, comparison: &Comparison, matchup: &Matchup, state: &State) -> Chart {
    let dataset = &data.dataset;
    let fields = matchup.rows.map(|rows| frontier::throughput_field(dataset, rows));
    let y =
        if fields.baseline == fields.candidate { fields.baseline } else { Field::OutputThroughput };
    let names = [
        ("baseline", comparison.baseline_of(dataset, matchup)),
        ("candidate", &*comparison.question.candidate),
    ];
    let mut series = Vec::new();
    for ((rows, (key, name)), style) in
        matchup.rows.both().into_iter().zip(names).zip(styles(data, matchup))
    {
        let mut rows = rows.clone();
        rows.order_by_key(|&row| curves::Load::of(dataset, row));
        let all = frontier::points(dataset, &rows, Field::Interactivity, y);
        let line = |points| Series {
            is_dashed: key == "baseline",
            is_shown: state.shows(key, true),
            ..Series::line(key, &format!("{name} ({key})"), style, points)
        };
        if matchup.method == Method::Paired {
            series.push(Series { path: curves::path(dataset, &all), ..line(all) });
        } else {
            series.push(line(Frontier::of_repeats(dataset, &rows, y).points().to_vec()));
            series.push(Series { is_shown: false, path: Vec::new(), ..line(all) });
        }
    }
    Chart {
        id: chart_id("curves", data, comparison, matchup),
        title: if matchup.method == Method::Paired { "Both curves" } else { "Both frontiers" }
            .to_owned(),
        subtitle: subtitle(&data.dataset, comparison, matchup),
        x: Axis::of(Field::Interactivity),
        y: Axis::of(y),
        series,
        ..Chart::default()
    }
}

/// Matchups share a name where a deployment's loads have different baselines.
fn chart_id(kind: &str, data: &Data, comparison: &Comparison, matchup: &Matchup) -> String {
    let mut id = format!("{kind}: {}", matchup.name);
    if comparison.matchups.iter().filter(|other| other.name == matchup.name).count() > 1 {
        id += &format!(" against {}", comparison.baseline_of(&data.dataset, matchup));
    }
    id
}

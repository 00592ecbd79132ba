//! A chart for each model and workload, with a line per deployment.

use servescope_results::analysis::curves;
use servescope_results::analysis::frontier::{self, Frontier};
use servescope_results::model::format;
use servescope_results::model::schema::Unit;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Axis, Chart, Series, Style};
use crate::components::value_label;
use crate::data::Data;
use crate::state::State;

/// More lines than this are a smear, and slow to draw.
const MAX_LINES: usize = 120;

/// The part of the state that panels depend on.
pub fn options(state: &State) -> State {
    let State { x, y, log_x, log_y, frontier, all_curves, .. } = *state;
    State {
        x,
        y,
        log_x,
        log_y,
        frontier,
        all_curves,
        colour: state.colour.clone(),
        ..state.legend_only()
    }
}

pub fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let is_wanted = |rows: &&Vec<RowId>| {
        state.embed.as_ref().is_none_or(|id| *id == curves::scenario_name(&data.dataset, rows[0]))
    };
    curves::scenarios(&data.dataset, rows)
        .iter()
        .filter(is_wanted)
        .map(|rows| panel(data, rows, state, &[]))
        .collect()
}

/// `rows` share a model and a workload. The chart starts with the deployments of the rows in
/// `named`, or without any, with a few good ones.
pub fn panel(data: &Data, rows: &[RowId], state: &State, named: &[RowId]) -> Chart {
    let dataset = &data.dataset;
    let (x, y) = (state.x, state.y.unwrap_or_else(|| frontier::throughput_field(dataset, rows)));
    let mut chart = Chart {
        id: curves::scenario_name(dataset, rows[0]),
        title: dataset.row(rows[0]).model_name().to_owned(),
        subtitle: format::workload(dataset.row(rows[0])),
        x: Axis::of(x).log(state.log_x),
        y: Axis::of(y).log(state.log_y),
        ..Chart::default()
    };
    let mut points = frontier::points(dataset, rows, x, y);
    points.retain(|point| chart.x.can_place(point.x) && chart.y.can_place(point.y));
    let placed: Vec<RowId> = points.iter().map(|point| point.row).collect();
    chart.series = series(data, &placed, state, (x, y), named);
    if state.frontier && chart.series.len() > 1 {
        chart.frontier = Frontier::of(points, x.better(), y.better()).points().to_vec();
    }
    if [x, y].iter().any(|field| field.unit() == Unit::TokensPerSecondPerGpu) && named.is_empty() {
        let per_gpu = |row: RowId| dataset.row(row).number(Field::OutputPerGpu).unwrap_or(0.0);
        let best = placed.iter().copied().max_by_key(|&row| per_gpu(row).to_bits());
        chart.notes.extend(best.and_then(|best| dataset.gpu_caveat(best, &placed)));
    }
    if chart.shown().count() >= MAX_LINES {
        chart.notes.push(format!("Only the best {MAX_LINES} lines are drawn; the rest are dots."));
    }
    chart.notes.extend(left_out(dataset, rows, placed.len()));
    if state.y.is_none() && y != Field::OutputPerGpu && !placed.is_empty() {
        chart.notes.push(
            "No GPU count is known here, so this is the whole deployment's throughput.".to_owned(),
        );
    }
    if placed.iter().any(|&row| dataset.row(row).is_set(Field::Simulated)) {
        chart.notes.push("The simulator produced these figures, not an accelerator.".to_owned());
    }
    chart
}

fn series(
    data: &Data,
    rows: &[RowId],
    state: &State,
    (x, y): (Field, Field),
    named: &[RowId],
) -> Vec<Series> {
    let dataset = &data.dataset;
    let (ranked, featured) = curves::rank_for_display(dataset, curves::curves(dataset, rows));
    let colours =
        dataset.ranks(&state.colour).ok().filter(|_| state.colour != Field::Deployment.key());
    let mut series = Vec::with_capacity(ranked.len());
    let mut lines = 0;
    for (position, curve) in ranked.into_iter().enumerate() {
        let is_named =
            named.iter().any(|&row| dataset.deployment_id(row) == dataset.deployment_id(curve[0]));
        let is_local = curve.iter().any(|&row| data.is_local(row));
        let is_featured = if named.is_empty() { position < featured } else { is_named };
        let is_featured = is_featured || is_local || state.all_curves || colours.is_some();
        let parts = match &colours {
            Some(colours) => group_by(curve, |&row| colours.of(row)),
            None => vec![curve],
        };
        for part in parts {
            let row = part[0];
            let (key, label, style) = match &colours {
                Some(colours) => {
                    let value = colours.labels().name(row);
                    (
                        format!("{}={value}", state.colour),
                        value_label(value),
                        Style::numbered(colours.of(row) as usize),
                    )
                }
                None => (
                    dataset.row(row).text(Field::Deployment).unwrap_or_default().to_owned(),
                    [dataset.deployment_label(row), if is_local { " (your file)" } else { "" }]
                        .concat(),
                    data.styles.deployment(dataset, row),
                ),
            };
            let is_featured = is_featured && lines < MAX_LINES;
            let is_shown =
                state.shows(&key, is_featured) && (lines < MAX_LINES || colours.is_none());
            lines += usize::from(is_shown);
            let points = frontier::points(dataset, &part, x, y);
            let path = if is_shown { curves::path(dataset, &points) } else { Vec::new() };
            series.push(Series {
                key,
                label,
                style,
                is_shown,
                is_spare: !is_featured && !is_shown,
                is_dashed: false,
                points,
                path,
            });
        }
    }
    series
}

fn left_out(dataset: &Dataset, rows: &[RowId], placed: usize) -> Option<String> {
    let invalid = rows.iter().filter(|&&row| !dataset.is_valid(row)).count();
    let unplaced = rows.len() - invalid - placed;
    let reasons = [
        (invalid > 0).then(|| format::counted(invalid, "invalid run")),
        (unplaced > 0)
            .then(|| format!("{} that these axes cannot show", format::counted(unplaced, "run"))),
    ];
    let reasons: Vec<String> = reasons.into_iter().flatten().collect();
    (!reasons.is_empty()).then(|| format!("Not drawn: {}.", format::list(&reasons)))
}

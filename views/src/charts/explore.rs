//! A chart for each model and workload, with a line per deployment.

use servescope_results::RowId;
use servescope_results::analysis::curves;
use servescope_results::analysis::explore::{CostAxis, Curve, CurvesQuery};
use servescope_results::model::format;

use crate::chart::{Axis, Chart, Series};
use crate::data::Results;
use crate::jobs::explore::Panel;
use crate::palette::Style;
use crate::state::State;

/// What the state asks of every panel.
pub fn query(state: &State) -> CurvesQuery {
    CurvesQuery {
        x: state.x,
        y: state.y,
        log_x: state.log_x,
        log_y: state.log_y,
        colour_by: Some(state.colour.clone()),
        frontier: state.frontier,
        frontier_per: state.frontier_per.clone(),
        cost: state.cost,
        prices: state.prices.clone(),
        modelled: true,
        all_curves: state.all_curves,
        legend: state.legend(),
        ..CurvesQuery::default()
    }
}

pub fn all(data: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    let is_wanted = |rows: &&Vec<RowId>| {
        state.embed.as_ref().is_none_or(|id| *id == curves::scenario_name(&data.dataset, rows[0]))
    };
    let scenarios = data.scenarios(rows);
    let chart = |rows: &Vec<RowId>| chart(data, &Panel::of(data, rows, query(state)));
    scenarios.iter().filter(is_wanted).map(chart).collect()
}

pub fn chart(data: &Results, Panel { example, query, curves: answer }: &Panel) -> Chart {
    let (dataset, example) = (&data.dataset, data.dataset.row(*example));
    let axis = |axis, field| {
        if query.cost == Some(axis) { Axis::cost(example.replies()) } else { Axis::of(field) }
    };
    Chart {
        id: curves::scenario_name(dataset, example.id),
        title: example.model_name().to_owned(),
        subtitle: format::workload(example),
        x: axis(CostAxis::X, answer.x).log(query.log_x),
        y: axis(CostAxis::Y, answer.y).log(query.log_y),
        notes: answer.notes(dataset),
        series: answer.lines.iter().map(|curve| series(data, curve.clone())).collect(),
        frontier: answer.frontier.clone(),
        frontier_path: answer.frontier_path.clone(),
        ..Chart::default()
    }
    .with_distinct_styles()
}

/// Gives a curve its label and its colour.
fn series(data: &Results, curve: Curve) -> Series {
    let Curve { key, row, colour, is_local, is_shown, is_spare, points, path, .. } = curve;
    let (label, style) = match colour {
        Some(colour) => (
            format::or_not_recorded(&colour.value).to_owned(),
            Style::numbered(colour.rank as usize),
        ),
        None => {
            let origin = if is_local { " (your file)" } else { "" };
            let label = [data.dataset.deployment_label(row), origin].concat();
            (label, data.styles.deployment(&data.dataset, row))
        }
    };
    Series { key, label, style, is_shown, is_spare, points, path, ..Series::default() }
}

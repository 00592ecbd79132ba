//! A chart for each model and workload, with a line per deployment.

use servescope_results::RowId;
use servescope_results::analysis::explore::{CostAxis, Curve, CurvesQuery};
use servescope_results::analysis::{Query, curves};
use servescope_results::model::format;

use crate::chart::{Axis, Chart, Series};
use crate::components::value_label;
use crate::data::Data;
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

pub fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let is_wanted = |rows: &&Vec<RowId>| {
        state.embed.as_ref().is_none_or(|id| *id == curves::scenario_name(&data.dataset, rows[0]))
    };
    let scenarios = curves::scenarios(&data.dataset, rows);
    scenarios.iter().filter(is_wanted).map(|rows| panel(data, rows, query(state))).collect()
}

/// The chart of `rows`, which share a model and a workload.
pub fn panel(data: &Data, rows: &[RowId], query: CurvesQuery) -> Chart {
    let dataset = &data.dataset;
    let query = CurvesQuery { first_local_row: Some(data.first_local_row), ..query };
    let answer = query.answer(dataset, rows);
    let axis = |axis, field| if query.cost == Some(axis) { Axis::cost() } else { Axis::of(field) };
    Chart {
        id: curves::scenario_name(dataset, rows[0]),
        title: dataset.row(rows[0]).model_name().to_owned(),
        subtitle: format::workload(dataset.row(rows[0])),
        x: axis(CostAxis::X, answer.x).log(query.log_x),
        y: axis(CostAxis::Y, answer.y).log(query.log_y),
        notes: answer.notes(dataset),
        series: answer.lines.into_iter().map(|curve| series(data, curve)).collect(),
        frontier: answer.frontier,
        ..Chart::default()
    }
}

/// Gives a curve its label and its colour.
fn series(data: &Data, curve: Curve) -> Series {
    let Curve { key, row, colour, is_local, is_shown, is_spare, points, path, .. } = curve;
    let (label, style) = match colour {
        Some(colour) => (value_label(&colour.value), Style::numbered(colour.rank as usize)),
        None => {
            let origin = if is_local { " (your file)" } else { "" };
            let label = [data.dataset.deployment_label(row), origin].concat();
            (label, data.styles.deployment(&data.dataset, row))
        }
    };
    Series { key, label, style, is_shown, is_spare, points, path, ..Series::default() }
}

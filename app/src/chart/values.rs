//! A chart's figures as text: one point in a tooltip, or all of them in a table.

use leptos::prelude::*;
use servescope_results::analysis::frontier::Point;
use servescope_results::model::format;
use servescope_results::present::prediction::ESTIMATE_MARK;
use servescope_results::{Dataset, Field};
use servescope_views::chart::{Axis, Chart, Values};

use crate::components::{Cell, DataTable, Facts, FindingBadges, Heading, Remark};

const MAX_TABLE_ROWS: usize = 500;
/// What people look for next in any run.
const ALWAYS_TOLD: [Field; 6] = [
    Field::OutputThroughput,
    Field::InputRate,
    Field::QualityScore,
    Field::TtftMedian,
    Field::TtftP95,
    Field::ErrorRate,
];

/// What the tooltip says about the point under the pointer.
#[component]
pub fn PointFacts<'a>(dataset: &'a Dataset, chart: &'a Chart, point: Point) -> AnyView {
    let row = dataset.row(point.row);
    let axes = [(&chart.y, point.y), (&chart.x, point.x)];
    let is_on_an_axis = |field| {
        axes.iter().any(|(axis, _)| matches!(axis.values, Values::Of(plotted) if plotted == field))
    };
    let mut pairs =
        axes.map(|(axis, value)| (axis.name().to_owned(), axis.describe(value))).to_vec();
    if chart.is_within_one_run() {
        return view! { <Facts pairs /> }.into_any();
    }
    for field in ALWAYS_TOLD.into_iter().filter(|&field| !is_on_an_axis(field)) {
        let value = row.number(field).filter(|&value| value > 0.0 || field.is_score());
        pairs.extend(value.map(|value| (field.label().to_owned(), format::quantity(field, value))));
    }
    let place = format!("{}, {}", row.text(Field::WorkloadName).unwrap_or_default(), row.load());
    view! {
        <strong>{dataset.deployment_label(point.row).to_owned()}</strong>
        <div class="muted">{place}</div>
        <Facts pairs />
        <FindingBadges findings=dataset.findings(point.row) />
    }
    .into_any()
}

/// The points of the series that are on, and those of the frontier.
#[component]
pub fn ValuesTable<'a>(dataset: &'a Dataset, chart: &'a Chart) -> AnyView {
    let on_frontier = |point: &Point| chart.frontier.iter().any(|best| best.row == point.row);
    let points = chart.series.iter().flat_map(|series| {
        series
            .points
            .iter()
            .filter(move |point| series.is_shown || on_frontier(point))
            .map(move |p| (series, p))
    });
    let mut headings = vec![Heading::text("Series"), Heading::text("Load")];
    headings.extend([&chart.x, &chart.y].map(|axis| Heading::figure(axis.name())));
    headings.extend((!chart.frontier.is_empty()).then(|| Heading::text("On the frontier")));
    let rows = points.clone().take(MAX_TABLE_ROWS).map(|(series, point)| {
        let mut cells = vec![
            Cell::from(series.label.clone()),
            Cell::run(point.row, dataset.row(point.row).load()),
            chart.x.describe(point.x).into(),
            chart.y.describe(point.y).into(),
        ];
        cells.extend(
            (!chart.frontier.is_empty())
                .then(|| if on_frontier(point) { "yes" } else { "no" }.into()),
        );
        cells
    });
    let estimated = chart.shown().filter_map(|series| {
        let mark = series.mark.as_ref().filter(|mark| !mark.is_measured)?;
        let figure = |axis: &Axis, value| format!("{ESTIMATE_MARK}{}", axis.describe(value));
        let load = format!("{}, estimated", mark.load);
        Some(
            [series.label.clone(), load, figure(&chart.x, mark.at.0), figure(&chart.y, mark.at.1)]
                .map(Cell::from)
                .into(),
        )
    });
    let rows = estimated.chain(rows);
    let left_out = points.count().saturating_sub(MAX_TABLE_ROWS);
    let remark = (left_out > 0).then(|| {
        let text = format!(
            "{} are not listed. Narrow the filters to see them.",
            format::counted(left_out, "further point")
        );
        view! { <Remark text /> }
    });
    let name = format!("{}, {}", chart.title, chart.subtitle);
    view! { <DataTable name headings rows=rows.collect() /> {remark} }.into_any()
}

//! One run as charts: the spread of its latencies, and its requests, server and GPUs over time.

use leptos::prelude::*;
use servescope_results::analysis::frontier::Point;
use servescope_results::measure::profile::{
    self, GPUS, PERCENTILE, SERVER, SPREADS, TIME, TIMELINES, Trace,
};
use servescope_results::{Field, Row, RowId, Table};

use super::layout::{boxed, caution, live, nothing, remark, subheading};
use crate::chart::{Axis, Chart, Series, Style, bare_chart};
use crate::data;
use crate::session::Session;

pub fn run_charts(id: RowId) -> AnyView {
    let session = Session::current();
    let data = session.data.get_untracked();
    if data.dataset.row(id).number(Field::Step).is_none() {
        return nothing();
    }
    let profiles = RwSignal::new(None);
    let inputs = session.inputs.get_untracked();
    // The drawer may be closed by the time that they have come.
    leptos::task::spawn_local(async move {
        drop(profiles.try_set(Some(data::profiles(&inputs, id).await)))
    });
    live(move || match profiles.get() {
        None => view! { <div class="pending" aria-busy="true"></div> }.into_any(),
        Some(Err(reason)) => caution(format!("No charts of its requests: {reason}.")),
        Some(Ok(tables)) => {
            let row = data.dataset.row(id);
            match tables.iter().any(|table| profile::holds(table, row)) {
                true => untrack(|| charts(&Table::concat(&tables), row)),
                false => remark(
                    "For charts of this run, add the .requests.arrow and .readings.arrow files that lie beside its results.",
                ),
            }
        }
    })
}

fn charts(profiles: &Table, row: Row) -> AnyView {
    let warmup = row.number(Field::Warmup).filter(|&seconds| seconds > 0.0);
    let section = |title, note, x: Trace, traces: &[Trace]| {
        let chart = |&y: &Trace| {
            let point = |(x, y)| Point { x, y, row: row.id };
            let points: Vec<Point> =
                profile::points(profiles, row, x, y).into_iter().map(point).collect();
            (!points.is_empty()).then(|| {
                bare_chart(Chart {
                    id: y.key.to_owned(),
                    title: String::from(title),
                    subtitle: row.load(),
                    x: Axis::trace(x),
                    y: Axis::trace(y),
                    series: vec![Series::line(y.key, y.label, Style::default(), points)],
                    x_guide: warmup.filter(|_| x == TIME).map(|end| (end, String::new())),
                    ..Chart::default()
                })
            })
        };
        let charts: Vec<AnyView> = traces.iter().filter_map(chart).collect();
        if charts.is_empty() {
            return nothing();
        }
        boxed("stack tight", vec![subheading(title), remark(note), boxed("traces", charts)])
    };
    let spread = "The measured requests, from the fastest to the slowest.";
    let timeline = match warmup {
        Some(_) => {
            "The warm-up ends at the dashed line. A request's tokens are spread evenly over its stream."
        }
        None => "A request's tokens are spread evenly over its stream.",
    };
    boxed(
        "stack requests",
        vec![
            section("Latency distribution", spread, PERCENTILE, &SPREADS.map(|(trace, _)| trace)),
            section("Timeline", timeline, TIME, &TIMELINES),
            section("Inside the server", "From its own metrics.", TIME, &SERVER),
            section("GPUs", "All of the deployment's GPUs together.", TIME, &GPUS),
        ],
    )
}

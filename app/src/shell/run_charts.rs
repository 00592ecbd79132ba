//! One run as charts: the spread of its latencies, and its requests, server and GPUs over time.

use leptos::prelude::*;
use servescope_results::analysis::frontier::Point;
use servescope_results::measure::profile::{
    self, GPUS, PERCENTILE, SERVER, SPREADS, TIME, TIMELINES, Trace,
};
use servescope_results::{Field, Row, RowId, Table};
use servescope_views::chart::{Axis, Chart, Series};
use servescope_views::palette::Style;
use servescope_views::shared::Shared;

use crate::chart::BareChart;
use crate::components::{Caution, Pending, Remark};
use crate::data::{self, Data};
use crate::session::Session;

/// Fetches the run's profile and draws it. Imported runs have none, and get nothing.
#[component]
pub fn RunCharts(data: Shared<Data>, id: RowId) -> AnyView {
    if data.dataset.row(id).number(Field::Step).is_none() {
        return ().into_any();
    }
    let fetched = RwSignal::new(None);
    let inputs = Session::current().inputs.get_untracked();
    // The drawer may be closed by the time that the profiles have come.
    leptos::task::spawn_local(async move {
        drop(fetched.try_set(Some(data::profiles(&inputs, id).await)))
    });
    let content = move || match fetched.get() {
        None => view! { <Pending /> }.into_any(),
        Some(Err(reason)) => {
            view! { <Caution text=format!("No charts of its requests: {reason}.") /> }.into_any()
        }
        Some(Ok(tables)) if tables.iter().any(|t| profile::holds(t, data.dataset.row(id))) => {
            view! { <ProfileCharts row=data.dataset.row(id) profiles=Table::concat(&tables) /> }
                .into_any()
        }
        Some(Ok(_)) => {
            let text = "For charts of this run, add the .requests.arrow and .readings.arrow files \
                        that lie beside its results.";
            view! { <Remark text /> }.into_any()
        }
    };
    content.into_any()
}

#[component]
fn ProfileCharts<'a>(row: Row<'a>, profiles: Table) -> AnyView {
    let warmup = row.number(Field::Warmup).filter(|&seconds| seconds > 0.0);
    let section = |title: &'static str, note: &'static str, x: Trace, traces: &[Trace]| {
        let chart = |&y: &Trace| {
            let point = |(x, y)| Point { x, y, row: row.id };
            let points: Vec<Point> =
                profile::points(&profiles, row, x, y).into_iter().map(point).collect();
            (!points.is_empty()).then(|| Chart {
                id: y.key.to_owned(),
                title: title.to_owned(),
                subtitle: row.load(),
                x: Axis::trace(x),
                y: Axis::trace(y),
                series: vec![Series::line(y.key, y.label, Style::default(), points)],
                x_guide: warmup.filter(|_| x == TIME).map(|end| (end, String::new())),
                ..Chart::default()
            })
        };
        let charts = traces
            .iter()
            .filter_map(chart)
            .map(|chart| view! { <BareChart chart /> })
            .collect_view();
        (!charts.is_empty()).then(|| {
            view! {
                <div class="stack tight">
                    <h3>{title}</h3>
                    <Remark text=note />
                    <div class="traces">{charts}</div>
                </div>
            }
        })
    };
    let spread = "The measured requests, from the fastest to the slowest.";
    let timeline = match warmup {
        Some(_) => {
            "The warm-up ends at the dashed line. A request's tokens are spread evenly over its stream."
        }
        None => "A request's tokens are spread evenly over its stream.",
    };
    let sections = vec![
        section("Latency distribution", spread, PERCENTILE, &SPREADS.map(|(trace, _)| trace)),
        section("Timeline", timeline, TIME, &TIMELINES),
        section("Inside the server", "From its own metrics.", TIME, &SERVER),
        section("GPUs", "All of the deployment's GPUs together.", TIME, &GPUS),
    ];
    view! { <div class="stack requests">{sections}</div> }.into_any()
}

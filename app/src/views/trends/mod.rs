//! Trends: each series by date with its changes, or one backend's versions as verdicts and as a metric.

mod by_date;
pub mod events;
mod lines;
mod matrix;

use leptos::prelude::*;
use servescope_results::analysis::Query;
use servescope_results::analysis::history::{TrendsQuery, USUAL_METRIC, VerdictsQuery};
use servescope_results::analysis::timeline::{TimelineQuery, Timelines};
use servescope_results::{Dataset, Field, RowId};

use super::View;
use super::compare::CompareInstead;
use crate::chart::{Chart, ChartPanels};
use crate::components::{
    Card, EmptyCard, Remark, Segments, Select, ShowMore, metric_options, value_label,
};
use crate::data::Data;
use crate::jobs::trends::{self as jobs, VersionHistory};
use crate::session::{Output, Session};
use crate::shared::Shared;
use crate::state::{State, Text};
use by_date::ByDate;
use matrix::Matrix;

pub const VIEW: View =
    View { key: "trends", label: "Trends", component: Trends, charts, needs_rows: true };

fn charted_metric(state: &State) -> Field {
    state.trend.unwrap_or(USUAL_METRIC)
}

fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let timelines = TimelineQuery::default().answer(&data.dataset, rows).all;
    let by_date = timelines.iter().map(|timeline| by_date::chart(&data.dataset, timeline, state));
    let query = TrendsQuery {
        backend: state.history.clone(),
        metric: charted_metric(state),
        most_charts: usize::MAX,
    };
    let (trends, legend) = (query.answer(&data.dataset, rows), state.legend());
    trends
        .charts
        .iter()
        .map(|trend| lines::chart(&data.dataset, trend, &legend))
        .chain(by_date)
        .collect()
}

fn goes_by_date(dataset: &Dataset, timelines: &Timelines, chosen: Option<bool>) -> bool {
    let has_no_versions = dataset.table().column(Field::Version).is_empty();
    !timelines.all.is_empty()
        && chosen.unwrap_or_else(|| {
            timelines.are_regular(dataset)
                || (has_no_versions && timelines.judged().next().is_some())
        })
}

#[component]
fn Trends() -> AnyView {
    Session::current()
        .ask(|| jobs::ByDate)
        .show(|timelines| view! { <Axes timelines /> }.into_any())
}

/// The view along the horizontal axis that the user chose, or that suits the results.
#[component]
fn Axes(timelines: Output<Timelines>) -> AnyView {
    let session = Session::current();
    // A link that names a backend's versions is about them.
    let chosen = session.select(|state| state.by_date.or(state.history.as_ref().map(|_| false)));
    let is_by_date = Memo::new(move |_| {
        goes_by_date(&session.data.get().dataset, &timelines.get(), chosen.get())
    });
    let has_dates = Memo::new(move |_| {
        timelines.get().all.iter().any(|timeline| timeline.series.runs.len() > 1)
    });
    let axis = move || {
        let options = vec![(true.print(), "By date"), (false.print(), "By version")];
        let on_choose =
            move |key: String| session.update_axes(|state| state.by_date = bool::parse(&key));
        has_dates.get().then(|| view! { <Segments label="Horizontal axis" options chosen=move || is_by_date.get().print() on_choose /> })
    };
    let content = move || match is_by_date.get() {
        true => view! { <div class="row toolbar">{axis}<MetricSelect /></div><ByDate timelines /> }
            .into_any(),
        false => view! { <ByVersion axis /> }.into_any(),
    };
    view! { <div class="stack">{content}</div> }.into_any()
}

#[component]
fn MetricSelect() -> AnyView {
    let session = Session::current();
    let metric = session.select(charted_metric);
    let options = move || metric_options(&session.data.get().dataset, Some(metric.get()));
    let on_choose =
        move |key: String| session.update_axes(|state| state.trend = Field::parse(&key));
    view! { <Select label="Metric" options chosen=move || metric.get().print() on_choose /> }
        .into_any()
}

/// `axis` is the control that leads to the view by date.
#[component]
fn ByVersion(#[prop(into)] axis: ViewFn) -> AnyView {
    let session = Session::current();
    let query = session
        .select(|state| VerdictsQuery { backend: state.history.clone(), versions: state.versions });
    let (metric, most_charts) =
        (session.select(charted_metric), session.select(|state| state.panels));
    let job = move || jobs::ByVersion {
        query: query.get(),
        metric: metric.get(),
        most_charts: most_charts.get(),
    };
    let axis = StoredValue::new(axis);
    let no_versions = move || {
        view! {
            {axis.get_value().run()}
            <EmptyCard title="These runs name no versions">
                <CompareInstead reason="A trend needs them." />
            </EmptyCard>
        }
    };
    session.ask(job).show(move |output| {
        view! {
            <Show when=move || output.get().is_some() fallback=no_versions>
                <BackendHistory query output axis=axis.get_value() />
            </Show>
        }
        .into_any()
    })
}

/// The view's content. It stays in place through a change of filter, while any version is left.
#[component]
fn BackendHistory(
    query: Memo<VerdictsQuery>,
    output: Output<Option<VersionHistory>>,
    axis: ViewFn,
) -> AnyView {
    let session = Session::current();
    let legend = session.select(State::legend);
    let charts = Memo::new(move |_| {
        let (data, output) = (session.data.get(), output.get());
        let chart = |trend| Shared::new(lines::chart(&data.dataset, trend, &legend.get()));
        output.iter().flat_map(|found| &found.trends.charts).map(chart).collect()
    });
    let total =
        Memo::new(move |_| output.get().as_ref().map_or(0, |found| found.trends.scenario_count));

    let backends = move || {
        let backends =
            output.get().as_ref().map(|found| found.backends.clone()).unwrap_or_default();
        backends.iter().map(|name| (name.clone(), value_label(name))).collect::<Vec<_>>()
    };
    let backend =
        move || output.get().as_ref().map(|found| found.backend.clone()).unwrap_or_default();
    let set_backend = move |name: String| session.update_axes(|state| state.history = Some(name));
    let method = "Each model, workload, accelerator and load is compared with the last release \
                  that ran it. A cell opens that comparison.";
    let matrix = session
        .ask(move || jobs::Judging(query.get()))
        .draw(|_, table| table.as_ref().map(|verdicts| view! { <Matrix verdicts /> }).into_any());
    view! {
        <div class="stack">
            <div class="row toolbar">
                {axis.run()}
                <Select label="Versions of" options=backends chosen=backend on_choose=set_backend />
                <MetricSelect />
            </div>
            <div class="columns wide-first">
                <Card title="Verdicts"><Remark text=method />{matrix}</Card>
                <div class="stack single">
                    <ChartPanels charts />
                    {move || view! { <ShowMore total=total.get() noun="further chart" /> }}
                </div>
            </div>
        </div>
    }
    .into_any()
}

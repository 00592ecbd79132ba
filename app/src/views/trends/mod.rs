//! Trends: each series by date with its changes, or one backend's versions as verdicts and as a metric.

mod by_date;
pub mod events;
mod matrix;

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::history::VerdictsQuery;
use servescope_results::analysis::timeline::Timelines;
use servescope_views::charts::trends::goes_by_date;
use servescope_views::charts::versions;
use servescope_views::jobs::trends::{self as jobs, VersionHistory};
use servescope_views::shared::Shared;
use servescope_views::state::{State, Text};

use super::compare::CompareInstead;
use crate::chart::ChartPanels;
use crate::components::{
    Card, EmptyCard, Remark, Segments, Select, ShowMore, metric_options, value_label,
};
use crate::session::{Output, Session};
use by_date::ByDate;
use matrix::Matrix;

#[component]
pub fn Trends() -> AnyView {
    Session::current()
        .ask(|| jobs::ByDate)
        .show(|timelines| view! { <Axes timelines /> }.into_any())
}

/// The view along the horizontal axis that the user chose, or that suits the results.
#[component]
fn Axes(timelines: Output<Timelines>) -> AnyView {
    let session = Session::current();
    let chosen = session.select(State::wants_dates);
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
    let metric = session.select(State::charted_trend);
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
        (session.select(State::charted_trend), session.select(|state| state.panels));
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
        let chart = |trend| Shared::new(versions::chart(&data.dataset, trend, &legend.get()));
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

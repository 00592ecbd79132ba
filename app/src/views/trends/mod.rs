//! Trends: one backend's versions over time, as verdicts and as a metric.

mod lines;
mod matrix;

use leptos::prelude::*;
use servescope_results::analysis::Query;
use servescope_results::analysis::history::{TrendsQuery, USUAL_METRIC, Verdicts, VerdictsQuery};
use servescope_results::{Field, RowId};

use super::View;
use super::compare::CompareInstead;
use crate::chart::{Chart, ChartPanels};
use crate::components::{Card, EmptyCard, Remark, Select, ShowMore, metric_options, value_label};
use crate::data::Data;
use crate::session::Session;
use crate::shared::Shared;
use crate::state::{State, Text};
use matrix::Matrix;

pub const VIEW: View =
    View { key: "trends", label: "Trends", component: Trends, charts, needs_rows: true };

fn charted_metric(state: &State) -> Field {
    state.trend.unwrap_or(USUAL_METRIC)
}

fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let query = TrendsQuery {
        backend: state.history.clone(),
        metric: charted_metric(state),
        most_charts: usize::MAX,
    };
    let (trends, legend) = (query.answer(&data.dataset, rows), state.legend());
    trends.charts.iter().map(|trend| lines::chart(&data.dataset, trend, &legend)).collect()
}

#[component]
fn Trends() -> AnyView {
    let session = Session::current();
    let query = session
        .select(|state| VerdictsQuery { backend: state.history.clone(), versions: state.versions });
    let verdicts = Memo::new(move |_| {
        query.get().answer(&session.data.get().dataset, &session.rows.get()).map(Shared::new)
    });
    let no_versions = || {
        view! {
            <EmptyCard title="These runs name no versions">
                <CompareInstead reason="A trend needs them." />
            </EmptyCard>
        }
    };
    view! {
        <Show when=move || verdicts.read().is_some() fallback=no_versions>
            <BackendHistory verdicts />
        </Show>
    }
    .into_any()
}

/// The view's content. It stays in place through a change of filter, while any version is left.
#[component]
fn BackendHistory(verdicts: Memo<Option<Shared<Verdicts>>>) -> AnyView {
    let session = Session::current();
    let metric = session.select(charted_metric);
    let (legend, most_charts) =
        (session.select(State::legend), session.select(|state| state.panels));
    let trends = Memo::new(move |_| {
        let (data, verdicts) = (session.data.get(), verdicts.get()?);
        let trends = verdicts.history.trend_charts(&data.dataset, metric.get(), most_charts.get());
        Some(Shared::new(trends))
    });
    let charts = Memo::new(move |_| {
        let (data, Some(trends)) = (session.data.get(), trends.get()) else { return Vec::new() };
        let chart = |trend| Shared::new(lines::chart(&data.dataset, trend, &legend.get()));
        trends.charts.iter().map(chart).collect()
    });
    let total = Memo::new(move |_| trends.get().map_or(0, |trends| trends.scenario_count));

    let backends = move || {
        let backends = verdicts.get().map(|verdicts| verdicts.backends.clone()).unwrap_or_default();
        backends.iter().map(|name| (name.clone(), value_label(name))).collect::<Vec<_>>()
    };
    let backend =
        move || verdicts.get().map(|verdicts| verdicts.history.backend.clone()).unwrap_or_default();
    let set_backend = move |name: String| session.update_axes(|state| state.history = Some(name));
    let metrics = move || metric_options(&session.data.get().dataset, Some(metric.get()));
    let set_metric =
        move |key: String| session.update_axes(|state| state.trend = Field::parse(&key));
    let method = "Each model, workload, accelerator and load is compared with the last release \
                  that ran it. A cell opens that comparison.";
    let matrix = move || {
        let (data, verdicts) = (session.data.get(), verdicts.get()?);
        Some(view! { <Matrix data verdicts /> })
    };
    view! {
        <div class="stack">
            <div class="row toolbar">
                <Select label="Versions of" options=backends chosen=backend on_choose=set_backend />
                <Select
                    label="Metric"
                    options=metrics
                    chosen=move || metric.get().print()
                    on_choose=set_metric
                />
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

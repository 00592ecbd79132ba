//! Trends: one backend's versions over time, as verdicts and as a metric.

mod lines;
mod matrix;

use leptos::prelude::*;
use servescope_results::analysis::history::{History, histories};
use servescope_results::{Field, RowId};

use super::View;
use crate::chart::{Chart, chart_panels};
use crate::components::layout::{
    blank, boxed, card, link, live, paragraph, remark, show_more, text,
};
use crate::components::{metric_options, select, value_label};
use crate::data::Data;
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::{State, Text};

pub const VIEW: View = View { key: "trends", label: "Trends", render, charts, needs_rows: true };

const USUAL_METRIC: Field = Field::OutputThroughput;

fn chosen<'a>(histories: &'a [History], backend: Option<&str>) -> Option<&'a History> {
    histories.iter().find(|history| Some(&*history.backend) == backend).or(histories.first())
}

fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let histories = histories(&data.dataset, rows);
    let Some(history) = chosen(&histories, state.history.as_deref()) else { return Vec::new() };
    let metric = state.trend.unwrap_or(USUAL_METRIC);
    history
        .scenarios(&data.dataset)
        .iter()
        .map(|&row| lines::chart(data, history, row, metric, state))
        .collect()
}

fn render() -> AnyView {
    let session = Session::current();
    let histories =
        memo(move || Shared::new(histories(&session.data.get().dataset, &session.rows.get())));
    let has_versions = memo(move || !histories.get().is_empty());
    live(move || {
        if has_versions.get() {
            return untrack(|| content(session, histories));
        }
        let compare = link("", text("Compare accelerators or backends"), |state| {
            state.view = Some(View::COMPARE)
        });
        blank(
            "These runs name no versions",
            vec![paragraph(
                "muted",
                vec![text("A trend needs them. "), compare, text(" instead.")],
            )],
        )
    })
}

fn content(session: Session, histories: Memo<Shared<Vec<History>>>) -> AnyView {
    let backend = session.select(|state| state.history.clone());
    let history =
        memo(move || chosen(&histories.get(), backend.get().as_deref()).cloned().map(Shared::new));
    let metric = session.select(|state| state.trend.unwrap_or(USUAL_METRIC));
    let (legend, count) =
        (session.select(State::legend_only), session.select(|state| state.panels));
    let scenarios = memo(move || {
        history
            .get()
            .map(|history| history.scenarios(&session.data.get().dataset))
            .unwrap_or_default()
    });
    let charts = memo(move || {
        let (data, Some(history)) = (session.data.get(), history.get()) else { return Vec::new() };
        let chart =
            |&row| Shared::new(lines::chart(&data, &history, row, metric.get(), &legend.get()));
        scenarios.get().iter().take(count.get()).map(chart).collect()
    });

    let backends = memo(move || {
        histories.get().iter().map(|own| (own.backend.clone(), value_label(&own.backend))).collect()
    });
    let change = move |change: &dyn Fn(&mut State)| {
        session.update(|state| {
            change(state);
            state.zooms.clear();
        });
    };
    let toolbar = vec![
        select(
            "Versions of",
            backends,
            memo(move || history.get().map(|own| own.backend.clone()).unwrap_or_default()),
            move |backend| change(&|state| state.history = Some(backend.clone())),
        ),
        select(
            "Metric",
            memo(move || metric_options(&session.data.get().dataset, Some(metric.get()))),
            memo(move || metric.get().print()),
            move |key| change(&|state| state.trend = Field::parse(&key)),
        ),
    ];
    let verdicts = vec![
        remark(
            "Each model, workload, accelerator and load is compared with the last release that ran it. A cell opens that comparison.",
        ),
        matrix::matrix(history),
    ];
    let trends = vec![
        chart_panels(charts),
        live(move || show_more(scenarios.read().len(), "further chart")),
    ];
    boxed(
        "stack",
        vec![
            boxed("row toolbar", toolbar),
            boxed(
                "columns wide-first",
                vec![card("Verdicts", verdicts), boxed("stack single", trends)],
            ),
        ],
    )
}

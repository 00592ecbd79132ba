//! Verdicts by version and workload.

use leptos::prelude::*;
use servescope_results::analysis::history::History;
use servescope_results::model::format;
use servescope_results::{Dataset, Field};

use crate::components::layout::{boxed, link, live, nothing, remark, span};
use crate::components::{Cell, Heading, action, caution_badge, later, table, verdict_badge};
use crate::session::Session;
use crate::shared::Shared;
use crate::state::State;
use crate::views::compare;

const MOST_WORKLOADS: usize = 6;
/// Each cell is a whole comparison, so the older versions' follow after the first paint.
const ROWS_AT_ONCE: usize = 1;

pub fn matrix(history: Memo<Option<Shared<History>>>) -> AnyView {
    let session = Session::current();
    let count = session.select(|state| state.versions);
    live(move || {
        let (data, Some(history)) = (session.data.get(), history.get()) else { return nothing() };
        let dataset = &data.dataset;
        let newest_first = (0..history.versions.len()).rev().take(count.get());
        let mut workloads = history.recent_workloads(dataset, count.get());
        let left_out = workloads.split_off(workloads.len().min(MOST_WORKLOADS)).len();

        let line = |at: usize| {
            let cells = workloads.iter().map(|workload| {
                let (data, history, workload) = (data.clone(), history.clone(), workload.clone());
                let is_newest = at + ROWS_AT_ONCE >= history.versions.len();
                let cell = move || cell(&data.dataset, &history, at, &workload).0;
                Cell(if is_newest { cell() } else { later(cell) })
            });
            [history.versions[at].label.clone().into()].into_iter().chain(cells).collect()
        };
        let headings =
            ["Version"].into_iter().chain(workloads.iter().map(String::as_str)).map(Heading::text);
        let mut parts = vec![table(
            "Verdicts by version and workload",
            headings.collect(),
            newest_first.map(line).collect(),
        )];
        if left_out > 0 {
            parts.push(remark(format!(
                "Filter by workload to see {}.",
                format::counted(left_out, "further one")
            )));
        }
        if history.versions.len() > count.get() {
            let more = move || session.update(|state| state.versions += State::default().versions);
            parts.push(boxed("row", vec![action("Show older versions", more)]));
        }
        boxed("stack tight matrix", parts)
    })
}

fn cell(dataset: &Dataset, history: &History, at: usize, workload: &str) -> Cell {
    let workloads = dataset.labels_of(Field::WorkloadName);
    if !history.versions[at].rows.iter().any(|&row| workloads.name(row) == workload) {
        return Cell(span("muted small", "not run"));
    }
    let Some(changes) = history.changes(dataset, at, Some(workload)) else {
        return Cell(span("muted small", "first measured"));
    };
    let (request, comparison) = (changes.request(), changes.into_comparison());
    let mut verdict = vec![verdict_badge(comparison.verdict), span("small", comparison.brief())];
    verdict.extend(comparison.caution(dataset).map(|_| caution_badge()));
    let mut content = vec![
        boxed("row", verdict),
        span("muted small", format!("vs {}", comparison.question.baseline)),
    ];
    content.extend(comparison.brief_coverage().map(|words| span("muted small", words)));
    let (workload, backend) = (workload.to_owned(), history.backend.clone());
    Cell(link("cell", boxed("lines", content), move |state| {
        compare::open(state, &request);
        state.filter = state
            .filter
            .clone()
            .only(Field::WorkloadName.key(), &workload)
            .only(Field::Backend.key(), &backend);
    }))
}

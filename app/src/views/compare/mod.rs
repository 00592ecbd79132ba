//! Compare: a baseline against a candidate, with a verdict.

mod charts;
mod matchup;
mod toolbar;

use leptos::prelude::*;
use servescope_results::analysis::compare::{Comparison, Matchup, Question};
use servescope_results::analysis::history::Request;
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use super::View;
use crate::components::layout::{
    blank, boxed, card, caution, live, nothing, paragraph, remark, show_more, text,
};
use crate::components::{
    Cell, Heading, caution_badge, column_label, later, table, tone, verdict_badge,
};
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::State;

pub const VIEW: View =
    View { key: "compare", label: "Compare", render, charts: charts::all, needs_rows: true };

const MOST_LISTED: usize = 40;
const INDEXED_FROM: usize = 3;
const ROWS_IN_SIGHT: usize = 12;

/// Makes a state show this comparison.
pub fn open(state: &mut State, request: &Request) {
    state.view = Some(VIEW);
    state.by = Some(request.by.clone());
    state.baseline = request.baseline.clone();
    state.candidate = Some(request.candidate.clone());
    state.zooms.clear();
}

/// The part of the state that makes the request.
#[derive(Clone, PartialEq)]
struct Asked {
    by: Option<String>,
    baseline: Option<String>,
    candidate: Option<String>,
    metrics: Vec<Field>,
}

impl Asked {
    fn of(state: &State) -> Self {
        Self {
            by: state.by.clone(),
            baseline: state.baseline.clone(),
            candidate: state.candidate.clone(),
            metrics: state.deciding.clone(),
        }
    }

    fn request(&self, dataset: &Dataset, rows: &[RowId]) -> Option<Request> {
        let by = self.by.as_deref().unwrap_or(Field::Version.key());
        let request = match &self.candidate {
            Some(candidate) if self.baseline.is_some() || by == Field::Version.key() => {
                Request::new(by, self.baseline.as_deref(), candidate)
            }
            _ => Request::likely(dataset, rows, self.by.as_deref())?,
        };
        Some(Request { metrics: self.metrics.clone(), ..request })
    }
}

fn answer(
    dataset: &Dataset,
    rows: &[RowId],
    request: Option<&Request>,
) -> Result<Comparison, String> {
    let request = request.ok_or("these runs have fewer than two values in that column. Choose another, or loosen the filters")?;
    request.answer(dataset, rows).map(Comparison::worst_first).map_err(|error| error.to_string())
}

fn render() -> AnyView {
    let session = Session::current();
    let asked = session.select(Asked::of);
    let request =
        memo(move || asked.read().request(&session.data.get().dataset, &session.rows.get()));
    let answer = memo(move || {
        answer(&session.data.get().dataset, &session.rows.get(), request.read().as_ref())
            .map(Shared::new)
    });
    let count = session.select(|state| state.panels);
    let body = live(move || {
        let comparison = match answer.get() {
            Ok(comparison) => comparison,
            Err(reason) => {
                return blank(
                    "Nothing to compare",
                    vec![remark(format!("{}{}.", reason[..1].to_ascii_uppercase(), &reason[1..]))],
                );
            }
        };
        let shown = 0..comparison.matchups.len().min(count.get());
        // The comparison's rows belong to this very data.
        let data = session.data.get_untracked();
        let banner = banner(&data.dataset, &comparison);
        let listed = comparison.clone();
        let index = if comparison.matchups.len() > ROWS_IN_SIGHT {
            later(move || index(&data.dataset, &listed))
        } else {
            index(&data.dataset, &listed)
        };
        let mut parts = vec![banner, failures(&comparison), index];
        let is_first_in_sight =
            comparison.matchups.len() < INDEXED_FROM && comparison.failures.is_empty();
        for at in shown {
            let comparison = comparison.clone();
            let section = move || matchup::section(comparison.clone(), at);
            parts.push(if at == 0 && is_first_in_sight {
                untrack(section)
            } else {
                later(section)
            });
        }
        parts.extend([
            show_more(comparison.matchups.len(), "further matchup"),
            later(move || unpartnered(&comparison)),
        ]);
        boxed("stack", parts)
    });
    boxed("stack", vec![toolbar::toolbar(session, request), body])
}

fn banner(dataset: &Dataset, comparison: &Comparison) -> AnyView {
    let Question { by, baseline, candidate, .. } = &comparison.question;
    let is_named =
        matches!(Field::from_key(by), Some(Field::Version | Field::Accelerator | Field::Backend));
    let column = if is_named { String::new() } else { column_label(by) + " " };
    let noise = if comparison.is_noise_unknown() {
        " The noise is unknown: with no repeats, a floor is assumed."
    } else {
        ""
    };
    let method = comparison.has_several_baselines(dataset).then(|| {
        remark(
            "Each model, workload, accelerator and load is compared with the last release that ran it.",
        )
    });
    let gate = if comparison.passes_gate() { "would pass" } else { "would fail" };
    view! {
        <section class=format!("card stack tight banner {}", tone(comparison.verdict))>
            <div class="row"><h2>{format!("{column}{candidate} against {baseline}")}</h2>{verdict_badge(comparison.verdict)}</div>
            {paragraph("answer", vec![text(comparison.reason())])}
            {comparison.caution(dataset).map(caution)}
            {method}
            {comparison.coverage().map(remark)}
            {remark(format!("A release gate {gate}.{noise}"))}
        </section>
    }
    .into_any()
}

fn failures(comparison: &Comparison) -> AnyView {
    let title = comparison.failures_heading();
    let failures = comparison.failures.iter().take(MOST_LISTED);
    let rows: Vec<_> = failures
        .map(|f| {
            vec![
                f.matchup.clone().into(),
                Cell::run(f.row, f.load.clone()),
                f.reason.clone().into(),
            ]
        })
        .collect();
    let headings =
        vec![Heading::wrapping("Runs of"), Heading::text("Load"), Heading::prose("What happened")];
    if rows.is_empty() {
        nothing()
    } else {
        card(title, vec![table(title, headings, rows), cut_off(comparison.failures.len())])
    }
}

/// Every matchup on a line, where they don't all fit on the first screen.
fn index(dataset: &Dataset, comparison: &Comparison) -> AnyView {
    const TITLE: &str = "By model and workload";
    if comparison.matchups.len() < INDEXED_FROM {
        return nothing();
    }
    let has_several_baselines = comparison.has_several_baselines(dataset);
    let line = |matchup: &Matchup| {
        let metric = &matchup.metrics[0];
        let mut verdict = vec![verdict_badge(matchup.verdict)];
        verdict.extend(matchup.may_be_bent(dataset).then(caution_badge));
        let mut cells = vec![
            matchup.name.clone().into(),
            Cell(boxed("named", verdict)),
            metric.field.label().into(),
            format::change(metric.mean.fraction).into(),
            metric.describe_range().into(),
        ];
        if has_several_baselines {
            cells.insert(2, comparison.baseline_of(dataset, matchup).into());
        }
        cells
    };
    let rows = comparison.matchups.iter().take(MOST_LISTED).map(line);
    let mut headings = vec![
        Heading::wrapping("Runs of"),
        Heading::text("Verdict"),
        Heading::text("Metric"),
        Heading::figure("Geometric mean"),
        Heading::figure("Range"),
    ];
    if has_several_baselines {
        headings.insert(2, Heading::text("Against"));
    }
    card(
        TITLE,
        vec![
            boxed("short", vec![table(TITLE, headings, rows.collect())]),
            cut_off(comparison.matchups.len()),
        ],
    )
}

fn unpartnered(comparison: &Comparison) -> AnyView {
    const TITLE: &str = "Not compared";
    let listed = comparison.unpartnered.iter().take(MOST_LISTED);
    let rows: Vec<Vec<Cell>> =
        listed.map(|u| [&*u.matchup, u.side, &u.loads, &u.reason].map(Cell::from).into()).collect();
    let headings = ["Runs of", "Side", "Loads", "Why"].map(Heading::wrapping).into();
    if rows.is_empty() {
        nothing()
    } else {
        card(TITLE, vec![table(TITLE, headings, rows), cut_off(comparison.unpartnered.len())])
    }
}

fn cut_off(total: usize) -> AnyView {
    if total > MOST_LISTED {
        remark(format!("The first {MOST_LISTED} of {total}. Narrow the filters for the rest."))
    } else {
        nothing()
    }
}

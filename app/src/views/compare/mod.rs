//! Compare: a baseline against a candidate, with a verdict.

mod charts;
mod matchup;

use leptos::prelude::*;
use servescope_results::compare::{Comparison, Question, Verdict, compare};
use servescope_results::sort::Sort;
use servescope_results::{Dataset, Field, RowId, history};

use super::View;
use crate::components::layout::{
    blank, boxed, card, live, nothing, paragraph, remark, show_more, text,
};
use crate::components::{
    Cell, Heading, action, checkbox, column_label, groupings, later, select, table, tone,
    verdict_badge,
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
pub fn open(state: &mut State, question: &Question) {
    state.view = Some(VIEW);
    state.by = Some(question.by.clone());
    state.baseline = Some(question.baseline.clone());
    state.candidate = Some(question.candidate.clone());
    state.zooms.clear();
}

/// The part of the state that makes the question.
#[derive(Clone, PartialEq)]
struct Asked {
    by: Option<String>,
    sides: Option<(String, String)>,
    metrics: Vec<Field>,
}

impl Asked {
    fn of(state: &State) -> Self {
        Self {
            by: state.by.clone(),
            sides: state.baseline.clone().zip(state.candidate.clone()),
            metrics: state.deciding.clone(),
        }
    }

    fn question(&self, dataset: &Dataset, rows: &[RowId]) -> Option<Question> {
        let question = match &self.sides {
            Some((baseline, candidate)) => Question::new(
                self.by.as_deref().unwrap_or(Field::Version.key()),
                baseline,
                candidate,
            ),
            None => history::likely_question(dataset, rows, self.by.as_deref())?,
        };
        Some(Question { metrics: self.metrics.clone(), ..question })
    }
}

/// With the worst matchups first.
fn answer(
    dataset: &Dataset,
    rows: &[RowId],
    question: Option<&Question>,
) -> Result<Comparison, String> {
    let question = question.ok_or("these runs have fewer than two values in that column. Choose another, or loosen the filters")?;
    let mut comparison = compare(dataset, rows, question).map_err(|error| error.to_string())?;
    let order = [Verdict::Regression, Verdict::Mixed, Verdict::Improvement, Verdict::Inconclusive];
    comparison.matchups.order_by_key(|matchup| {
        order.iter().position(|v| *v == matchup.verdict).unwrap_or(order.len())
    });
    Ok(comparison)
}

fn render() -> AnyView {
    let session = Session::current();
    let asked = session.select(Asked::of);
    let question =
        memo(move || asked.read().question(&session.data.get().dataset, &session.rows.get()));
    let answer = memo(move || {
        answer(&session.data.get().dataset, &session.rows.get(), question.read().as_ref())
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
        let listed = comparison.clone();
        let index = if comparison.matchups.len() > ROWS_IN_SIGHT {
            later(move || index(&listed))
        } else {
            index(&listed)
        };
        let mut parts = vec![banner(&comparison), failures(&comparison), index];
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
    boxed("stack", vec![toolbar(session, asked, question), body])
}

fn toolbar(session: Session, asked: Memo<Asked>, question: Memo<Option<Question>>) -> AnyView {
    let by = memo(move || {
        let by = question.get().map(|question| question.by).or(asked.get().by);
        by.unwrap_or_else(|| Field::Version.key().to_owned())
    });
    let columns = memo(move || groupings(&session.data.get().dataset, &by.get()));
    let set_by = move |column| {
        session.update(|state| {
            (state.by, state.baseline, state.candidate) = (Some(column), None, None)
        })
    };
    let change = move |change: &dyn Fn(&mut Question)| {
        if let Some(mut question) = question.get_untracked() {
            change(&mut question);
            session.update(|state| open(state, &question));
        }
    };
    let side = move |label, of: fn(&mut Question) -> &mut String| {
        let chosen = memo(move || {
            question.get().map(|mut question| of(&mut question).clone()).unwrap_or_default()
        });
        let options = memo(move || {
            let ranks = session.data.get().dataset.ranks(&by.get()).ok();
            let present = ranks
                .iter()
                .flat_map(|ranks| ranks.counted(&session.rows.get()))
                .map(|(value, _)| value.to_owned());
            let mut values: Vec<String> = present.collect();
            if !values.contains(&chosen.read()) {
                values.push(chosen.get());
            }
            values
                .into_iter()
                .map(|value| (value.clone(), crate::components::value_label(&value)))
                .collect()
        });
        select(label, options, chosen, move |value| {
            change(&|question| *of(question) = value.clone())
        })
    };
    let judges_ttft = session.select(|state| state.deciding.contains(&Field::TtftMedian));
    let set_ttft = move |is_on| {
        session.update(|state| {
            state.deciding = if is_on { vec![Field::TtftMedian] } else { Vec::new() }
        })
    };
    boxed(
        "row toolbar",
        vec![
            select("By", columns, by, set_by),
            side("Baseline", |question| &mut question.baseline),
            side("Candidate", |question| &mut question.candidate),
            action("Swap", move || {
                change(&|question| std::mem::swap(&mut question.baseline, &mut question.candidate))
            }),
            checkbox("Let TTFT decide too", judges_ttft, set_ttft),
        ],
    )
}

fn banner(comparison: &Comparison) -> AnyView {
    let Question { by, baseline, candidate, .. } = &comparison.question;
    let is_named =
        matches!(Field::from_key(by), Some(Field::Version | Field::Accelerator | Field::Backend));
    let column = if is_named { String::new() } else { column_label(by) + " " };
    let noise = if comparison.is_noise_unknown() {
        " The noise is unknown: with no repeats, a floor is assumed."
    } else {
        ""
    };
    let gate = if comparison.passes_gate() { "would pass" } else { "would fail" };
    view! {
        <section class=format!("card stack tight banner {}", tone(comparison.verdict))>
            <div class="row"><h2>{format!("{column}{candidate} against {baseline}")}</h2>{verdict_badge(comparison.verdict)}</div>
            {paragraph("answer", vec![text(comparison.reason())])}
            {remark(format!("A release gate {gate}.{noise}"))}
        </section>
    }
    .into_any()
}

fn failures(comparison: &Comparison) -> AnyView {
    const TITLE: &str = "The candidate fails where the baseline worked";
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
        card(TITLE, vec![table(TITLE, headings, rows), cut_off(comparison.failures.len())])
    }
}

/// Every matchup on a line, where they don't all fit on the first screen.
fn index(comparison: &Comparison) -> AnyView {
    const TITLE: &str = "By model and workload";
    if comparison.matchups.len() < INDEXED_FROM {
        return nothing();
    }
    let rows = comparison.matchups.iter().take(MOST_LISTED).map(|matchup| {
        let metric = &matchup.metrics[0];
        let mean = servescope_results::format::change(metric.mean.fraction);
        vec![
            matchup.name.clone().into(),
            Cell(verdict_badge(matchup.verdict)),
            metric.field.label().into(),
            mean.into(),
            metric.describe_range().into(),
        ]
    });
    let headings = vec![
        Heading::wrapping("Runs of"),
        Heading::text("Verdict"),
        Heading::text("Metric"),
        Heading::figure("Geometric mean"),
        Heading::figure("Range"),
    ];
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

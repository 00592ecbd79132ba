//! Plan: what to deploy for a workload, within some limits, and what it costs.

mod chart;
mod inputs;
mod limits;
mod ranking;

use leptos::prelude::*;
use servescope_results::RowId;
use servescope_results::analysis::advice::Question;
use servescope_results::analysis::plan::{Requirements, usual_limits};

use super::View;
use crate::chart::Chart;
use crate::components::{Later, ShowMore};
use crate::data::Data;
use crate::session::Session;
use crate::shared::Shared;
use crate::state::State;
use inputs::QuestionForm;
use ranking::{MOST_LISTED, Ranking};

pub const VIEW: View =
    View { key: "plan", label: "Plan", component: Planner, charts, needs_rows: true };

fn question(data: &Data, state: &State) -> Question {
    let limits = match &state.limits {
        Some(chosen) => chosen.0.clone(),
        None => usual_limits(&data.dataset, state.speed.0),
    };
    Question {
        requirements: Requirements { limits, prices: state.prices.clone(), demand: state.load },
        lengths: state.lengths(),
        headroom: state.headroom,
        api_price: state.api_price(),
        most: Some(MOST_LISTED),
    }
}

/// The rows of each ranking, in the order of Explore's charts.
fn scenarios(data: &Data, rows: &[RowId], question: &Question) -> Vec<Vec<RowId>> {
    question.regroup(&data.dataset, data.scenarios(rows))
}

fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let question = question(data, state);
    let chart = |rows: &Vec<RowId>| {
        chart::chart(data, &question.advise(&data.dataset, rows), &question, &state.legend())
    };
    scenarios(data, rows, &question).iter().map(chart).collect()
}

#[component]
fn Planner() -> AnyView {
    let session = Session::current();
    let question = session.select(move |state| question(&session.data.get(), state));
    let shown = session.select(|state| state.panels);
    let rankings = move || {
        let (data, question) = (session.data.get(), question.get());
        let scenarios = Shared::new(scenarios(&data, &session.rows.get(), &question));
        let ranking = |at: usize| {
            let (data, question, scenarios) = (data.clone(), question.clone(), scenarios.clone());
            view! {
                <Later is_in_sight={at == 0 && data.is_small()}>
                    <Ranking data=data.clone() rows=&scenarios[at] question=&question />
                </Later>
            }
        };
        view! {
            <div class="stack plans">
                {(0..scenarios.len().min(shown.get())).map(ranking).collect_view()}
                <ShowMore total=scenarios.len() noun="further ranking" />
            </div>
        }
    };
    view! { <div class="with-sidebar"><QuestionForm question />{rankings}</div> }.into_any()
}

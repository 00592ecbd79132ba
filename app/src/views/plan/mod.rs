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
use crate::components::ShowMore;
use crate::data::Data;
use crate::jobs::plan::{Advised, Advising, scenarios};
use crate::session::Session;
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

fn charts(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let (question, has_usual_limits) = (question(data, state), state.limits.is_none());
    let asked = Advising { question, has_usual_limits, place: 0 };
    let chart = |rows: &Vec<RowId>| {
        chart::chart(data, &Advised::of(&data.dataset, rows, &asked), &state.legend())
    };
    scenarios(data, rows, &asked.question).iter().map(chart).collect()
}

#[component]
fn Planner() -> AnyView {
    let session = Session::current();
    let question = session.select(move |state| question(&session.data.get(), state));
    let shown = session.select(|state| state.panels);
    let has_usual_limits = session.select(|state| state.limits.is_none());
    let ask = move |place| {
        session.ask(move || Advising {
            question: question.get(),
            has_usual_limits: has_usual_limits.get(),
            place,
        })
    };
    let first = ask(0);
    let total = Memo::new(move |_| first.output.get().map_or(1, |output| output.1));
    let ranking = move |place| {
        let reply = if place == 0 { first } else { ask(place) };
        reply.show(|output| view! { <Ranking output /> }.into_any())
    };
    view! {
        <div class="with-sidebar">
            <QuestionForm question />
            <div class="stack plans">
                <For each=move || 0..total.get().min(shown.get()) key=Clone::clone children=ranking />
                {move || view! { <ShowMore total=total.get() noun="further ranking" /> }}
            </div>
        </div>
    }
    .into_any()
}

//! Plan: what to deploy for a workload, within some limits, and what it costs.

mod inputs;
mod limits;
mod ranking;

use leptos::prelude::*;
use servescope_views::charts::plan::question;
use servescope_views::jobs::plan::Advising;

use crate::components::ShowMore;
use crate::session::Session;
use inputs::QuestionForm;
use ranking::Ranking;

#[component]
pub fn Planner() -> AnyView {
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

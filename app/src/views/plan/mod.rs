//! Plan: the deployments within some limits, ranked by cost, and the fleet for a load.

mod inputs;
mod ranking;

use leptos::prelude::*;
use servescope_results::analysis::plan::{Requirements, usual_limits};

use super::View;
use crate::components::{Later, ShowMore};
use crate::session::Session;
use crate::shared::Shared;
use inputs::RequirementsForm;
use ranking::Ranking;

pub const VIEW: View = View {
    key: "plan",
    label: "Plan",
    component: Planner,
    charts: |_, _, _| Vec::new(),
    needs_rows: true,
};

#[component]
fn Planner() -> AnyView {
    let session = Session::current();
    let requirements = session.select(move |state| Requirements {
        limits: match &state.limits {
            Some(chosen) => chosen.0.clone(),
            None => usual_limits(&session.data.get().dataset, state.speed.0),
        },
        prices: state.prices.clone(),
        demand: state.load,
    });
    let scenarios =
        Memo::new(move |_| Shared::new(session.data.get().scenarios(&session.rows.get())));
    let shown = session.select(|state| state.panels);
    let rankings = move || {
        let (data, requirements, scenarios) =
            (session.data.get(), requirements.get(), scenarios.get());
        let ranking = |at: usize| {
            let (data, requirements, scenarios) =
                (data.clone(), requirements.clone(), scenarios.clone());
            view! {
                <Later is_in_sight={at == 0}>
                    <Ranking data=&data rows=&scenarios[at] requirements=&requirements />
                </Later>
            }
        };
        view! {
            <div class="stack">
                {(0..scenarios.len().min(shown.get())).map(ranking).collect_view()}
                <ShowMore total=scenarios.len() noun="further ranking" />
            </div>
        }
    };
    view! { <div class="with-sidebar"><RequirementsForm requirements />{rankings}</div> }.into_any()
}

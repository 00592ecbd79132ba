//! Plan: the deployments within some limits, ranked by cost, and the fleet for a load.

mod inputs;
mod ranking;

use leptos::prelude::*;
use servescope_results::analysis::plan::{Requirements, plan_scenario};

use super::View;
use crate::components::later;
use crate::components::layout::{boxed, live, show_more};
use crate::session::Session;
use crate::shared::{Shared, memo};

pub const VIEW: View =
    View { key: "plan", label: "Plan", render, charts: |_, _, _| Vec::new(), needs_rows: true };

fn render() -> AnyView {
    let session = Session::current();
    let requirements = session.select(move |state| Requirements {
        limits: state.limits.clone().map_or_else(
            || inputs::usual_limits(&session.data.get().dataset, state.speed),
            |own| own.0,
        ),
        prices: state.prices.clone(),
        demand: state.load,
    });
    let scenarios = memo(move || Shared::new(session.data.get().scenarios(&session.rows.get())));
    let count = session.select(|state| state.panels);
    let rankings = live(move || {
        let (data, requirements, scenarios) =
            (session.data.get(), requirements.get(), scenarios.get());
        let ranking = |at: usize| {
            let (data, requirements, scenarios) =
                (data.clone(), requirements.clone(), scenarios.clone());
            let card = move || {
                ranking::card(
                    &data,
                    &plan_scenario(&data.dataset, &scenarios[at], &requirements),
                    &requirements,
                )
            };
            if at == 0 { card() } else { later(card) }
        };
        let mut parts: Vec<AnyView> = (0..scenarios.len().min(count.get())).map(ranking).collect();
        parts.push(show_more(scenarios.len(), "further ranking"));
        boxed("stack", parts)
    });
    boxed("with-sidebar", vec![inputs::form(requirements), rankings])
}

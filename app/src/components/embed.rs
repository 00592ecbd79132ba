//! One chart alone, for an iframe.

use leptos::prelude::*;

use super::run_detail;
use crate::chart::chart_card;
use crate::components::layout::live;
use crate::session::Session;
use crate::shared::{Shared, memo};

pub fn embedded_chart(id: String) -> AnyView {
    let session = Session::current();
    let chart = memo(move || {
        let state = session.state.get();
        let charts = (state.view().charts)(&session.data.get(), &session.rows.get(), &state);
        charts.into_iter().find(|chart| chart.id == id).map(Shared::new)
    });
    let exists = memo(move || chart.read().is_some());
    let whole = move || session.link(|state| state.embed = None);
    let content = move || {
        if exists.get() {
            untrack(|| chart_card(memo(move || chart.get().unwrap_or_default())))
        } else {
            view! { <p class="notice">"These results no longer have this chart. "<a href=whole>"Open the dashboard"</a></p> }.into_any()
        }
    };
    (view! { <h2 class="visually-hidden">"Chart"</h2> }, live(content), run_detail()).into_any()
}

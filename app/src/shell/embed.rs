//! One chart alone, for an iframe.

use leptos::prelude::*;
use servescope_views::charts;
use servescope_views::shared::Shared;

use super::large_site::Loading;
use super::run_detail::RunDetail;
use crate::chart::ChartCard;
use crate::session::Session;

/// The chart with this `id`, among those of the view that the link names.
#[component]
pub fn EmbeddedChart(id: String) -> AnyView {
    let session = Session::current();
    let found = Memo::new(move |_| {
        let state = session.state.get();
        let charts = charts::of_view(&session.data.get(), &session.rows.get(), &state);
        charts.into_iter().find(|chart| chart.id == id).map(Shared::new)
    });
    let exists = Memo::new(move |_| found.read().is_some());
    let content = move || {
        if !session.is_covered.get() {
            return view! { <Loading /> }.into_any();
        } else if exists.get() {
            let chart = Memo::new(move |_| found.get().unwrap_or_default());
            return view! { <ChartCard chart /> }.into_any();
        }
        view! {
            <p class="notice">
                "These results no longer have this chart. "
                <a href=session.href(|state| state.embed = None)>"Open the dashboard"</a>
            </p>
        }
        .into_any()
    };
    view! { <h2 class="visually-hidden">"Chart"</h2> {content} <RunDetail /> }.into_any()
}

//! Explore: any metric against any other, and the runs behind the charts.

mod panels;
mod runs;
mod standings;
mod toolbar;

use leptos::prelude::*;
use servescope_results::analysis::explore::CurvesQuery;

use super::View;
use crate::chart::ChartPanels;
use crate::components::{ShowMore, may_fit};
use crate::session::Session;
use crate::shared::Shared;
pub use panels::panel;
use runs::Tables;
use toolbar::Toolbar;

pub const VIEW: View = View {
    key: "explore",
    label: "Explore",
    component: Explore,
    charts: panels::charts,
    needs_rows: true,
};

#[component]
fn Explore() -> AnyView {
    let session = Session::current();
    let scenarios =
        Memo::new(move |_| Shared::new(session.data.get().scenarios(&session.rows.get())));
    let may_fit = may_fit();
    let query = session
        .select(move |state| CurvesQuery { modelled: may_fit.get(), ..panels::query(state) });
    let shown = session.select(|state| state.panels);
    let charts = Memo::new(move |_| {
        let (data, scenarios) = (session.data.get(), scenarios.get());
        let scenarios = scenarios.iter().take(shown.get());
        scenarios.map(|rows| Shared::new(panel(&data, rows, query.get()))).collect::<Vec<_>>()
    });
    let total = Memo::new(move |_| scenarios.get().len());
    view! {
        <h2 class="visually-hidden">"Charts"</h2>
        <Toolbar />
        <ChartPanels charts />
        {move || view! { <ShowMore total=total.get() noun="further chart" /> }}
        <Tables scenarios />
    }
    .into_any()
}

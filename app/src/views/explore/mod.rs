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
use crate::jobs::explore::Panels;
use crate::session::Session;
use crate::shared::Shared;
pub use panels::chart;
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
    let may_fit = may_fit();
    let query = session
        .select(move |state| CurvesQuery { modelled: may_fit.get(), ..panels::query(state) });
    let shown = session.select(|state| state.panels);
    let charts =
        session.ask(move || Panels { query: query.get(), most: shown.get() }).show(|output| {
            let data = Session::current().data;
            let charts = Memo::new(move |_| {
                output.get().0.iter().map(|panel| Shared::new(chart(&data.get(), panel))).collect()
            });
            let total = Memo::new(move |_| output.get().1);
            view! {
                <ChartPanels charts />
                {move || view! { <ShowMore total=total.get() noun="further chart" /> }}
            }
            .into_any()
        });
    view! { <h2 class="visually-hidden">"Charts"</h2> <Toolbar /> {charts} <Tables /> }.into_any()
}

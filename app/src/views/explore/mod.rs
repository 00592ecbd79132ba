//! Explore: any metric against any other, and the runs behind the charts.

mod runs;
mod standings;
mod toolbar;

use leptos::prelude::*;
use servescope_results::analysis::explore::CurvesQuery;
use servescope_views::charts::explore::{self, chart};
use servescope_views::jobs::explore::Panels;
use servescope_views::shared::Shared;

use crate::chart::ChartPanels;
use crate::components::{ShowMore, may_fit};
use crate::session::Session;
use runs::Tables;
use toolbar::Toolbar;

#[component]
pub fn Explore() -> AnyView {
    let session = Session::current();
    let may_fit = may_fit();
    let query = session
        .select(move |state| CurvesQuery { modelled: may_fit.get(), ..explore::query(state) });
    let shown = session.select(|state| state.panels);
    let drawn = RwSignal::new(Vec::new());
    let charts =
        session.ask(move || Panels { query: query.get(), most: shown.get() }).show(move |output| {
            let data = Session::current().data;
            let charts = Memo::new(move |_| {
                output.get().0.iter().map(|panel| Shared::new(chart(&data.get(), panel))).collect()
            });
            Effect::new(move || drawn.set(charts.get()));
            let total = Memo::new(move |_| output.get().1);
            view! {
                <ChartPanels charts />
                {move || view! { <ShowMore total=total.get() noun="further chart" /> }}
            }
            .into_any()
        });
    view! { <h2 class="visually-hidden">"Charts"</h2> <Toolbar /> {charts} <Tables charts=drawn.read_only() /> }.into_any()
}

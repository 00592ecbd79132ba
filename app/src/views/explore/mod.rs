//! Explore: any metric against any other, and the runs behind the charts.

mod panels;
mod runs;
mod standings;

use leptos::prelude::*;
use servescope_results::Field;

use super::View;
use crate::chart::ChartPanels;
use crate::components::{Checkbox, Select, ShowMore, groupings, metric_options};
use crate::session::Session;
use crate::shared::Shared;
use crate::state::Text;
pub use panels::panel;
use runs::Tables;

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
    let query = session.select(panels::query);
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

#[component]
fn Toolbar() -> AnyView {
    let session = Session::current();
    let x = session.select(|state| state.x);
    let set_x = move |key: String| {
        session.update_axes(|state| state.x = Field::parse(&key).unwrap_or(state.x))
    };
    // Output per GPU is the default, which gives way to the total where no GPU count is known.
    let y = session.select(|state| state.y.unwrap_or(Field::OutputPerGpu));
    let set_y = move |key: String| {
        let y = Field::parse(&key).filter(|&y| y != Field::OutputPerGpu);
        session.update_axes(|state| state.y = y)
    };
    let colour = session.select(|state| state.colour.clone());
    view! {
        <div class="row toolbar" role="group" aria-label="Chart options">
            <AxisControls
                label="Y axis"
                metric=y
                on_choose=set_y
                is_log=session.select(|state| state.log_y)
                on_log=move |is_on: bool| session.update_axes(|state| state.log_y = is_on)
            />
            <AxisControls
                label="X axis"
                metric=x
                on_choose=set_x
                is_log=session.select(|state| state.log_x)
                on_log=move |is_on: bool| session.update_axes(|state| state.log_x = is_on)
            />
            <Select
                label="Colour"
                options=move || groupings(&session.data.get().dataset, &colour.get())
                chosen=colour
                on_choose=move |key: String| session.update(|state| state.colour = key)
            />
            <Checkbox
                label="Frontier"
                is_checked=session.select(|state| state.frontier)
                on_toggle=move |is_on: bool| session.update(|state| state.frontier = is_on)
            />
            <Checkbox
                label="All curves"
                is_checked=session.select(|state| state.all_curves)
                on_toggle=move |is_on: bool| session.update(|state| state.all_curves = is_on)
            />
        </div>
    }
    .into_any()
}

/// The choice of one axis's metric, and of a logarithmic scale for it.
#[component]
fn AxisControls(
    label: &'static str,
    metric: Memo<Field>,
    #[prop(into)] on_choose: Callback<String>,
    is_log: Memo<bool>,
    #[prop(into)] on_log: Callback<bool>,
) -> AnyView {
    let data = Session::current().data;
    let options = move || metric_options(&data.get().dataset, Some(metric.get()));
    view! {
        <div class="row">
            <Select label options chosen=move || metric.get().print() on_choose />
            <Checkbox label="Log" is_checked=is_log on_toggle=on_log />
        </div>
    }
    .into_any()
}

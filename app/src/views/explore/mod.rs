//! Explore: any metric against any other, and the runs behind the charts.

mod panels;
mod runs;
mod standings;

use leptos::prelude::*;
use servescope_results::Field;

use super::View;
use crate::chart::chart_panels;
use crate::components::layout::{live, show_more};
use crate::components::{checkbox, groupings, metric_options, select};
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::{State, Text};
pub use panels::panel;

pub const VIEW: View =
    View { key: "explore", label: "Explore", render, charts: panels::charts, needs_rows: true };

fn render() -> AnyView {
    let session = Session::current();
    let scenarios = memo(move || Shared::new(session.data.get().scenarios(&session.rows.get())));
    let options = session.select(panels::options);
    let count = session.select(|state| state.panels);
    let charts = memo(move || {
        let (data, options) = (session.data.get(), options.get());
        scenarios
            .get()
            .iter()
            .take(count.get())
            .map(|rows| Shared::new(panel(&data, rows, &options, &[])))
            .collect()
    });
    let total = memo(move || scenarios.get().len());
    view! {
        <h2 class="visually-hidden">"Charts"</h2>
        {toolbar(session)}
        {chart_panels(charts)}
        {live(move || show_more(total.get(), "further chart"))}
        {runs::section(scenarios)}
    }
    .into_any()
}

fn toolbar(session: Session) -> impl IntoView {
    // A zoom is a range of the old axes, and means nothing on new ones.
    let change_axes = move |change: &dyn Fn(&mut State)| {
        session.update(|state| {
            change(state);
            state.zooms.clear();
        });
    };
    let metrics = move |chosen: fn(&State) -> Field| {
        let chosen = session.select(chosen);
        let options = memo(move || metric_options(&session.data.get().dataset, Some(chosen.get())));
        (options, memo(move || chosen.get().key().to_owned()))
    };
    let (x_options, x) = metrics(|state| state.x);
    let (y_options, y) = metrics(|state| state.y.unwrap_or(Field::OutputPerGpu));
    let colour = session.select(|state| state.colour.clone());
    let colours = memo(move || groupings(&session.data.get().dataset, &colour.get()));
    let set_y = move |key: String| {
        change_axes(&|state| state.y = Field::parse(&key).filter(|&y| y != Field::OutputPerGpu))
    };
    let set_x =
        move |key: String| change_axes(&|state| state.x = Field::parse(&key).unwrap_or(state.x));
    view! {
        <div class="row toolbar" role="group" aria-label="Chart options">
            <div class="row">
                {select("Y axis", y_options, y, set_y)}
                {checkbox("Log", session.select(|s| s.log_y), move |on| change_axes(&|s| s.log_y = on))}
            </div>
            <div class="row">
                {select("X axis", x_options, x, set_x)}
                {checkbox("Log", session.select(|s| s.log_x), move |on| change_axes(&|s| s.log_x = on))}
            </div>
            {select("Colour", colours, colour, move |key| session.update(|s| s.colour = key))}
            {checkbox("Frontier", session.select(|s| s.frontier), move |on| session.update(|s| s.frontier = on))}
            {checkbox("All curves", session.select(|s| s.all_curves), move |on| session.update(|s| s.all_curves = on))}
        </div>
    }
}

//! Explore: any metric against any other, and the runs behind the charts.

mod panels;
mod runs;

use leptos::prelude::*;
use servescope_results::{Field, curves, format};

use super::View;
use crate::chart::chart_panels;
use crate::components::{checkbox, dimensions, metric_options, select};
use crate::session::Session;
use crate::shared::Shared;
use crate::state::{State, Text};
use panels::Options;

pub const VIEW: View =
    View { key: "explore", label: "Explore", render, charts: panels::charts, needs_rows: true };

fn render() -> AnyView {
    let session = Session::current();
    let scenarios = Memo::new(move |_| {
        Shared::new(curves::richest_scenarios(&session.data.get().dataset, &session.rows.get()))
    });
    let options = session.select(Options::of);
    let count = session.select(|state| state.panels);
    let charts = Memo::new(move |_| {
        let (data, options) = (session.data.get(), options.get());
        scenarios
            .get()
            .iter()
            .take(count.get())
            .map(|rows| Shared::new(panels::panel(&data, rows, &options)))
            .collect()
    });
    let more = move || {
        let left_out =
            scenarios.get().len().checked_sub(count.get()).filter(|&left_out| left_out > 0)?;
        let show_more = move |_| session.update(|state| state.panels += State::default().panels);
        Some(view! {
            <p class="row muted">
                <button class="button" on:click=show_more>"Show more charts"</button>
                {format!("{} of model and workload not shown.", format::counted(left_out, "further pair"))}
            </p>
        })
    };
    view! {
        <h2 class="visually-hidden">"Charts"</h2>
        {toolbar(session)}
        {chart_panels(charts)}
        {more}
        {runs::section()}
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
        let options =
            Memo::new(move |_| metric_options(&session.data.get().dataset, Some(chosen.get())));
        (options, Memo::new(move |_| chosen.get().key().to_owned()))
    };
    let (x_options, x) = metrics(|state| state.x);
    let (y_options, y) = metrics(|state| state.y.unwrap_or(Field::OutputPerGpu));
    let colours = Memo::new(move |_| {
        let mut columns = dimensions(&session.data.get().dataset);
        columns.retain(|(key, _)| !Field::from_key(key).is_some_and(Field::is_metric));
        columns
    });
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
            {select("Colour", colours, session.select(|s| s.colour.clone()), move |key| session.update(|s| s.colour = key))}
            {checkbox("Frontier", session.select(|s| s.frontier), move |on| session.update(|s| s.frontier = on))}
            {checkbox("All curves", session.select(|s| s.all_curves), move |on| session.update(|s| s.all_curves = on))}
        </div>
    }
}

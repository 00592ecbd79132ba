//! The controls that choose the axes and the lines of every chart.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::explore::CostAxis;
use servescope_views::state::Text;

use crate::components::{Checkbox, PriceLines, Select, groupings, metric_options};
use crate::session::Session;

/// The columns that are offered one frontier for each value. A link may name any other.
const FRONTIER_COLUMNS: [Field; 3] = [Field::Accelerator, Field::Backend, Field::Version];
/// Stands for cost among an axis's metrics. No column has this key.
const COST: &str = "\u{1}cost";

#[component]
pub fn Toolbar() -> AnyView {
    let session = Session::current();
    let colour = session.select(|state| state.colour.clone());
    let frontier_per = session.select(|state| state.frontier_per.clone().unwrap_or_default());
    let frontier_options = move || {
        let (data, chosen) = (session.data.get(), frontier_per.get());
        let mut columns = groupings(&data.dataset, &chosen);
        columns.retain(|(key, _)| {
            !key.is_empty()
                && (*key == chosen || FRONTIER_COLUMNS.iter().any(|field| field.key() == key))
        });
        let frontiers = columns
            .into_iter()
            .map(|(key, label)| (key, format!("One frontier per {}", label.to_lowercase())));
        Vec::from_iter(
            [(String::new(), "One per deployment".to_owned())].into_iter().chain(frontiers),
        )
    };
    let set_frontiers = move |key: String| {
        session.update(|state| state.frontier_per = Some(key).filter(|key| !key.is_empty()))
    };
    let has_deployments = Memo::new(move |_| frontier_per.read().is_empty());
    let deployment_options = move || {
        view! {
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
        }
    };
    let shows_cost = session.select(|state| state.cost.is_some());
    let prices = || view! { <div class="row price-bar" role="group" aria-label="US dollars per GPU-hour"><PriceLines /></div> };
    view! {
        <div class="row toolbar" role="group" aria-label="Chart options">
            <AxisControls label="Y axis" axis=CostAxis::Y />
            <AxisControls label="X axis" axis=CostAxis::X />
            <Select label="Lines" options=frontier_options chosen=frontier_per on_choose=set_frontiers />
            {move || has_deployments.get().then(deployment_options)}
        </div>
        {move || shows_cost.get().then(prices)}
    }
    .into_any()
}

/// The choice of one axis's metric, and of a logarithmic scale for it.
#[component]
fn AxisControls(label: &'static str, axis: CostAxis) -> AnyView {
    let session = Session::current();
    let is_x = axis == CostAxis::X;
    // Output per GPU is the default, which gives way to the total where no GPU count is known.
    let metric = session
        .select(move |state| if is_x { state.x } else { state.y.unwrap_or(Field::OutputPerGpu) });
    let chosen = session.select(move |state| {
        if state.cost == Some(axis) { COST.to_owned() } else { metric.get().print() }
    });
    let options = move || {
        let tokens = session.data.get().dataset.counted_tokens();
        let cost = (COST.to_owned(), format!("Cost per million {tokens} tokens"));
        Vec::from_iter(
            [cost]
                .into_iter()
                .chain(metric_options(&session.data.get().dataset, Some(metric.get()))),
        )
    };
    let on_choose = move |key: String| {
        session.update_axes(|state| {
            // One user's cost is many times a full server's, and would squeeze the contenders flat.
            if key == COST || state.cost == Some(axis) {
                *if is_x { &mut state.log_x } else { &mut state.log_y } = key == COST;
            }
            state.cost =
                if key == COST { Some(axis) } else { state.cost.filter(|&other| other != axis) };
            match Field::parse(&key) {
                Some(field) if is_x => state.x = field,
                Some(field) => state.y = Some(field).filter(|&y| y != Field::OutputPerGpu),
                None => {}
            }
        })
    };
    let is_log = session.select(move |state| if is_x { state.log_x } else { state.log_y });
    let on_log = move |is_on: bool| {
        session.update_axes(|state| *if is_x { &mut state.log_x } else { &mut state.log_y } = is_on)
    };
    view! {
        <div class="row">
            <Select label options chosen on_choose />
            <Checkbox label="Log" is_checked=is_log on_toggle=on_log />
        </div>
    }
    .into_any()
}

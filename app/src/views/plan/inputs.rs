//! The limits, load and prices that a plan is made for.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::plan::{Demand, DemandUnit, Requirements, typical_limit};
use servescope_results::dataset::config::Price;
use servescope_results::model::limit::{Limit, Relation};
use servescope_results::model::schema::Unit;

use crate::components::{
    Card, Checklist, Choice, Menu, NumberField, Remark, Select, metric_options,
};
use crate::session::Session;
use crate::state::{Limits, Text};

#[component]
pub fn RequirementsForm(requirements: Memo<Requirements>) -> AnyView {
    let session = Session::current();
    // A line is known by its place and its kind, so that it stays when only its value changes.
    let limits = move || {
        let limits = requirements.get().limits.into_iter().enumerate();
        limits.map(|(at, limit)| (at, limit.field, limit.relation)).collect::<Vec<_>>()
    };
    let limit_line = move |(at, field, relation): (usize, Field, Relation)| {
        view! { <LimitLine requirements at field relation /> }
    };
    let accelerators = move || {
        let ranks = session.data.get().dataset.ranks_of(Field::Accelerator);
        let present =
            ranks.counted(&session.rows.get()).into_iter().filter(|(name, _)| !name.is_empty());
        present.map(|(name, _)| name.to_owned()).collect::<Vec<_>>()
    };
    view! {
        <Card title="Requirements">
            <div class="stack tight">
                <h3>"Limits"</h3>
                <For each=limits key=|line| format!("{line:?}") children=limit_line />
                <div class="row">
                    <Menu label=|| "Choose limits" button_class="button">
                        <LimitPicker requirements />
                    </Menu>
                </div>
            </div>
            <div class="stack tight"><h3>"Load to serve"</h3><LoadLine /></div>
            <div class="stack tight">
                <h3>"Prices"</h3>
                <Remark text="US dollars per GPU-hour. None is assumed." />
                <For each=accelerators key=Clone::clone let:accelerator>
                    <PriceLine requirements accelerator />
                </For>
            </div>
        </Card>
    }
    .into_any()
}

/// Changes the limits in force, which may be the usual ones, and puts them in the state.
fn edit_limits(
    session: Session,
    requirements: Memo<Requirements>,
    edit: impl FnOnce(&mut Vec<Limit>),
) {
    let mut limits = requirements.get_untracked().limits;
    edit(&mut limits);
    session.update(|state| state.limits = Some(Limits(limits)));
}

/// A box for the value of the limit at the place `at`.
#[component]
fn LimitLine(
    requirements: Memo<Requirements>,
    at: usize,
    field: Field,
    relation: Relation,
) -> AnyView {
    let session = Session::current();
    let value = move || {
        requirements.read().limits.get(at).map(|limit| limit.value.to_string()).unwrap_or_default()
    };
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        // The unit stands beside the box, so a bare number is in it.
        let value = Limit::parse_value(field, &format!("{typed}{}", field.unit().symbol()))
            .or_else(|_| Limit::parse_value(field, &typed))
            .map_err(|_| "Write digits only.")?;
        edit_limits(session, requirements, |limits| limits[at].value = value);
        Ok(())
    };
    // There is little room beside the box, and the metric's name says "per what" already.
    let unit = match field.unit() {
        Unit::TokensPerSecondPerGpu | Unit::TokensPerSecondPerUser => Unit::TokensPerSecond,
        unit => unit,
    };
    let name = format!("{} {}", field.label(), relation.sign());
    view! {
        <div class="input-line">
            <span title=field.spec().definition>{name}</span>
            <NumberField label=field.label_with_unit() value on_enter />
            <span class="muted small">{unit.symbol()}</span>
        </div>
    }
    .into_any()
}

/// A checklist of the metrics to limit.
#[component]
fn LimitPicker(requirements: Memo<Requirements>) -> AnyView {
    let session = Session::current();
    let choices = move || {
        let (data, limits) = (session.data.get(), requirements.get().limits);
        // A link may limit a metric that the results lack. Listing it lets the user remove it.
        let unmeasured = limits
            .iter()
            .filter(|limit| data.dataset.table().column(limit.field).is_empty())
            .map(|limit| (limit.field.print(), limit.field.label().to_owned()));
        let choice = |(value, label): (String, String)| {
            let is_checked = limits.iter().any(|limit| limit.field.key() == value);
            Choice { value, label, count: None, is_checked }
        };
        let options = metric_options(&data.dataset, None).into_iter().chain(unmeasured);
        options.map(choice).collect::<Vec<_>>()
    };
    let on_toggle = move |key: String, is_on: bool| {
        let Some(field) = Field::parse(&key) else { return };
        let (data, rows) = (session.data.get_untracked(), session.rows.get_untracked());
        edit_limits(session, requirements, |limits| {
            limits.retain(|limit| limit.field != field);
            limits.extend(is_on.then(|| typical_limit(&data.dataset, &rows, field)));
        });
    };
    view! { <Checklist subject="metrics" choices on_toggle /> }.into_any()
}

/// The amount and the unit of the load that the fleet must serve.
#[component]
fn LoadLine() -> AnyView {
    let session = Session::current();
    let demand = session.select(|state| state.load);
    // The unit may be chosen before there is an amount to keep it with.
    let chosen_unit = RwSignal::new(DemandUnit::default());
    let unit = Memo::new(move |_| demand.get().map_or(chosen_unit.get(), |demand| demand.unit));
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let parsed = (!typed.is_empty())
            .then(|| format!("{typed}{}", unit.get_untracked().key()).parse::<Demand>());
        let demand = parsed.transpose().map_err(|_| "Write digits only, above 0.")?;
        session.update(|state| state.load = demand);
        Ok(())
    };
    let set_unit = move |key: String| {
        let unit = DemandUnit::ALL.into_iter().find(|unit| unit.key() == key).unwrap_or_default();
        chosen_unit.set(unit);
        session.update(|state| state.load = state.load.map(|demand| Demand { unit, ..demand }));
    };
    let amount = move || demand.get().map(|demand| demand.amount.to_string()).unwrap_or_default();
    let units = DemandUnit::ALL.map(|unit| (unit.key().to_owned(), unit.label().to_owned()));
    view! {
        <div class="row nowrap-row">
            <NumberField label="Load to serve" placeholder="none" value=amount on_enter />
            <Select
                label="Unit of the load"
                hide_label=true
                options=units.to_vec()
                chosen=move || unit.get().key().to_owned()
                on_choose=set_unit
            />
        </div>
    }
    .into_any()
}

/// A box for the price of one accelerator.
#[component]
fn PriceLine(requirements: Memo<Requirements>, accelerator: String) -> AnyView {
    let session = Session::current();
    let label = format!("Price of {accelerator}");
    let name = StoredValue::new(accelerator.clone());
    let value = move || {
        let price = requirements.read().price(&session.data.get().dataset, &name.read_value());
        price.map(|price| price.usd_per_gpu_hour().to_string()).unwrap_or_default()
    };
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        let parsed = (!typed.is_empty()).then(|| typed.parse::<Price>());
        let price = parsed.transpose().map_err(|_| "Write digits only, above 0.")?;
        session.update(|state| {
            state.prices.retain(|priced, _| !priced.eq_ignore_ascii_case(&name.read_value()));
            state.prices.extend(price.map(|price| (name.get_value(), price)));
        });
        Ok(())
    };
    view! {
        <div class="input-line">
            <span>{accelerator}</span>
            <NumberField label placeholder="none" value on_enter />
            <span class="muted small">"$/h"</span>
        </div>
    }
    .into_any()
}

//! The limits that a plan is made for.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::advice::Question;
use servescope_results::analysis::plan::typical_limit;
use servescope_results::model::format;
use servescope_results::model::limit::{Limit, Relation};
use servescope_results::model::schema::Unit;
use servescope_views::state::{Limits, Text};

use crate::components::{Checklist, Choice, InputLine, Menu, NumberField, Remark, metric_options};
use crate::session::Session;

/// A line for each limit, and a menu to choose them.
#[component]
pub fn LimitLines(question: Memo<Question>) -> AnyView {
    let limits = Memo::new(move |_| question.read().requirements.limits.clone());
    // A line is known by its place and its kind, so that it stays when only its value changes.
    let lines = move || {
        Vec::from_iter(
            limits
                .get()
                .into_iter()
                .enumerate()
                .map(|(at, limit)| (at, limit.field, limit.relation)),
        )
    };
    let line = move |(at, field, relation): (usize, Field, Relation)| {
        view! { <LimitLine limits at field relation /> }
    };
    view! {
        <For each=lines key=|line| format!("{line:?}") children=line />
        <div class="row">
            <Menu label=|| "Choose limits" button_class="button"><LimitPicker limits /></Menu>
        </div>
    }
    .into_any()
}

/// Changes the limits in force, which may be the usual ones, and puts them in the state.
fn edit_limits(session: Session, limits: Memo<Vec<Limit>>, edit: impl FnOnce(&mut Vec<Limit>)) {
    let mut limits = limits.get_untracked();
    edit(&mut limits);
    session.update(|state| state.limits = Some(Limits(limits)));
}

/// A box for the value of the limit at the place `at`.
#[component]
fn LimitLine(limits: Memo<Vec<Limit>>, at: usize, field: Field, relation: Relation) -> AnyView {
    let session = Session::current();
    let value =
        move || limits.read().get(at).map(|limit| format::exact(limit.value)).unwrap_or_default();
    let on_enter = move |typed: String| -> Result<(), &'static str> {
        // The unit stands beside the box, so a bare number is in it.
        let value = format::parse_amount(&typed).filter(|&value| value >= 0.0);
        let value = value
            .or_else(|| Limit::parse_value(field, &typed).ok())
            .ok_or("Write a number such as 20 or 5,000.")?;
        edit_limits(session, limits, |limits| limits[at].value = value);
        Ok(())
    };
    // There is little room beside the box, and the metric's name says "per what" already.
    let unit = match field.unit() {
        Unit::TokensPerSecondPerGpu | Unit::TokensPerSecondPerUser => Unit::TokensPerSecond,
        unit => unit,
    };
    let name = format!("{} {}", field.label(), relation.sign());
    view! {
        <div>
            <InputLine name unit=unit.symbol()>
                <NumberField label=field.label_with_unit() value on_enter />
            </InputLine>
            <Remark text=Limit { field, relation, value: 0.0 }.meaning() />
        </div>
    }
    .into_any()
}

/// A checklist of the metrics to limit.
#[component]
fn LimitPicker(limits: Memo<Vec<Limit>>) -> AnyView {
    let session = Session::current();
    let choices = move || {
        let (data, limits) = (session.data.get(), limits.get());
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
        edit_limits(session, limits, |limits| {
            limits.retain(|limit| limit.field != field);
            limits.extend(is_on.then(|| typical_limit(&data.dataset, &rows, field)));
        });
    };
    view! { <Checklist subject="metrics" choices on_toggle /> }.into_any()
}

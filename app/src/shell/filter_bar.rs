//! The filters that every view shares.

use std::collections::BTreeSet;

use leptos::prelude::*;
use servescope_results::dataset::condition::{Condition, Relation};
use servescope_results::dataset::manifest::SPLIT_BY;
use servescope_results::model::format;
use servescope_results::model::names::natural_order;
use servescope_results::model::schema::Kind;
use servescope_results::{Dataset, Field, Filter};
use servescope_views::state::{MAIN_FILTERS, State, is_main_filter};

use crate::components::{
    ActionButton, Checklist, Choice, InputLine, Menu, NumberField, chosen_in, column_label,
    dimensions, value_label,
};
use crate::data::Inputs;
use crate::session::Session;

#[component]
pub fn FilterBar() -> AnyView {
    let session = Session::current();
    let columns = session.select(|state| {
        let main = MAIN_FILTERS.iter().map(|field| field.key().to_owned());
        main.chain(further_columns(state)).collect::<Vec<_>>()
    });
    let is_filtered = session.select(|state| !state.filter.is_empty());
    let clear = move || session.update(|state| state.filter = Filter::default());
    let tally = move || {
        let (shown, loaded) = (session.rows.get().len(), session.data.get().dataset.len());
        let runs = format::counted(loaded + session.inputs.read().rows_elsewhere(), "run");
        if is_filtered.get() && session.is_covered.get() {
            format!("{} of {runs}", format::count(shown))
        } else {
            runs
        }
    };
    view! {
        <div class="filters row" role="group" aria-label="Filters">
            <For each=move || columns.get() key=Clone::clone let:column>
                <ColumnFilter column />
            </For>
            <Menu label=|| "More"><ColumnPicker /></Menu>
            <Show when=move || is_filtered.get()>
                <ActionButton label="Clear filters" on_press=clear />
            </Show>
            <span class="tally muted small" role="status">{tally}</span>
        </div>
    }
    .into_any()
}

/// The columns in the bar besides the main ones: those that the user added or filters by.
fn further_columns(state: &State) -> BTreeSet<String> {
    let columns = state.facets.iter().map(String::as_str).chain(state.filter.columns());
    columns.filter(|column| !is_main_filter(column)).map(str::to_owned).collect()
}

/// A menu of one column's values. Its button says which of them are chosen.
#[component]
fn ColumnFilter(column: String) -> AnyView {
    let session = Session::current();
    let column = StoredValue::new(column);
    let name = move || column_label(&column.read_value());
    let chosen = session.select(move |state| chosen_in(&state.filter, &column.read_value()));
    let label = move || {
        let summary = match chosen.get().as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(format!("{} chosen", several.len())),
        };
        (name(), summary.map(|text| view! { <span class="chosen">{text}</span> })).into_any()
    };
    let field = Field::from_key(&column.read_value());
    let is_time = field.is_some_and(|field| field.kind() == Kind::Time);
    // Hardly two runs share a measurement, so a list of its values would be of no use.
    let metric = field.filter(|field| field.is_metric());
    let button_class = move || if chosen.read().is_empty() { "button" } else { "button active" };
    let choices = move || {
        let (filter, column) = (&session.state.read().filter, &column.read_value());
        let mut choices = choices(&session.data.get().dataset, filter, column);
        add_unloaded(&mut choices, &session.inputs.read(), filter, column);
        choices
    };
    let change = move |change: &dyn Fn(&mut Filter, &str)| {
        let column = column.get_value();
        session.update(|state| {
            change(&mut state.filter, &column);
            // A further column stays in the bar when its last value is unticked.
            state.facets.extend(Some(column).filter(|column| !is_main_filter(column)));
        });
    };
    let on_toggle = move |value: String, is_on: bool| {
        change(&|filter, column| {
            if is_on { filter.add(column, &value) } else { filter.remove(column, &value) }
        });
    };
    view! {
        <Menu label button_class>
            {is_time.then(|| view! { <DayRange column=column.get_value() /> })}
            {match metric {
                Some(field) => view! { <FigureRange field /> }.into_any(),
                None => view! { <Checklist subject=name().to_lowercase() choices on_toggle /> }.into_any(),
            }}
            <ActionButton label="Clear" on_press=move || change(&Filter::clear) />
        </Menu>
    }
    .into_any()
}

/// A column's values, each counted under the other columns' filters.
fn choices(dataset: &Dataset, filter: &Filter, column: &str) -> Vec<Choice> {
    let Ok(ranks) = dataset.ranks(column) else { return Vec::new() };
    let counts = ranks.labels().counts(filter.clone().without(column).rows(dataset));
    let choice = |&code: &u32| {
        let value = &ranks.labels().names()[code as usize];
        let count = Some(counts[code as usize]);
        Choice {
            value: value.clone(),
            label: value_label(value),
            count,
            is_checked: filter.contains(column, value),
        }
    };
    let (absent, mut choices): (Vec<Choice>, Vec<Choice>) =
        ranks.ordered_codes().iter().map(choice).partition(|choice| choice.count == Some(0));
    choices.extend(absent);
    choices
}

/// Adds the values in a large site's other files. Their rows can be counted only under filters
/// that the site's list knows of.
fn add_unloaded(choices: &mut Vec<Choice>, inputs: &Inputs, filter: &Filter, column: &str) {
    let Some(at) = SPLIT_BY.iter().position(|field| field.key() == column) else { return };
    let others = filter.clone().without(column);
    let is_countable = others.conditions().next().is_none()
        && others.columns().all(|key| SPLIT_BY.iter().any(|field| field.key() == key));
    let may_pass = inputs.manifest.may_pass(&others, &|_, _| false);
    for holding @ (values, rows) in inputs.unloaded().flat_map(|source| &source.contents) {
        let Some(value) = values.get(at) else { continue };
        if choices.iter().all(|choice| choice.value != *value) {
            choices.push(Choice {
                value: value.clone(),
                label: value_label(value),
                count: Some(0),
                is_checked: filter.contains(column, value),
            });
        }
        for choice in
            choices.iter_mut().filter(|choice| choice.value == *value && may_pass(holding))
        {
            choice.count = choice.count.filter(|_| is_countable).map(|count| count + rows);
        }
    }
    if inputs.manifest.holdings().next().is_some() {
        choices.sort_by(|a, b| natural_order(&a.value, &b.value));
    }
}

/// The value of a column's condition, which is empty where there is none.
fn bound(session: Session, column: &str, relation: Relation) -> String {
    let state = session.state.read();
    let found = state.filter.conditions().find(|it| it.column == column && it.relation == relation);
    found.map_or(String::new(), |condition| condition.value.clone())
}

fn set_bound(session: Session, column: &str, relation: Relation, value: String) {
    session.update(|state| {
        state.facets.insert(column.to_owned());
        state.filter.waive(column, relation);
        if !value.is_empty() {
            state.filter.require(Condition { column: column.to_owned(), relation, value });
        }
    });
}

/// The first and the last day that a column of times may have.
#[component]
fn DayRange(column: String) -> AnyView {
    let (session, column) = (Session::current(), StoredValue::new(column));
    let line = |(label, relation): (&'static str, Relation)| {
        let day = move || bound(session, &column.read_value(), relation);
        let set_day = move |event| {
            set_bound(session, &column.get_value(), relation, event_target_value(&event))
        };
        view! { <label class="option"><span class="name">{label}</span><input type="date" prop:value=day on:change=set_day /></label> }
    };
    [("From", Relation::AtLeast), ("To", Relation::AtMost)].map(line).into_any()
}

/// The least and the most that a measurement may be.
#[component]
fn FigureRange(field: Field) -> AnyView {
    let session = Session::current();
    let line = |(name, relation): (&'static str, Relation)| {
        let value = move || bound(session, field.key(), relation);
        let on_enter = move |typed: String| -> Result<(), &'static str> {
            let number =
                (!typed.is_empty()).then(|| format::parse_amount(&typed).ok_or("Write a number."));
            let value = number.transpose()?.map_or(String::new(), |number| number.to_string());
            set_bound(session, field.key(), relation, value);
            Ok(())
        };
        view! { <InputLine name unit=field.unit().symbol()><NumberField label=name placeholder="any" value on_enter /></InputLine> }
    };
    let lines = [("At least", Relation::AtLeast), ("At most", Relation::AtMost)].map(line);
    view! { <div class="stack tight figure-range">{lines}</div> }.into_any()
}

/// A checklist of the further columns that the bar can have.
#[component]
fn ColumnPicker() -> AnyView {
    let session = Session::current();
    let choices = move || {
        let (data, shown) = (session.data.get(), further_columns(&session.state.read()));
        let offered = dimensions(&data.dataset).into_iter().filter(|(key, _)| !is_main_filter(key));
        offered
            .map(|(value, label)| Choice {
                is_checked: shown.contains(&value),
                value,
                label,
                count: None,
            })
            .collect::<Vec<_>>()
    };
    let on_toggle = move |column: String, is_on: bool| {
        session.update(|state| {
            if is_on {
                state.facets.insert(column);
            } else {
                state.facets.remove(&column);
                state.filter.clear(&column);
            }
        });
    };
    view! { <Checklist subject="columns" choices on_toggle /> }.into_any()
}

//! The filters that every view shares.

use std::collections::BTreeSet;

use leptos::prelude::*;
use servescope_results::model::format;
use servescope_results::model::sort::Sort;
use servescope_results::{Dataset, Field, Filter};

use super::{Choice, Menu, action, checklist, column_label};
use crate::components::layout::{keyed, live};
use crate::session::Session;
use crate::state::{MAIN_FILTERS, State, is_main_filter};

pub fn filter_bar() -> AnyView {
    let session = Session::current();
    let columns = session.select(|state| {
        let main = MAIN_FILTERS.iter().map(|field| field.key().to_owned());
        main.chain(further_columns(state)).collect::<Vec<_>>()
    });
    let is_filtered = session.select(|state| !state.filter.is_empty());
    let clear = move || session.update(|state| state.filter = Filter::default());
    let tally = move || {
        let (shown, all) = (session.rows.get().len(), session.data.get().dataset.len());
        let runs = format::counted(all, "run");
        if is_filtered.get() { format!("{} of {runs}", format::count(shown)) } else { runs }
    };
    view! {
        <div class="filters row" role="group" aria-label="Filters">
            {keyed(move || columns.get(), String::clone, facet)}
            {Menu::quiet(|| "More".into_any()).with(column_picker)}
            {live(move || is_filtered.get().then(|| action("Clear filters", clear)))}
            <span class="tally muted small" role="status">{live(tally)}</span>
        </div>
    }
    .into_any()
}

fn further_columns(state: &State) -> BTreeSet<String> {
    let columns = state.facets.iter().map(String::as_str).chain(state.filter.columns());
    servescope_results::model::sort::set_of(
        columns.filter(|column| !is_main_filter(column)).map(str::to_owned),
    )
}

pub fn value_label(value: &str) -> String {
    if value.is_empty() { "(not recorded)" } else { value }.to_owned()
}

fn facet(column: String) -> AnyView {
    let session = Session::current();
    let column = StoredValue::new(column);
    let name = move || column_label(&column.read_value());
    let chosen = session.select(move |state| {
        state.filter.values(&column.read_value()).map(value_label).collect::<Vec<_>>()
    });
    let label = move || {
        let summary = match chosen.get().as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(format!("{} chosen", several.len())),
        };
        (name(), summary.map(|text| view! { <span class="chosen">{text}</span> })).into_any()
    };
    let class =
        Signal::derive(move || if chosen.read().is_empty() { "button" } else { "button active" });
    let choices = move || {
        choices(&session.data.get().dataset, &session.state.read().filter, &column.read_value())
    };
    let change = move |change: &dyn Fn(&mut Filter, &str)| {
        let column = column.get_value();
        session.update(|state| {
            change(&mut state.filter, &column);
            // A further column stays in the bar when its last value is unticked.
            state.facets.extend(Some(column).filter(|column| !is_main_filter(column)));
        });
    };
    let set = move |value: &str, is_on: bool| {
        change(&|filter, column| {
            if is_on { filter.add(column, value) } else { filter.remove(column, value) }
        });
    };
    Menu::new(label, class).with(move || {
        (
            checklist(&name().to_lowercase(), choices, set),
            action("Clear", move || change(&Filter::clear)),
        )
            .into_any()
    })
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
    let mut choices: Vec<Choice> = ranks.ordered_codes().iter().map(choice).collect();
    choices.order_by_key(|choice| choice.count == Some(0));
    choices
}

fn column_picker() -> AnyView {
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
            .collect()
    };
    checklist("columns", choices, move |column, is_on| {
        session.update(|state| {
            if is_on {
                state.facets.insert(column.to_owned());
            } else {
                state.facets.remove(column);
                state.filter.clear(column);
            }
        });
    })
}

/// The keys and labels of the columns that have values: descriptions first, then measurements.
pub fn dimensions(dataset: &Dataset) -> Vec<(String, String)> {
    let filled = dataset
        .column_keys()
        .filter(|key| dataset.column(key).is_ok_and(|column| !column.is_empty()));
    let mut columns: Vec<_> = filled.map(|key| (key.to_owned(), column_label(key))).collect();
    columns.order_by_key(|(key, label)| {
        (Field::from_key(key).is_some_and(Field::is_metric), label.to_lowercase())
    });
    columns
}

/// The columns that describe a run rather than measure it, and `chosen` in any case.
pub fn groupings(dataset: &Dataset, chosen: &str) -> Vec<(String, String)> {
    let mut columns = dimensions(dataset);
    columns.retain(|(key, _)| !Field::from_key(key).is_some_and(Field::is_metric));
    if columns.iter().all(|(key, _)| key != chosen) {
        columns.push((chosen.to_owned(), column_label(chosen)));
    }
    columns
}

//! Form controls. Each reads its value from a signal and reports changes, and holds no state.

use leptos::prelude::*;
use servescope_results::{Dataset, Field};

pub fn action(label: &'static str, act: impl Fn() + 'static) -> AnyView {
    let act: Box<dyn Fn()> = Box::new(act);
    view! { <button class="button quiet" on:click=move |_| act()>{label}</button> }.into_any()
}

pub fn checkbox(
    label: &'static str,
    is_checked: Memo<bool>,
    set: impl Fn(bool) + 'static,
) -> AnyView {
    let set: Box<dyn Fn(bool)> = Box::new(set);
    view! {
        <label class="field">
            <input type="checkbox" prop:checked=is_checked on:change=move |event| set(event_target_checked(&event)) />
            {label}
        </label>
    }
    .into_any()
}

/// `options` are values with their labels.
pub fn select(
    label: &'static str,
    options: Memo<Vec<(String, String)>>,
    chosen: Memo<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    let choose: Box<dyn Fn(String)> = Box::new(choose);
    let option = move |(value, label): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *chosen.read() == own>{label}</option> }
            .into_any()
    };
    view! {
        <label class="field">
            <span>{label}</span>
            <select on:change=move |event| choose(event_target_value(&event))>
                // Keyed, so that an option is never reused for another value while it is selected.
                <For each=move || options.get() key=Clone::clone children=option />
            </select>
        </label>
    }
    .into_any()
}

/// The metrics that have values, and `chosen` in any case, by name.
pub fn metric_options(dataset: &Dataset, chosen: Option<Field>) -> Vec<(String, String)> {
    let is_offered =
        |&field: &Field| Some(field) == chosen || !dataset.table().column(field).is_empty();
    let mut fields: Vec<Field> = Field::plottable().filter(is_offered).collect();
    fields.sort_by(|a, b| servescope_results::names::natural_order(a.label(), b.label()));
    fields.into_iter().map(|field| (field.key().to_owned(), field.label().to_owned())).collect()
}

/// A known column's label, or the name of the user's own.
pub fn column_label(key: &str) -> String {
    Field::from_key(key).map_or(key, |field| field.label()).to_owned()
}

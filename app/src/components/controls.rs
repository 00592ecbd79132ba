//! Form controls. Each reads its value from a signal and reports changes, and holds no state.

use std::rc::Rc;

use leptos::prelude::*;
use servescope_results::model::sort::Sort;
use servescope_results::{Dataset, Field};

use super::layout::{keyed, live};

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
    options: Options,
    chosen: Memo<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    dropdown(label, "", options, chosen, Box::new(choose))
}

/// For where the text around it says what it is for. Screen readers still get the label.
pub fn unlabelled_select(
    label: &'static str,
    options: Options,
    chosen: Memo<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    dropdown(label, "visually-hidden", options, chosen, Box::new(choose))
}

type Options = Memo<Vec<(String, String)>>;

fn dropdown(
    label: &'static str,
    label_class: &'static str,
    options: Options,
    chosen: Memo<String>,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let option = move |(value, label): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || options.with(|_| *chosen.read() == own)>{label}</option> }.into_any()
    };
    view! {
        <label class="field">
            <span class=label_class>{label}</span>
            <select on:change=move |event| choose(event_target_value(&event))>
                // Keyed, so that an option is never reused for another value while it is selected.
                {keyed(move || options.get(), |(value, label)| format!("{value}\0{label}"), option)}
            </select>
        </label>
    }
    .into_any()
}

/// A few options side by side, as values with their labels.
pub fn segments(
    label: &'static str,
    options: Vec<(String, &'static str)>,
    chosen: Memo<String>,
    choose: impl Fn(&str) + 'static,
) -> AnyView {
    let choose: Rc<dyn Fn(&str)> = Rc::new(choose);
    let button = |(value, label): (String, &'static str)| {
        let (choose, own) = (choose.clone(), value.clone());
        view! { <button aria-pressed=move || (*chosen.read() == own).to_string() on:click=move |_| choose(&value)>{label}</button> }
    };
    view! { <div class="segments" role="group" aria-label=label>{options.into_iter().map(button).collect_view()}</div> }.into_any()
}

/// A box for a number. `set` may refuse what was typed, and says what to type instead.
pub fn text_field(
    label: &str,
    placeholder: &'static str,
    value: Memo<String>,
    set: impl Fn(&str) -> Result<(), &'static str> + 'static,
) -> AnyView {
    type Set = Box<dyn Fn(&str) -> Result<(), &'static str>>;
    let set: Set = Box::new(set);
    let refusal = RwSignal::new(None);
    let input = NodeRef::<leptos::html::Input>::new();
    let state = crate::session::Session::current().state;
    // Any change puts back the value in force, which a refused entry was hiding.
    Effect::new(move || {
        state.track();
        refusal.set(None);
        input.get().inspect(|input| input.set_value(&value.get()));
    });
    view! {
        <span class="number-field">
            <input
                type="text"
                inputmode="decimal"
                aria-label=label.to_owned()
                placeholder=placeholder
                node_ref=input
                aria-invalid=move || refusal.read().is_some().to_string()
                on:change=move |event| refusal.set(set(event_target_value(&event).trim()).err())
            />
            <span class="problem small" role="alert">{live(move || refusal.get().map(|remedy| format!("Not applied. {remedy}")))}</span>
        </span>
    }
    .into_any()
}

/// The metrics that have values, and `chosen` in any case, by name.
pub fn metric_options(dataset: &Dataset, chosen: Option<Field>) -> Vec<(String, String)> {
    let is_offered =
        |&field: &Field| Some(field) == chosen || !dataset.table().column(field).is_empty();
    let mut fields: Vec<Field> = Field::plottable().filter(is_offered).collect();
    fields.order_by(|a, b| servescope_results::model::names::natural_order(a.label(), b.label()));
    fields.into_iter().map(|field| (field.key().to_owned(), field.label().to_owned())).collect()
}

/// A known column's label, or the name of the user's own.
pub fn column_label(key: &str) -> String {
    Field::from_key(key).map_or(key, |field| field.label()).to_owned()
}

//! Form controls. Each reads its value from a signal and reports changes, and holds no state.
//!
//! A control puts the signals that it is given behind memos, so that callers can pass plain
//! closures and the page still changes only when a value does.

use leptos::prelude::*;

/// A plain button for a secondary action.
#[component]
pub fn ActionButton(label: &'static str, #[prop(into)] on_press: Callback<()>) -> AnyView {
    view! { <button class="button quiet" type="button" on:click=move |_| on_press.run(())>{label}</button> }
        .into_any()
}

#[component]
pub fn Checkbox(
    label: &'static str,
    is_checked: Memo<bool>,
    #[prop(into)] on_toggle: Callback<bool>,
) -> AnyView {
    let toggle = move |event| on_toggle.run(event_target_checked(&event));
    view! {
        <label class="field">
            <input type="checkbox" prop:checked=is_checked on:change=toggle />
            {label}
        </label>
    }
    .into_any()
}

/// A drop-down list.
#[component]
pub fn Select(
    label: &'static str,
    /// Shows the label to screen readers only, for a list that the text around it explains.
    #[prop(optional)]
    hide_label: bool,
    /// Values with their labels.
    #[prop(into)]
    options: Signal<Vec<(String, String)>>,
    #[prop(into)] chosen: Signal<String>,
    #[prop(into)] on_choose: Callback<String>,
) -> AnyView {
    let options = Memo::new(move |_| options.get());
    let chosen = Memo::new(move |_| chosen.get());
    let option = move |(value, label): (String, String)| {
        let attribute = value.clone();
        // The browser may select another option when the list changes, so this is set again then.
        let is_selected = move || options.with(|_| *chosen.read() == value);
        view! { <option value=attribute prop:selected=is_selected>{label}</option> }
    };
    view! {
        <label class="field">
            <span class=hide_label.then_some("visually-hidden")>{label}</span>
            <select on:change=move |event| on_choose.run(event_target_value(&event))>
                // Keyed, so that an option is never reused for another value while it is selected.
                <For each=move || options.get() key=Clone::clone children=option />
            </select>
        </label>
    }
    .into_any()
}

/// A few options side by side, of which one is pressed.
#[component]
pub fn Segments(
    label: &'static str,
    /// Values with their labels.
    options: Vec<(String, &'static str)>,
    #[prop(into)] chosen: Signal<String>,
    #[prop(into)] on_choose: Callback<String>,
) -> AnyView {
    let chosen = Memo::new(move |_| chosen.get());
    let button = |(value, label): (String, &'static str)| {
        let reported = value.clone();
        view! {
            <button
                aria-pressed=move || (*chosen.read() == value).to_string()
                on:click=move |_| on_choose.run(reported.clone())
            >
                {label}
            </button>
        }
    };
    let buttons = options.into_iter().map(button).collect_view();
    view! { <div class="segments" role="group" aria-label=label>{buttons}</div> }.into_any()
}

/// A name, a box and the unit of what goes in it.
#[component]
pub fn InputLine(#[prop(into)] name: String, unit: &'static str, children: Children) -> AnyView {
    view! { <div class="input-line"><span>{name}</span>{children()}<span class="muted small">{unit}</span></div> }.into_any()
}

/// A box to type a number in.
#[component]
pub fn NumberField(
    /// Only screen readers get it.
    #[prop(into)]
    label: String,
    #[prop(optional)] placeholder: &'static str,
    #[prop(into)] value: Signal<String>,
    /// Applies what was typed, or refuses it and says what to type instead.
    #[prop(into)]
    on_enter: Callback<String, Result<(), &'static str>>,
) -> AnyView {
    let value = Memo::new(move |_| value.get());
    let refusal = RwSignal::new(None);
    let input = NodeRef::<leptos::html::Input>::new();
    let accepted = Trigger::new();
    // A refused entry stays with its warning until it is mended, or the value in force changes. An
    // accepted one gives way to the value in force, which need not be what was typed.
    Effect::new(move || {
        accepted.track();
        refusal.set(None);
        input.get().inspect(|input| input.set_value(&value.get()));
    });
    let enter = move |event| {
        // Removing a box in the middle of an edit also fires this, after its callback is gone.
        if let Some(outcome) = on_enter.try_run(event_target_value(&event).trim().to_owned()) {
            outcome.map_or_else(|remedy| refusal.set(Some(remedy)), |()| accepted.notify());
        }
    };
    let warning = move || {
        let in_force = Some(value.get()).filter(|value| !value.is_empty());
        let in_force = in_force.map_or(String::new(), |value| format!(" It is still {value}."));
        refusal.get().map(|remedy| format!("Not applied. {remedy}{in_force}"))
    };
    view! {
        <span class="number-field">
            <input
                type="text"
                inputmode="decimal"
                aria-label=label
                placeholder=placeholder
                node_ref=input
                aria-invalid=move || refusal.read().is_some().to_string()
                on:change=enter
            />
            <span class="problem small" role="alert">
                {warning}
            </span>
        </span>
    }
    .into_any()
}

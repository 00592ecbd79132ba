//! A form for what a user's file doesn't say, such as the accelerator. Nothing is guessed.

use leptos::prelude::*;
use servescope_results::formats::import::Override;
use servescope_results::{Field, Table};

use crate::components::Remark;
use crate::session::Session;

/// A form for each of the user's files that leaves something unsaid.
#[component]
pub fn FactForms() -> AnyView {
    let session = Session::current();
    let forms = move || {
        let inputs = session.inputs.read();
        let lacking =
            inputs.sources.iter().enumerate().filter(|(_, source)| !source.unstated.is_empty());
        let forms = lacking.filter_map(|(at, source)| {
            let table = source.content.as_ref().ok()?;
            Some(view! { <FactForm at name=inputs.title(at) table fields=&source.unstated /> })
        });
        forms.collect_view()
    };
    view! { <div class="stack">{forms}</div> }.into_any()
}

/// A box for each of `fields`, for the source at the place `at`, whose rows are `table`.
#[component]
fn FactForm<'a>(at: usize, name: String, table: &'a Table, fields: &'a [Field]) -> AnyView {
    let session = Session::current();
    let typed: Vec<(Field, RwSignal<String>)> = fields
        .iter()
        .map(|&field| (field, RwSignal::new(table.row(0).value(field).to_string())))
        .collect();
    let input = |&(field, text): &(Field, RwSignal<String>)| {
        let label = if field == Field::Gpus { "GPUs" } else { field.label() };
        view! {
            <label>
                {label}
                <input
                    type="text"
                    name=field.key()
                    prop:value=text.get_untracked()
                    on:input=move |event| text.set(event_target_value(&event))
                />
            </label>
        }
    };
    let inputs = typed.iter().map(input).collect_view();
    let refusal = RwSignal::new(String::new());
    let apply = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        let facts = typed
            .iter()
            .map(|(field, text)| Override::new(field.key(), text.get_untracked().trim()));
        match facts.collect::<Result<Vec<_>, _>>() {
            Ok(facts) => session.state_facts(at, &facts),
            Err(error) => refusal.set(format!("Not applied. {error}.")),
        }
    };
    let advice = "The file doesn't say these. Fill in what you know; the rest stays unknown.";
    view! {
        <div class="stack tight">
            <h3>{name}</h3>
            <Remark text=advice />
            <form class="facts-form" on:submit=apply>
                {inputs}
                <button class="button">"Apply"</button>
            </form>
            <div role="alert"><span class="problem small">{move || refusal.get()}</span></div>
        </div>
    }
    .into_any()
}

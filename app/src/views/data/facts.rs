//! A form for what a user's file doesn't say, such as the accelerator. Nothing is guessed.

use leptos::prelude::*;
use servescope_results::formats::import::Override;
use servescope_results::{Field, Table};

use crate::components::layout::{boxed, live, remark, span, subheading};
use crate::session::Session;

pub fn forms() -> AnyView {
    let session = Session::current();
    live(move || {
        let inputs = session.inputs.read();
        let lacking =
            inputs.sources.iter().enumerate().filter(|(_, source)| !source.unstated.is_empty());
        let forms = lacking.filter_map(|(at, source)| {
            Some(form(
                session,
                at,
                &inputs.title(at),
                source.content.as_ref().ok()?,
                &source.unstated,
            ))
        });
        boxed("stack", forms.collect())
    })
}

fn form(session: Session, at: usize, name: &str, table: &Table, fields: &[Field]) -> AnyView {
    let typed: Vec<(Field, RwSignal<String>)> = fields
        .iter()
        .map(|&field| (field, RwSignal::new(table.row(0).value(field).to_string())))
        .collect();
    let input = |&(field, text): &(Field, RwSignal<String>)| {
        let label = if field == Field::Gpus { "GPUs" } else { field.label() };
        view! {
            <label>{label}<input type="text" name=field.key() prop:value=text.get_untracked() on:input=move |event| text.set(event_target_value(&event)) /></label>
        }
        .into_any()
    };
    let inputs: Vec<AnyView> = typed.iter().map(input).collect();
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
    let form = view! {
        <form class="facts-form" on:submit=apply>{inputs}<button class="button">"Apply"</button></form>
        <div role="alert">{live(move || span("problem small", refusal.get()))}</div>
    };
    let advice =
        remark("The file doesn't say these. Fill in what you know; the rest stays unknown.");
    boxed("stack tight", vec![subheading(name), advice, form.into_any()])
}

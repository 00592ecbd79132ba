//! The files on show, and a way to add the user's own.

use leptos::prelude::*;
use servescope_results::formats::import;
use servescope_results::model::format;
use web_sys::HtmlInputElement;

use super::facts::FactForms;
use crate::components::{ActionButton, Card, Caution, Cell, DataTable, Heading, Remark};
use crate::data::{DataSource, Profiles};
use crate::session::Session;

#[component]
pub fn Sources() -> AnyView {
    let session = Session::current();
    let pick = move |event: web_sys::Event| {
        let input: HtmlInputElement = event_target(&event);
        session.add_files(input.files());
        // Lets the same file be picked again after it was corrected.
        input.set_value("");
    };
    let advice = format!(
        "Or drop them anywhere on the page: servescope's files, tables with its columns, or the \
         reports of {}. They never leave this browser, and are gone when it reloads.",
        import::tool_names()
    );
    let table = move || {
        let inputs = session.inputs.read();
        let sources = inputs.sources.iter().enumerate();
        let rows =
            sources.map(|(at, source)| line(session, at, inputs.title(at), source)).collect();
        let headings = vec![
            Heading::text("File"),
            Heading::text("From"),
            Heading::figure("Runs"),
            Heading::prose("State"),
        ];
        view! { <DataTable name="Sources" headings rows /> }
    };
    view! {
        <Card title="Sources">
            {table}
            <FactForms />
            <div class="drop-zone">
                <label class="button">
                    "Add your own results"
                    <input class="visually-hidden" type="file" multiple on:change=pick />
                </label>
                <Remark text=advice />
            </div>
        </Card>
    }
    .into_any()
}

/// The cells for the source at the place `at`.
fn line(session: Session, at: usize, title: String, source: &DataSource) -> Vec<Cell> {
    let styled = |class: &'static str, text: &str| {
        view! { <span class=class>{text.to_owned()}</span> }.into_any()
    };
    let (runs, state) = match &source.content {
        Ok(_) if matches!(source.profiles, Some(Profiles::Local(_))) => {
            (None, styled("badge good", "for charts"))
        }
        Ok(table) if !source.warnings.is_empty() => {
            let text = format!("Loaded, but {}.", source.warnings.join(". Also, "));
            (Some(table.len()), view! { <Caution text /> }.into_any())
        }
        Ok(table) => (Some(table.len()), styled("badge good", "loaded")),
        Err(reason) => (None, styled("problem", &format!("Left out: {reason}."))),
    };
    let remove = source.is_local.then(
        || view! { <ActionButton label="Remove" on_press=move || session.remove_source(at) /> },
    );
    vec![
        title.into(),
        if source.is_local { "this computer" } else { "the site" }.into(),
        runs.map_or(format::MISSING.to_owned(), format::count).into(),
        Cell::new(view! { <div class="row spread">{state}{remove}</div> }),
    ]
}

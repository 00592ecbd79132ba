//! The files on show, and a way to add the user's own.

use leptos::prelude::*;
use servescope_results::model::format;
use web_sys::HtmlInputElement;

use crate::components::layout::{self, live, remark, span};
use crate::components::{Cell, Heading, action, table};
use crate::data::{Profiles, Source};
use crate::session::Session;

pub fn card() -> AnyView {
    let session = Session::current();
    let pick = move |event: web_sys::Event| {
        let input: HtmlInputElement = event_target(&event);
        session.add_files(input.files());
        // Lets the same file be picked again after it was corrected.
        input.set_value("");
    };
    let drop_zone = view! {
        <div class="drop-zone">
            <label class="button">"Add your own results"<input class="visually-hidden" type="file" multiple on:change=pick /></label>
            {remark("Or drop them anywhere on the page: servescope's files, tables with its columns, or the reports of GuideLLM, vLLM, SGLang, AIPerf, inference-perf, InferenceX and MLPerf. They never leave this browser, and are gone when it reloads.")}
        </div>
    };
    let list = live(move || {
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
        table("Sources", headings, rows)
    });
    layout::card("Sources", vec![list, super::facts::forms(), drop_zone.into_any()])
}

fn line(session: Session, at: usize, title: String, source: &Source) -> Vec<Cell> {
    let (runs, state) = match &source.content {
        Ok(_) if matches!(source.profiles, Some(Profiles::Local(_))) => {
            (format::MISSING.to_owned(), span("badge good", "for charts"))
        }
        Ok(table) if !source.warnings.is_empty() => {
            let words = format!("Loaded, but {}.", source.warnings.join(". Also, "));
            (format::count(table.len()), layout::caution(words))
        }
        Ok(table) => (format::count(table.len()), span("badge good", "loaded")),
        Err(reason) => {
            (format::MISSING.to_owned(), span("problem", format!("Left out: {reason}.")))
        }
    };
    let remove = source.is_local.then(|| action("Remove", move || session.remove_source(at)));
    let state = layout::boxed("row spread", [state].into_iter().chain(remove).collect());
    vec![
        title.into(),
        if source.is_local { "this computer" } else { "the site" }.into(),
        runs.into(),
        Cell(state),
    ]
}

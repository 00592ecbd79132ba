//! The files on show, and a way to add the user's own.

use leptos::prelude::*;
use servescope_results::formats::import;
use servescope_results::model::format;
use web_sys::HtmlInputElement;

use super::columns::ColumnForm;
use super::facts::FactForm;
use crate::components::{Card, Caution, Cell, DataTable, Heading, Remark};
use crate::data::{DataSource, Fate};
use crate::session::Session;

#[component]
pub fn Sources() -> AnyView {
    let session = Session::current();
    let pick = move |event: web_sys::Event| {
        let input: HtmlInputElement = event_target(&event);
        // The list itself is emptied below.
        let files = input.files().map(|files| js_sys::Array::from(&files)).unwrap_or_default();
        session.add_files(js_sys::Promise::resolve(&wasm_bindgen::JsValue::from(files)));
        // Lets the same file be picked again after it was corrected.
        input.set_value("");
    };
    let advice = format!(
        "Or drop files or folders anywhere on the page: servescope's files, your own tables, or \
         the reports of {}. They never leave this browser, and are gone when it reloads.",
        import::tool_names()
    );
    let published = move || {
        let inputs = session.inputs.read();
        let rows = Vec::from_iter(inputs.sources.iter().filter(|it| !it.is_local()).map(line));
        let headings = vec![
            Heading::wrapping("File of the site"),
            Heading::figure("Runs"),
            Heading::wrapping("State"),
        ];
        (!rows.is_empty()).then(|| view! { <DataTable name="Sources" headings rows /> })
    };
    let ids =
        move || Vec::from_iter(session.inputs.read().sources.iter().filter_map(DataSource::id));
    view! {
        <Card title="Sources">
            {published}
            <For each=ids key=Clone::clone let:id><OwnFile id /></For>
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

fn line(source: &DataSource) -> Vec<Cell> {
    let (runs, state) = match &source.content {
        Ok(table) => (format::count(table.len()), Cell::styled("badge good", "loaded")),
        Err(reason) => {
            (format::MISSING.to_owned(), Cell::styled("problem", format!("Left out: {reason}.")))
        }
    };
    vec![source.name.clone().into(), runs.into(), state]
}

/// One of the user's files, with its fate and its forms. It stays in place when another changes.
#[component]
fn OwnFile(id: u32) -> AnyView {
    let session = Session::current();
    let title = move || {
        let inputs = session.inputs.read();
        Some(inputs.title(inputs.sources.iter().position(|source| source.id() == Some(id))?))
    };
    let fate = Memo::new(move |_| {
        let inputs = session.inputs.read();
        Some(Fate::of(inputs.find(id)?, &inputs, &session.data.get()))
    });
    let badge = move || {
        let (class, text) = match fate.get()? {
            Fate::Added { new: 0, .. } => ("badge", "duplicate".to_owned()),
            Fate::Added { new, .. } => {
                ("badge good", format!("{} loaded", format::counted(new, "run")))
            }
            Fate::ForCharts => ("badge good", "for charts".to_owned()),
            Fate::Empty => ("badge", "empty".to_owned()),
            Fate::Pooled => ("badge", "left out".to_owned()),
            Fate::Refused(_) => ("badge bad", "left out".to_owned()),
        };
        Some(view! { <span class=class>{text}</span> })
    };
    let remark = move || {
        let class = if matches!(fate.get()?, Fate::Refused(_)) { "problem" } else { "muted" };
        Some(view! { <p class=class>{format!("This file {}.", fate.get()?.remark()?)}</p> })
    };
    let warnings = move || {
        let warnings = session.inputs.read().find(id)?.local.as_ref()?.report.warnings.clone();
        let caution = |warning| view! { <Caution text=format!("Note that {warning}.") /> };
        Some(warnings.into_iter().map(caution).collect_view())
    };
    // The next file's button moves under the pointer, where a double click would press it too.
    let remove = move |event: leptos::ev::MouseEvent| {
        if event.detail() <= 1 {
            session.remove_source(id);
        }
    };
    let has_rows = Memo::new(move |_| matches!(fate.get(), Some(Fate::Added { .. })));
    view! {
        <div class="own-file stack tight">
            <div class="file-head">
                <div class="row"><h3>{title}</h3>{badge}</div>
                <button class="button quiet" on:click=remove>"Remove"</button>
            </div>
            {remark}
            {warnings}
            <ColumnForm id />
            {move || has_rows.get().then(|| view! { <FactForm id /> })}
        </div>
    }
    .into_any()
}

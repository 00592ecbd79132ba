//! The filtered runs as a table, with a choice of columns and downloads.

use leptos::prelude::*;
use servescope_results::formats::codec;
use servescope_results::formats::export;
use servescope_results::{Field, RowId};
use wasm_bindgen::JsValue;

use super::standings;
use crate::browser;
use crate::components::layout::{boxed, live};
use crate::components::{Choice, Menu, action, checklist, dimensions, later, run_table, segments};
use crate::session::Session;
use crate::shared::{Shared, memo};
use crate::state::Text;

const USUAL_COLUMNS: [Field; 12] = [
    Field::Accelerator,
    Field::Model,
    Field::Version,
    Field::WorkloadName,
    Field::GpuCount,
    Field::Concurrency,
    Field::OutputThroughput,
    Field::Interactivity,
    Field::TtftMedian,
    Field::TtftP95,
    Field::ItlMedian,
    Field::ErrorRate,
];

pub fn section(scenarios: Memo<Shared<Vec<Vec<RowId>>>>) -> AnyView {
    let session = Session::current();
    let columns = session.select(move |state| {
        let data = session.data.get();
        // Rows without a version are told apart by their backend.
        let is_empty = |field| data.dataset.table().column(field).is_empty();
        let usual = USUAL_COLUMNS
            .map(|f| if f == Field::Version && is_empty(f) { Field::Backend } else { f });
        let usual = usual.into_iter().filter(|&field| !is_empty(field));
        if state.columns.is_empty() {
            usual.map(|field| field.key().to_owned()).collect()
        } else {
            state.columns.clone()
        }
    });
    let shows_standings = session.select(|state| state.shows_standings);
    let tables = vec![(false.print(), "Runs"), (true.print(), "At equal interactivity")];
    let choose =
        move |key: &str| session.update(|state| state.shows_standings = key == true.print());
    let menus = move || {
        let picker = (!shows_standings.get()).then(|| {
            Menu::quiet(|| "Columns".into_any())
                .at_end()
                .with(move || column_picker(session, columns))
        });
        let download =
            Menu::quiet(|| "Download".into_any()).at_end().with(move || downloads(session));
        boxed("row", picker.into_iter().chain([download]).collect())
    };
    let body = move || {
        // New rows start a new table, scrolled to its top.
        session.rows.track();
        if shows_standings.get() {
            later(move || standings::section(scenarios))
        } else {
            later(move || run_table(columns))
        }
    };
    view! {
        <section class="card stack tight">
            <h2 class="visually-hidden">"Tables"</h2>
            {boxed("row spread", vec![segments("Table", tables, memo(move || shows_standings.get().print()), choose), live(menus)])}
            {live(body)}
        </section>
    }
    .into_any()
}

fn column_picker(session: Session, columns: Memo<Vec<String>>) -> AnyView {
    let choices = move || {
        let choice = |(value, label)| Choice {
            is_checked: columns.read().contains(&value),
            value,
            label,
            count: None,
        };
        dimensions(&session.data.get().dataset).into_iter().map(choice).collect()
    };
    checklist("columns", choices, move |key, is_on| {
        let mut columns = columns.get_untracked();
        columns.retain(|column| column != key);
        columns.extend(is_on.then(|| key.to_owned()));
        session.update(|state| state.columns = columns);
    })
}

fn downloads(session: Session) -> AnyView {
    let save = move |name: &str, media_type: &str, bytes: Result<Vec<u8>, String>| {
        session.report_download(
            bytes
                .map_err(JsValue::from)
                .and_then(|bytes| browser::download(name, media_type, &bytes)),
        );
    };
    let filtered =
        move || session.data.get_untracked().dataset.stored().take(&session.rows.get_untracked());
    let csv = move || {
        let (table, mut bytes) = (filtered(), Vec::new());
        let written = export::csv::write(&table, &Vec::from_iter(table.row_ids()), &mut bytes);
        save("results.csv", "text/csv", written.map(|()| bytes).map_err(|error| error.to_string()));
    };
    let arrow = move || {
        let bytes = codec::encode(&filtered()).map_err(|error| error.to_string());
        save("results.arrow", "application/vnd.apache.arrow.file", bytes);
    };
    (action("Filtered runs as CSV", csv), action("Filtered runs as Arrow", arrow)).into_any()
}

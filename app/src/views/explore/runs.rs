//! The filtered runs as a table, with a choice of columns and downloads.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::formats::codec;
use servescope_results::present::stand_in;
use servescope_views::chart::Chart;
use servescope_views::shared::Shared;
use servescope_views::state::Text;

use super::standings::StandingsSection;
use crate::components::{
    ActionButton, Checklist, Choice, Later, Menu, RunTable, Segments, dimensions, sorted_rows,
};
use crate::session::Session;

const USUAL_COLUMNS: [Field; 17] = [
    Field::Accelerator,
    Field::Model,
    Field::Backend,
    Field::Version,
    Field::WorkloadName,
    Field::GpuCount,
    Field::Concurrency,
    Field::OutputThroughput,
    Field::InputRate,
    Field::Interactivity,
    Field::QualityScore,
    Field::EvalScore,
    Field::TtftMedian,
    Field::TtftP95,
    Field::ItlMedian,
    Field::LatencyMedian,
    Field::ErrorRate,
];

/// The table of runs, or the one at equal interactivity, as the user chooses.
#[component]
pub fn Tables(charts: ReadSignal<Vec<Shared<Chart>>>) -> AnyView {
    let session = Session::current();
    let columns = session.select(move |state| {
        let data = session.data.get();
        let is_empty = |field| data.dataset.table().column(field).is_empty();
        let usual = USUAL_COLUMNS.map(|field| stand_in(field, |it| !is_empty(it)));
        // Latency is of first interest only where replies come in one piece.
        let are_all_streamed = is_empty(Field::Batch) && is_empty(Field::Unstreamed);
        let is_wanted = |field| match field {
            _ if is_empty(field) => false,
            Field::LatencyMedian | Field::LatencyMean => !are_all_streamed,
            Field::Backend => !data.dataset.versions_name_their_backends(),
            _ => true,
        };
        let usual = usual.into_iter().filter(|&field| is_wanted(field));
        if state.columns.is_empty() {
            usual.map(|field| field.key().to_owned()).collect()
        } else {
            state.columns.clone()
        }
    });
    let shows_standings = session.select(|state| state.shows_standings);
    let tables = vec![(false.print(), "Runs"), (true.print(), "At equal interactivity")];
    let on_choose =
        move |key: String| session.update(|state| state.shows_standings = key == true.print());
    let body = move || {
        if shows_standings.get() {
            view! { <StandingsSection charts /> }.into_any()
        } else {
            // New rows start a new table, scrolled to its top.
            session.rows.track();
            view! { <Later><RunTable columns /></Later> }.into_any()
        }
    };
    view! {
        <section class="card stack tight">
            <h2 class="visually-hidden">"Tables"</h2>
            <div class="row spread">
                <Segments
                    label="Table"
                    options=tables
                    chosen=move || shows_standings.get().print()
                    on_choose
                />
                <div class="row">
                    <Show when=move || !shows_standings.get()>
                        <Menu label=|| "Columns" at_end=true><ColumnPicker columns /></Menu>
                        <Menu label=|| "Download" at_end=true><Downloads columns /></Menu>
                    </Show>
                </div>
            </div>
            {body}
        </section>
    }
    .into_any()
}

/// A checklist of the columns that the table of runs can have.
#[component]
fn ColumnPicker(columns: Memo<Vec<String>>) -> AnyView {
    let session = Session::current();
    let choices = move || {
        let choice = |(value, label)| Choice {
            is_checked: columns.read().contains(&value),
            value,
            label,
            count: None,
        };
        dimensions(&session.data.get().dataset).into_iter().map(choice).collect::<Vec<_>>()
    };
    let on_toggle = move |key: String, is_on: bool| {
        let mut columns = columns.get_untracked();
        columns.retain(|column| *column != key);
        columns.extend(is_on.then_some(key));
        session.update(|state| state.columns = columns);
    };
    view! { <Checklist subject="columns" choices on_toggle /> }.into_any()
}

/// Buttons that save the runs of the table, in its order.
#[component]
fn Downloads(columns: Memo<Vec<String>>) -> AnyView {
    let session = Session::current();
    let rows = sorted_rows(session);
    let csv = move || {
        let (data, columns) = (session.data.get_untracked(), columns.get_untracked());
        session.download("results.csv", "text/csv", &|out| {
            data.dataset.write_as_shown(&columns, &rows.get_untracked(), out)
        });
    };
    let arrow = move || {
        let table = session.data.get_untracked().dataset.corrected(&rows.get_untracked());
        session.download("results.arrow", "application/vnd.apache.arrow.file", &|out| {
            codec::encode(&table).map(|bytes| *out = bytes).map_err(std::io::Error::other)
        });
    };
    view! {
        <ActionButton label="Filtered runs as CSV" on_press=csv />
        <ActionButton label="Filtered runs as Arrow" on_press=arrow />
    }
    .into_any()
}

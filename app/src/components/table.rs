//! Small tables and lists of facts, built whole.

use leptos::prelude::*;
use servescope_results::{Field, RowId};

use crate::session::Session;

pub struct Heading {
    label: String,
    unit: String,
    /// Shared by the column's cells.
    class: &'static str,
}

impl Heading {
    pub fn text(label: &str) -> Self {
        Self { label: label.to_owned(), unit: String::new(), class: "nowrap" }
    }

    pub fn figure(label: &str) -> Self {
        Self { class: "figure", ..Self::text(label) }
    }

    pub fn wrapping(label: &str) -> Self {
        Self { class: "wrapping", ..Self::text(label) }
    }

    /// For whole sentences.
    pub fn prose(label: &str) -> Self {
        Self { class: "prose", ..Self::text(label) }
    }

    pub fn of(field: Field) -> Self {
        Self::figure(field.label()).unit(field.unit().symbol())
    }

    #[must_use]
    pub fn unit(self, unit: &str) -> Self {
        Self { unit: unit.to_owned(), ..self }
    }
}

pub struct Cell(pub AnyView);

impl Cell {
    pub fn run(row: RowId, label: String) -> Self {
        Self(run_link(row, label))
    }
}

/// Text that opens a run's details.
pub fn run_link(row: RowId, label: String) -> AnyView {
    let session = Session::current();
    view! { <button class="link" on:click=move |_| session.open_run(row)>{label}</button> }
        .into_any()
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self(text.into_any())
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

pub fn table(name: &str, headings: Vec<Heading>, rows: Vec<Vec<Cell>>) -> AnyView {
    let row = |cells: Vec<Cell>| {
        let cells = cells
            .into_iter()
            .zip(&headings)
            .map(|(cell, heading)| view! { <td class=heading.class>{cell.0}</td> });
        view! { <tr>{cells.collect_view()}</tr> }
    };
    let rows = rows.into_iter().map(row).collect_view();
    let heading = |Heading { label, unit, class }| {
        view! { <th scope="col" class=class>{label}<span class="unit">{unit}</span></th> }
    };
    view! {
        <div class="scroller" tabindex="0" role="group" aria-label=name.to_owned()>
            <table>
                <caption class="visually-hidden">{name.to_owned()}</caption>
                <thead><tr>{headings.into_iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Names with their values.
pub fn facts(pairs: Vec<(String, String)>) -> AnyView {
    let pair = |(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> };
    view! { <dl class="facts">{pairs.into_iter().map(pair).collect_view()}</dl> }.into_any()
}

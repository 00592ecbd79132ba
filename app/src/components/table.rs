//! Small tables and lists of facts, built whole.

use leptos::prelude::*;
use servescope_results::{Field, RowId};

use crate::session::Session;

/// A column's heading, which also says how its cells are laid out.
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

/// The content of one cell.
pub struct Cell(AnyView);

impl Cell {
    pub fn new(content: impl IntoAny) -> Self {
        Self(content.into_any())
    }

    /// Text with a CSS class.
    pub fn styled(class: &'static str, text: impl Into<String>) -> Self {
        let text: String = text.into();
        Self::new(view! { <span class=class>{text}</span> })
    }

    /// A figure with a smaller one under it.
    pub fn with_note(figure: String, note: String) -> Self {
        Self::new(view! { {figure}<span class="muted under">{note}</span> })
    }

    /// Text that opens a run's details.
    pub fn run(row: RowId, label: String) -> Self {
        Self::new(view! { <RunLink row label /> })
    }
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

/// Text that opens a run's details.
#[component]
pub fn RunLink(row: RowId, #[prop(into)] label: String) -> AnyView {
    let session = Session::current();
    view! { <button class="link" on:click=move |_| session.open_run(row)>{label}</button> }
        .into_any()
}

#[component]
pub fn DataTable(
    /// Names the table for screen readers.
    #[prop(into)]
    name: String,
    headings: Vec<Heading>,
    rows: Vec<Vec<Cell>>,
    /// On a phone, each row becomes a block of labelled cells, so that none is out of sight.
    #[prop(optional)]
    folds: bool,
) -> AnyView {
    let row = |cells: Vec<Cell>| {
        let cells = cells.into_iter().zip(&headings).map(|(cell, heading)| {
            let label = folds.then(|| [heading.label.as_str(), &heading.unit].join(" "));
            view! { <td class=heading.class data-label=label>{cell.0}</td> }
        });
        view! { <tr>{cells.collect_view()}</tr> }
    };
    let rows = rows.into_iter().map(row).collect_view();
    let heading = |Heading { label, unit, class }| {
        view! { <th scope="col" class=class>{label}<span class="unit">{unit}</span></th> }
    };
    let label = name.clone();
    view! {
        <div class="scroller" tabindex="0" role="group" aria-label=label>
            <table class=folds.then_some("folds")>
                <caption class="visually-hidden">{name}</caption>
                <thead><tr>{headings.into_iter().map(heading).collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .into_any()
}

/// Names with their values.
#[component]
pub fn Facts(pairs: Vec<(String, String)>) -> AnyView {
    let pair = |(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> };
    view! { <dl class="facts">{pairs.into_iter().map(pair).collect_view()}</dl> }.into_any()
}

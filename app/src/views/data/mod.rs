//! Data: where the results came from, what was left out and why, and what each metric means.

mod facts;
mod sources;

use leptos::prelude::*;
use servescope_results::analysis::curves;
use servescope_results::analysis::trust;
use servescope_results::dataset::validity::Status;
use servescope_results::model::format;
use servescope_results::model::schema::{Better, Family};
use servescope_results::model::sort::Sort;
use servescope_results::{Dataset, Field, RowId};

use super::View;
use crate::components::layout::{boxed, card, live, remark, span, text};
use crate::components::{Cell, Heading, finding_badges, run_link, table};
use crate::session::Session;

pub const VIEW: View =
    View { key: "data", label: "Data", render, charts: |_, _, _| Vec::new(), needs_rows: false };

const MOST_LISTED: usize = 100;

fn render() -> AnyView {
    let session = Session::current();
    let flagged = move |title, status| {
        card(
            title,
            vec![live(move || {
                flagged(&session.data.get().dataset, &session.rows.get(), title, status)
            })],
        )
    };
    boxed(
        "stack",
        vec![
            sources::card(),
            flagged("Runs left out of every answer", Status::Invalid),
            flagged("Runs used with a caution", Status::Caution),
            card("Metrics", vec![definitions()]),
        ],
    )
}

fn flagged(dataset: &Dataset, rows: &[RowId], title: &str, status: Status) -> AnyView {
    let groups = trust::flagged(dataset, rows, status, MOST_LISTED);
    if groups.is_empty() {
        return remark("None among the runs that pass the filters.");
    }
    let line = |rows: &Vec<RowId>| {
        let (row, findings) = (rows[0], dataset.findings(rows[0]));
        let reasons = findings
            .iter()
            .map(|finding| finding.problem.reason())
            .chain(dataset.notes(row).into_iter().map(str::to_owned));
        let example = if rows.len() > 1 {
            format!("At {}: ", dataset.row(row).load())
        } else {
            String::new()
        };
        let what = vec![
            run_link(row, dataset.deployment_label(row).to_owned()),
            span("muted small", curves::scenario_name(dataset, row)),
        ];
        let why = vec![
            text(example + &Vec::from_iter(reasons).join(" ")),
            span("muted small", findings[0].problem.remedy()),
        ];
        vec![
            Cell(boxed("lines", what)),
            curves::describe_loads(dataset, rows.iter().copied()).into(),
            Cell(finding_badges(dataset, row)),
            Cell(boxed("lines", why)),
        ]
    };
    let headings = vec![
        Heading::text("Deployment"),
        Heading::wrapping("Loads"),
        Heading::wrapping("Finding"),
        Heading::prose("Why, and what to do"),
    ];
    let mut parts = vec![table(title, headings, groups.iter().map(line).collect())];
    if groups.len() == MOST_LISTED {
        parts.push(remark(format!(
            "The first {}. Narrow the filters for the rest.",
            format::count(MOST_LISTED)
        )));
    }
    boxed("stack tight", parts)
}

/// A family of percentiles shares one line.
fn definitions() -> AnyView {
    let family_of =
        |field| Family::ALL.into_iter().find(|family| family.fields().any(|own| own == field));
    let mut metrics: Vec<Field> = Field::plottable()
        .filter(|&field| family_of(field).is_none_or(|family| family.mean == field))
        .collect();
    metrics.order_by_key(|field| !field.is_derived());
    let line = |&field: &Field| {
        let better = match field.better() {
            Better::Higher => "higher",
            Better::Lower => "lower",
            Better::Neither => "",
        };
        let (label, key) = match family_of(field) {
            Some(_) => (field.label().trim_end_matches(" mean"), field.key().replace("mean", "*")),
            None => (field.label(), field.key().to_owned()),
        };
        vec![
            label.into(),
            field.spec().definition.into(),
            field.unit().symbol().into(),
            better.into(),
            Cell(span("code", key)),
        ]
    };
    let headings = vec![
        Heading::text("Metric"),
        Heading::prose("Definition"),
        Heading::text("Unit"),
        Heading::text("Better"),
        Heading::text("Column"),
    ];
    let percentiles = remark(
        "The median is the typical request. p95 is the value that 95% of requests stay within.",
    );
    boxed(
        "stack tight tall",
        vec![
            percentiles,
            table("Metric definitions", headings, metrics.iter().map(line).collect()),
        ],
    )
}

//! Data: where the results came from, what was left out and why, and what each metric means.

mod columns;
mod facts;
mod sources;

use leptos::prelude::*;
use servescope_results::analysis::trust::FlaggedQuery;
use servescope_results::analysis::{Query, curves};
use servescope_results::dataset::validity::Status;
use servescope_results::model::format;
use servescope_results::model::schema::{Better, Family};
use servescope_results::{Dataset, Field, RowId};

use crate::components::{Card, Cell, DataTable, FindingBadges, Heading, Remark, RunLink};
use crate::session::Session;
use sources::Sources;

const MOST_LISTED: usize = 100;

#[component]
pub fn AboutTheData() -> AnyView {
    view! {
        <div class="stack">
            <Sources />
            <FlaggedRuns title="Runs left out of every answer" status=Status::Invalid />
            <FlaggedRuns title="Runs used with a caution" status=Status::Caution />
            <Card title="Metrics"><Definitions /></Card>
        </div>
    }
    .into_any()
}

/// A card of the filtered runs that have this status.
#[component]
fn FlaggedRuns(title: &'static str, status: Status) -> AnyView {
    let session = Session::current();
    let table = move || {
        let (data, rows) = (session.data.get(), session.rows.get());
        let groups = FlaggedQuery { status, most: MOST_LISTED }.answer(&data.dataset, &rows);
        view! { <FlaggedTable name=title dataset=&data.dataset groups /> }
    };
    view! { <Card title>{table}</Card> }.into_any()
}

/// A line for each group of runs, which tells the findings of the group's first run.
#[component]
fn FlaggedTable<'a>(name: &'static str, dataset: &'a Dataset, groups: Vec<Vec<RowId>>) -> AnyView {
    if groups.is_empty() {
        return view! { <Remark text="None among the runs that pass the filters." /> }.into_any();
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
        let what = view! {
            <div class="lines">
                <RunLink row label=dataset.deployment_label(row) />
                <span class="muted small">{curves::scenario_name(dataset, row)}</span>
            </div>
        };
        let why = view! {
            <div class="lines">
                {example + &Vec::from_iter(reasons).join(" ")}
                <span class="muted small">{findings[0].problem.remedy()}</span>
            </div>
        };
        vec![
            Cell::new(what),
            curves::describe_loads(dataset, rows.iter().copied()).into(),
            Cell::new(view! { <FindingBadges findings /> }),
            Cell::new(why),
        ]
    };
    let headings = vec![
        Heading::text("Deployment"),
        Heading::wrapping("Loads"),
        Heading::wrapping("Finding"),
        Heading::prose("Why, and what to do"),
    ];
    let rows = groups.iter().map(line).collect();
    let cut_off = (groups.len() == MOST_LISTED).then(|| {
        let listed = format::count(MOST_LISTED);
        view! { <Remark text=format!("The first {listed}. Narrow the filters for the rest.") /> }
    });
    view! { <div class="stack tight"><DataTable name headings rows folds=true />{cut_off}</div> }
        .into_any()
}

/// A table of what each metric means. A family of percentiles shares one line.
#[component]
fn Definitions() -> AnyView {
    let family_of = |field| Family::ALL.into_iter().find(|family| family.has(field));
    let (mut metrics, stored): (Vec<Field>, Vec<Field>) = Field::plottable()
        .filter(|&field| family_of(field).is_none_or(|family| family.mean == field))
        .partition(|field| field.is_derived());
    metrics.extend(stored);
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
            Cell::styled("code", key),
        ]
    };
    let headings = vec![
        Heading::text("Metric"),
        Heading::prose("Definition"),
        Heading::text("Unit"),
        Heading::text("Better"),
        Heading::text("Column"),
    ];
    let rows = metrics.iter().map(line).collect();
    let percentiles =
        "The median is the typical request. p95 is the value that 95% of requests stay within.";
    view! {
        <div class="stack tight tall">
            <Remark text=percentiles />
            <DataTable name="Metric definitions" headings rows folds=true />
        </div>
    }
    .into_any()
}

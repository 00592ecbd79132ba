//! One model and workload's ranking, and what just missed it.

use leptos::prelude::*;
use servescope_results::analysis::plan::{Plan, Requirements, plan_scenario};
use servescope_results::model::format;
use servescope_results::{Field, RowId};

use crate::chart::Swatch;
use crate::components::{Card, Caution, Cell, DataTable, Heading, Remark, RunLink};
use crate::data::Data;

const MOST_CHOICES: usize = 15;
const MOST_NEAR_MISSES: usize = 5;

/// The plan for `rows`, which share a model and a workload.
#[component]
pub fn Ranking<'a>(data: &'a Data, rows: &'a [RowId], requirements: &'a Requirements) -> AnyView {
    let dataset = &data.dataset;
    let plan = &plan_scenario(dataset, rows, requirements);
    let scenario = dataset.row(plan.scenario);
    let title = format!("{}, {}", scenario.model_name(), format::workload(scenario));
    let caveats = plan.caveats(dataset, requirements).into_iter();
    let left_out = (plan.invalid_rows > 0).then(|| {
        let runs = format::counted(plan.invalid_rows, "invalid run");
        view! { <Remark text=format!("Left out: {runs}.") /> }
    });
    let content = view! {
        <p class="answer">{plan.summary(dataset)}</p>
        {caveats.map(|text| view! { <Caution text /> }).collect_view()}
        <Choices data plan requirements name=format!("Ranking, {title}") />
        <NearMisses data plan requirements name=format!("Near misses, {title}") />
        {left_out}
    };
    view! { <Card title>{content}</Card> }.into_any()
}

/// A table of the deployments within the limits, best first.
#[component]
fn Choices<'a>(
    data: &'a Data,
    plan: &'a Plan,
    requirements: &'a Requirements,
    name: String,
) -> AnyView {
    if plan.choices.is_empty() {
        return ().into_any();
    }
    let columns = plan.columns(&data.dataset, requirements, MOST_CHOICES);
    let figures = columns.iter().map(|column| Heading::figure(column.label).unit(column.unit));
    let headings =
        [Heading::figure("Rank"), Heading::text("Deployment")].into_iter().chain(figures).collect();
    let rows = plan.choices.iter().take(MOST_CHOICES).enumerate().map(|(at, choice)| {
        let figures = columns.iter().map(|column| Cell::from(column.cells[at].clone()));
        [(at + 1).to_string().into(), deployment_cell(data, choice.row)]
            .into_iter()
            .chain(figures)
            .collect()
    });
    let cut_off = (plan.choices.len() > MOST_CHOICES).then(|| {
        let total = format::count(plan.choices.len());
        view! { <Remark text=format!("The best {MOST_CHOICES} of {total} within the limits.") /> }
    });
    view! { <div class="tall"><DataTable name headings rows=rows.collect() /></div> {cut_off} }
        .into_any()
}

/// A table of the runs that just miss the limits, and why.
#[component]
fn NearMisses<'a>(
    data: &'a Data,
    plan: &'a Plan,
    requirements: &'a Requirements,
    name: String,
) -> AnyView {
    if plan.near_misses.is_empty() {
        return ().into_any();
    }
    let headings = vec![
        Heading::text("Deployment"),
        Heading::text("Load"),
        Heading::figure("Per GPU").unit("tokens/s"),
        Heading::prose("What stops it"),
    ];
    let rows = plan.near_misses.iter().take(MOST_NEAR_MISSES).map(|miss| {
        let row = data.dataset.row(miss.row);
        let throughput =
            row.number(Field::OutputPerGpu).map_or(format::MISSING.to_owned(), format::number);
        vec![
            deployment_cell(data, miss.row),
            row.load().into(),
            throughput.into(),
            miss.describe(&data.dataset, &requirements.limits).into(),
        ]
    });
    let cut_off = (plan.near_misses.len() > MOST_NEAR_MISSES).then(|| {
        let total = format::count(plan.near_misses.len());
        view! { <Remark text=format!("The nearest {MOST_NEAR_MISSES} of {total}.") /> }
    });
    view! { <h3>"Near misses"</h3> <DataTable name headings rows=rows.collect() /> {cut_off} }
        .into_any()
}

fn deployment_cell(data: &Data, row: RowId) -> Cell {
    Cell::new(view! {
        <div class="named">
            <Swatch style=data.styles.deployment(&data.dataset, row) />
            <RunLink row label=data.dataset.deployment_label(row) />
        </div>
    })
}

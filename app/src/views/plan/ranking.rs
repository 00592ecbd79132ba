//! One model and workload's ranking, and what just missed it.

use leptos::prelude::*;
use servescope_results::Field;
use servescope_results::analysis::plan::{Plan, Requirements};
use servescope_results::model::format;

use crate::chart::swatch;
use crate::components::layout::{self, boxed, caution, paragraph, remark, subheading, text};
use crate::components::{Cell, Heading, run_link, table};
use crate::data::Data;

const MOST_CHOICES: usize = 15;
const MOST_NEAR_MISSES: usize = 5;

pub fn card(data: &Data, plan: &Plan, requirements: &Requirements) -> AnyView {
    let dataset = &data.dataset;
    let scenario = dataset.row(plan.scenario);
    let name = format!("{}, {}", scenario.model_name(), format::workload(scenario));
    let mut parts = vec![paragraph("answer", vec![text(plan.summary(dataset))])];
    parts.extend(plan.caveats(dataset, requirements).into_iter().map(caution));
    if !plan.choices.is_empty() {
        parts.push(boxed("tall", vec![choices(data, plan, requirements, &name)]));
    }
    if plan.choices.len() > MOST_CHOICES {
        parts.push(remark(format!(
            "The best {MOST_CHOICES} of {} within the limits.",
            format::count(plan.choices.len())
        )));
    }
    let near_misses = plan.near_misses.iter().take(MOST_NEAR_MISSES).map(|miss| {
        let row = dataset.row(miss.row);
        let throughput =
            row.number(Field::OutputPerGpu).map_or(format::MISSING.to_owned(), format::number);
        vec![
            deployment(data, miss.row),
            row.load().into(),
            throughput.into(),
            miss.describe(dataset, &requirements.limits).into(),
        ]
    });
    if !plan.near_misses.is_empty() {
        let headings = vec![
            Heading::text("Deployment"),
            Heading::text("Load"),
            Heading::figure("Per GPU").unit("tokens/s"),
            Heading::prose("What stops it"),
        ];
        parts.extend([
            subheading("Near misses"),
            table(&format!("Near misses, {name}"), headings, near_misses.collect()),
        ]);
    }
    if plan.invalid_rows > 0 {
        parts.push(remark(format!(
            "Left out: {}.",
            format::counted(plan.invalid_rows, "invalid run")
        )));
    }
    layout::card(name, parts)
}

fn deployment(data: &Data, row: u32) -> Cell {
    let name = run_link(row, data.dataset.deployment_label(row).to_owned());
    Cell(boxed("named", vec![swatch(data.styles.deployment(&data.dataset, row), false), name]))
}

fn choices(data: &Data, plan: &Plan, requirements: &Requirements, name: &str) -> AnyView {
    let columns = plan.columns(&data.dataset, requirements, MOST_CHOICES);
    let figures = columns.iter().map(|column| Heading::figure(column.label).unit(column.unit));
    let headings =
        [Heading::figure("Rank"), Heading::text("Deployment")].into_iter().chain(figures).collect();
    let rows = plan.choices.iter().take(MOST_CHOICES).enumerate().map(|(at, choice)| {
        let figures = columns.iter().map(|column| Cell::from(column.cells[at].clone()));
        [(at + 1).to_string().into(), deployment(data, choice.row)]
            .into_iter()
            .chain(figures)
            .collect()
    });
    table(&format!("Ranking, {name}"), headings, rows.collect())
}

//! Plans for people to read.

use servescope_results::Dataset;
use servescope_results::analysis::curves;
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::plan::{Limit, Plan, Requirements};
use servescope_results::model::format;

use super::{Document, TextTable};

const NEAR_MISSES_LISTED: usize = 5;

pub fn document(
    dataset: &Dataset,
    plans: &[Plan],
    requirements: &Requirements,
    top: usize,
) -> Document {
    let mut document = Document::default();
    let limits: Vec<String> = requirements.limits.iter().map(Limit::describe).collect();
    let demand =
        requirements.demand.map_or(String::new(), |demand| format!(", for {}", demand.describe()));
    if limits.is_empty() {
        document.title(format!("No limits were given, so each deployment is at its peak{demand}"));
    } else {
        document.title(format!("Within {}{demand}", format::list(&limits)));
    }
    for plan in plans {
        document.heading(curves::scenario_name(dataset, plan.scenario));
        document.paragraph(plan.summary(dataset));
        if !plan.choices.is_empty() {
            document.table(choices_table(dataset, plan, requirements, top));
        }
        if let Some(more @ 1..) = plan.choices.len().checked_sub(top) {
            document.paragraph(format!("{more} more within the limits; raise --top to list them."));
        }
        document.list("Cautions", plan.caveats(dataset, requirements));
        let near_misses = plan.near_misses.iter().take(NEAR_MISSES_LISTED).map(|miss| {
            format!(
                "{}: {}",
                operating_point(dataset, miss.row),
                miss.describe(dataset, &requirements.limits)
            )
        });
        document.list("Near misses", near_misses);
        if let Some(more @ 1..) = plan.near_misses.len().checked_sub(NEAR_MISSES_LISTED) {
            document.paragraph(format!("{more} more missed the limits; --json lists them all."));
        }
        document.list("Pareto frontier, whatever the limits", frontier_lines(dataset, plan));
        if plan.invalid_rows > 0 {
            document.paragraph(format!(
                "Left out: {}.",
                format::counted(plan.invalid_rows, "invalid run")
            ));
        }
    }
    document
}

fn operating_point(dataset: &Dataset, row: u32) -> String {
    format!("{} at {}", dataset.deployment_label(row), dataset.row(row).load())
}

/// A line for each stretch of the frontier that one deployment holds.
fn frontier_lines(dataset: &Dataset, plan: &Plan) -> Vec<String> {
    let line = |points: Vec<Point>| {
        let mut speeds =
            vec![format::fixed(points[0].x, 1), format::fixed(points[points.len() - 1].x, 1)];
        speeds.dedup();
        format!(
            "{} tokens/s per user: {}",
            speeds.join(" to "),
            dataset.deployment_label(points[0].row)
        )
    };
    plan.frontier_stretches(dataset).into_iter().map(line).collect()
}

fn choices_table(
    dataset: &Dataset,
    plan: &Plan,
    requirements: &Requirements,
    top: usize,
) -> TextTable {
    let columns = plan.columns(dataset, requirements, top);
    let headings = columns.iter().map(|column| format!("{}\n{}", column.label, column.unit));
    let mut table =
        TextTable::new(["#".to_owned(), "Deployment".to_owned()].into_iter().chain(headings));
    for (at, choice) in plan.choices.iter().take(top).enumerate() {
        let names = [(at + 1).to_string(), dataset.deployment_label(choice.row).to_owned()];
        table.push(names.into_iter().chain(columns.iter().map(|column| column.cells[at].clone())));
    }
    table
}

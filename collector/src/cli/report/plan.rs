//! Plans for people to read.

use servescope_results::Dataset;
use servescope_results::analysis::advice::{Advice, Estimate, Question};
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::plan::Plan;
use servescope_results::model::format;
use servescope_results::model::replies::Replies;
use servescope_results::present::advice::{HOW_TO_READ, HOW_TO_RUN, MOST_EXPLAINED};

use super::{Document, TextTable};

pub fn document(
    dataset: &Dataset,
    scenarios: &[Advice],
    question: &Question,
    top: usize,
) -> Document {
    let mut document = Document::default();
    document.title(question.describe());
    for advice in scenarios {
        document.heading(advice.title(dataset));
        document.paragraph(advice.summary(dataset));
        let grounds = advice.estimates.first().map(|best| best.grounds(dataset));
        let details =
            [advice.tie(dataset), grounds, advice.sizing(question), advice.against_api(question)];
        details.into_iter().flatten().for_each(|text| document.paragraph(text));
        add_ranking(&mut document, dataset, advice, question, top);
        document.list("Cautions", advice.caveats(dataset, question));

        let left_out = advice.left_out.iter().map(|each| {
            format!("{}: {}", dataset.deployment_label(each.row), each.describe(dataset))
        });
        add_first_few(&mut document, "Not ranked", left_out.collect());
        advice.best_measured(dataset).into_iter().for_each(|text| document.paragraph(text));
        advice
            .measured
            .iter()
            .for_each(|plan| add_measured(&mut document, dataset, plan, question));

        let runs = advice.next_runs(dataset, question);
        if !runs.is_empty() {
            document.paragraph(format!("What to measure next. {HOW_TO_RUN}"));
        }
        for run in runs {
            document.command(run.describe(dataset), advice.command(dataset, &run));
        }
    }
    document
}

/// The best of each accelerator is always listed. The others fill the `top` places.
fn add_ranking(
    document: &mut Document,
    dataset: &Dataset,
    advice: &Advice,
    question: &Question,
    top: usize,
) {
    let (firsts, rest) = advice.listed(dataset, top);
    for (introduction, estimates) in
        [("The best of each accelerator:", &firsts), ("The rest:", &rest)]
    {
        if !estimates.is_empty() {
            if advice.has_several_accelerators(dataset) {
                document.paragraph(introduction);
            }
            document.table(table(dataset, advice, question, estimates));
        }
    }
    if !firsts.is_empty() {
        document.paragraph(HOW_TO_READ);
    }
    if let more @ 1.. = advice.estimates.len() - firsts.len() - rest.len() {
        document.paragraph(format!("{more} more within the limits; raise --top to list them."));
    }
}

fn add_first_few(document: &mut Document, introduction: &str, mut lines: Vec<String>) {
    let more = lines.len().saturating_sub(MOST_EXPLAINED);
    lines.truncate(MOST_EXPLAINED);
    lines.extend((more > 0).then(|| format!("{more} more; --json lists them all.")));
    document.list(introduction, lines);
}

fn add_measured(document: &mut Document, dataset: &Dataset, plan: &Plan, question: &Question) {
    let near_misses = plan.near_misses.iter().map(|miss| {
        let (name, load) = (dataset.deployment_label(miss.row), dataset.row(miss.row).load());
        format!("{name} at {load}: {}", miss.describe(dataset, &question.requirements.limits))
    });
    add_first_few(document, "Near misses", near_misses.collect());
    document.list(
        "Pareto frontier of the measured runs, whatever the limits",
        frontier_lines(dataset, plan),
    );
    if plan.invalid_rows > 0 {
        document
            .paragraph(format!("Left out: {}.", format::counted(plan.invalid_rows, "invalid run")));
    }
}

/// A line for each stretch of the frontier that one deployment holds.
fn frontier_lines(dataset: &Dataset, plan: &Plan) -> Vec<String> {
    let line = |points: Vec<Point>| {
        let (decimals, unit) = match dataset.row(plan.scenario).replies() {
            Replies::Streamed => (1, "tokens/s per user"),
            _ => (3, "s of latency"),
        };
        let ends = [points[0], points[points.len() - 1]];
        let mut speeds = ends.map(|point| format::fixed(point.x, decimals)).to_vec();
        speeds.dedup();
        format!("{} {unit}: {}", speeds.join(" to "), dataset.deployment_label(points[0].row))
    };
    plan.frontier_stretches(dataset).into_iter().map(line).collect()
}

fn table(
    dataset: &Dataset,
    advice: &Advice,
    question: &Question,
    estimates: &[&Estimate],
) -> TextTable {
    let columns = advice.columns(dataset, question, estimates);
    let headings = columns.iter().map(|column| format!("{}\n{}", column.label, column.unit));
    let mut table =
        TextTable::new(["#".to_owned(), "Deployment".to_owned()].into_iter().chain(headings));
    for (at, estimate) in estimates.iter().enumerate() {
        let names =
            [advice.rank_of(estimate), dataset.deployment_label(estimate.choice.row).to_owned()];
        table.push(names.into_iter().chain(columns.iter().map(|column| column.cells[at].clone())));
    }
    table
}

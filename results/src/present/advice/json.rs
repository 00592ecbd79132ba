//! Advice as JSON.

use serde_json::{Value, json};

use crate::analysis::advice::{Advice, Answer, Estimate, LeftOut, NextRun, Question};
use crate::analysis::predict::Basis;
use crate::dataset::Dataset;
use crate::dataset::json::merged;
use crate::model::schema::Field;
use crate::present::plan;
use crate::present::prediction::{estimated_row, intervals};

/// Returns what `servescope plan --json` prints: the JSON of the measured plans, and the estimates
/// of all scenarios with the best first.
pub fn to_json(dataset: &Dataset, answer: &Answer, question: &Question) -> Value {
    let plans =
        Vec::from_iter(answer.scenarios.iter().filter_map(|advice| advice.measured.clone()));
    let (mut estimates, mut left_out, mut runs, mut caveats) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for advice in &answer.scenarios {
        estimates.extend((1..).zip(&advice.estimates).map(|(rank, each)| (advice, rank, each)));
        left_out.extend(advice.left_out.iter().map(|each| not_estimated(dataset, advice, each)));
        runs.extend(
            advice.next_runs(dataset, question).iter().map(|each| next_run(dataset, advice, each)),
        );
        let title = advice.title(dataset);
        caveats.extend(
            advice.caveats(dataset, question).iter().map(|text| format!("{title}: {text}")),
        );
    }
    estimates.sort_by(|a, b| a.2.choice.order(&b.2.choice));
    let estimates = estimates
        .into_iter()
        .map(|(advice, rank, each)| estimate(dataset, question, advice, rank, each));
    let added = json!({
        "headroom": question.headroom.0,
        "estimates": Vec::from_iter(estimates),
        "estimate_caveats": caveats,
        "not_estimated": left_out,
        "next_runs": runs,
    });
    merged([plan::to_json(dataset, &plans, &question.requirements), added])
}

fn estimate(
    dataset: &Dataset,
    question: &Question,
    advice: &Advice,
    rank: usize,
    estimate: &Estimate,
) -> Value {
    let row = estimate.choice.row;
    let (columns, is_on_frontier) = if estimate.basis == Basis::Measured {
        let frontier = advice.measured.as_ref().map(|plan| plan.frontier(dataset));
        (
            plan::measured_row(dataset, row),
            frontier.is_some_and(|frontier| frontier.points().iter().any(|point| point.row == row)),
        )
    } else {
        let mut columns = estimated_row(dataset, row, question.lengths, &estimate.figures);
        columns.insert(
            Field::Concurrency.key().to_owned(),
            json!(estimate.streams.round().max(1.0) as u64),
        );
        columns.insert(Field::RequestRate.key().to_owned(), json!(estimate.request_rate));
        (merged([columns.into(), json!({ "valid": true, "flags": [], "findings": [] })]), false)
    };
    let mut ranges = intervals(&estimate.figures);
    if let Some(usd) = estimate.usd_per_million_output_tokens() {
        ranges[format!("usd_per_million_{}_tokens", advice.replies.counted_tokens())] =
            json!([usd.low, usd.high]);
    }
    let break_even = advice.break_even(question, estimate);
    let added = json!({
        "basis": estimate.basis,
        "intervals": ranges,
        "grounds": estimate.grounds(dataset),
        "tied": estimate.is_tied_for_best(),
        "tied_with_rank": estimate.tied_with.map(|head| head + 1),
        "at_highest_load": estimate.is_at_highest_load,
        "allows_for_arrivals": estimate.allows_for_arrivals,
        "usd_per_million_tokens": advice.usd_per_million_tokens(estimate),
        "api_usd_per_month": break_even.and_then(|even| even.api_usd_per_month),
        "break_even_rps": break_even.map(|even| even.requests_per_second),
        "break_even_utilisation": break_even.map(|even| even.utilisation),
    });
    merged([columns, plan::verdict(dataset, &estimate.choice, rank, is_on_frontier), added])
}

fn not_estimated(dataset: &Dataset, advice: &Advice, left_out: &LeftOut) -> Value {
    json!({
        "scenario": advice.title(dataset),
        "deployment": dataset.row(left_out.row).value(Field::Deployment),
        "reason": left_out.describe(dataset),
    })
}

fn next_run(dataset: &Dataset, advice: &Advice, run: &NextRun) -> Value {
    json!({
        "scenario": advice.title(dataset),
        "deployment": dataset.row(run.row).value(Field::Deployment),
        "purpose": run.purpose,
        "reason": run.describe(dataset),
        "command": advice.command(dataset, run),
    })
}

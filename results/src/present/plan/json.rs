//! Plans as JSON.

use serde_json::{Value, json};

use crate::analysis::frontier::Frontier;
use crate::analysis::plan::{Choice, Miss, NearMiss, Plan, Requirements};
use crate::dataset::Dataset;
use crate::dataset::json::{JsonRow, merged};
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Returns what `servescope plan --json` prints. Its choices are those of all plans, best first.
pub fn to_json(dataset: &Dataset, plans: &[Plan], requirements: &Requirements) -> Value {
    let frontiers: Vec<Frontier> = plans.iter().map(|plan| plan.frontier(dataset)).collect();
    let mut choices: Vec<(&Frontier, usize, &Choice)> = Vec::new();
    for (plan, frontier) in plans.iter().zip(&frontiers) {
        choices.extend((1..).zip(&plan.choices).map(|(rank, choice)| (frontier, rank, choice)));
    }
    choices.sort_by(|a, b| a.2.order(b.2));
    let near_misses = plans.iter().flat_map(|plan| &plan.near_misses);
    json!({
        "limits": Vec::from_iter(requirements.limits.iter().map(ToString::to_string)),
        "load": requirements.demand.map(|demand| demand.to_string()),
        "choices": Vec::from_iter(choices.into_iter().map(|(frontier, rank, each)| choice(dataset, frontier, rank, each))),
        "near_misses": Vec::from_iter(near_misses.map(|each| near_miss(dataset, each, requirements))),
        "scenarios": Vec::from_iter(plans.iter().map(|plan| scenario(dataset, plan, requirements))),
    })
}

fn derived(dataset: &Dataset, row: RowId) -> Value {
    let fields = Field::ALL.iter().filter(|field| field.is_derived());
    fields.map(|field| (field.key(), json!(dataset.row(row).value(*field)))).collect()
}

fn choice(dataset: &Dataset, frontier: &Frontier, rank: usize, choice: &Choice) -> Value {
    let is_on_frontier = frontier.points().iter().any(|point| point.row == choice.row);
    merged([measured_row(dataset, choice.row), verdict(dataset, choice, rank, is_on_frontier)])
}

/// Returns a row's stored and derived columns, and its validity.
pub fn measured_row(dataset: &Dataset, row: RowId) -> Value {
    merged([json!(JsonRow { dataset, row }), derived(dataset, row)])
}

/// What a plan adds to a row.
pub(crate) fn verdict(
    dataset: &Dataset,
    choice: &Choice,
    rank: usize,
    is_on_frontier: bool,
) -> Value {
    let (cost, has_output) = (
        choice.usd_per_million_output_tokens,
        dataset.row(choice.row).replies() != Replies::Encodings,
    );
    json!({
        "rank": rank,
        "gpu_count_source": dataset.gpu_source(choice.row),
        "on_frontier": is_on_frontier,
        "usd_per_gpu_hour": choice.usd_per_gpu_hour,
        "usd_per_million_output_tokens": cost.filter(|_| has_output),
        "usd_per_million_input_tokens": cost.filter(|_| !has_output),
        "replicas": choice.fleet.map(|fleet| fleet.replicas),
        "gpus_needed": choice.fleet.and_then(|fleet| fleet.gpus_needed),
        "usd_per_month": choice.fleet.and_then(|fleet| fleet.usd_per_month),
    })
}

fn near_miss(dataset: &Dataset, near_miss: &NearMiss, requirements: &Requirements) -> Value {
    let miss = |(miss, reason): (Miss, String)| json!({ "limit": miss.limit.to_string(), "actual": miss.actual, "reason": reason });
    let limits = &requirements.limits;
    let misses =
        near_miss.misses(dataset, limits).into_iter().zip(near_miss.reasons(dataset, limits));
    let misses = Vec::from_iter(misses.map(miss));
    merged([measured_row(dataset, near_miss.row), json!({ "stopped_by": misses })])
}

fn scenario(dataset: &Dataset, plan: &Plan, requirements: &Requirements) -> Value {
    let row = dataset.row(plan.scenario);
    let point = |row: RowId| {
        let fields = [
            Field::Deployment,
            Field::Concurrency,
            Field::RequestRate,
            Field::Interactivity,
            Field::OutputPerGpu,
            Field::OutputThroughput,
        ];
        let fields = fields.map(|field| dataset.row(row).replies().in_place_of(field));
        Value::from_iter(fields.map(|field| (field.key(), json!(dataset.row(row).value(field)))))
    };
    json!({
        "model": row.value(Field::Model),
        "workload": row.value(Field::WorkloadName),
        "choices": plan.choices.len(),
        "invalid_rows": plan.invalid_rows,
        "caveats": plan.caveats(dataset, requirements),
        "frontier": Vec::from_iter(plan.frontier(dataset).points().iter().map(|each| point(each.row))),
    })
}

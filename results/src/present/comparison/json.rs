//! A comparison as JSON. Changes are fractions: -0.072 is 7.2% less than the baseline.

use serde_json::{Value, json};

use crate::analysis::compare::{
    CandidateFailure, Comparison, Matchup, Method, MetricChange, Place, PointChange, Unpartnered,
};
use crate::dataset::Dataset;
use crate::dataset::json::merged;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Returns what `servescope compare --json` prints: the figures together with their wording.
pub fn to_json(dataset: &Dataset, comparison: &Comparison) -> Value {
    let question = &comparison.question;
    json!({
        "by": question.by,
        "baseline": question.baseline,
        "candidate": question.candidate,
        "threshold": question.threshold,
        "verdict": comparison.verdict,
        "headline": comparison.headline(),
        "passes_gate": comparison.passes_gate(),
        "caution": comparison.caution(dataset),
        "coverage": comparison.coverage(),
        "matchups": Vec::from_iter(comparison.matchups.iter().map(|each| matchup(dataset, comparison, each))),
        "failures": Vec::from_iter(comparison.failures.iter().map(failure)),
        "quality": comparison.quality.to_json(),
        "unpartnered": Vec::from_iter(comparison.unpartnered.iter().map(unpartnered)),
    })
}

fn matchup(dataset: &Dataset, comparison: &Comparison, matchup: &Matchup) -> Value {
    let row = dataset.row(matchup.rows.candidate[0]);
    json!({
        "name": matchup.name,
        "baseline": comparison.baseline_of(dataset, matchup),
        "runs": comparison.describe_runs(dataset, matchup),
        "model": row.value(Field::Model),
        "workload": row.value(Field::WorkloadName),
        "method": if matchup.method == Method::Paired { "paired" } else { "frontier" },
        "verdict": matchup.verdict,
        "regression_if_alone": matchup.loss_if_alone.is_some(),
        "metrics": Vec::from_iter(matchup.metrics.iter().map(|each| metric(dataset, each))),
        "differences": matchup.differences(dataset, &comparison.question.by),
        "cautions": matchup.cautions(dataset),
    })
}

fn metric(dataset: &Dataset, metric: &MetricChange) -> Value {
    json!({
        "metric": metric.field.key(),
        "unit": metric.field.unit().symbol(),
        "noise": match (metric.is_noise_from_history, metric.is_noise_known) {
            (true, _) => "history",
            (_, true) => "repeats",
            _ => "unknown",
        },
        "geometric_mean": metric.mean,
        "range": metric.range(),
        "points": Vec::from_iter(metric.points.iter().map(|each| point(dataset, each))),
    })
}

fn point(dataset: &Dataset, point: &PointChange) -> Value {
    let row = dataset.row(point.rows.candidate[0]);
    let place = match point.place {
        Place::Load(_) => json!({
            "concurrency": row.value(Field::Concurrency),
            "request_rate": row.value(Field::RequestRate),
            "repeats": point.rows.map(Vec::<RowId>::len),
            "interpolated": false,
        }),
        Place::Interactivity { tokens_per_second, is_interpolated } => {
            json!({ "interactivity": tokens_per_second, "interpolated": is_interpolated })
        }
        Place::Latency { seconds, is_interpolated } => {
            json!({ "request_latency_median": seconds, "interpolated": is_interpolated })
        }
        Place::NearestEnds => json!({ "lower_bound": true, "interpolated": false }),
    };
    merged([
        json!({ "at": point.place.to_string() }),
        place,
        json!(point.values),
        json!(point.change),
    ])
}

fn failure(failure: &CandidateFailure) -> Value {
    json!({ "matchup": failure.matchup, "load": failure.load, "reason": failure.reason })
}

fn unpartnered(rows: &Unpartnered) -> Value {
    json!({
        "matchup": rows.matchup,
        "side": rows.side,
        "loads": rows.loads,
        "reason": rows.reason,
        "runs": rows.count,
    })
}

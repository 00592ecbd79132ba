//! What else differs between the sides, and so might explain a change.

use serde::Serialize;

use super::{Matchup, MetricChange, Sides};
use crate::dataset::{Dataset, GpuSource};
use crate::format;
use crate::measure::Distribution;
use crate::names::natural_order;
use crate::schema::{Field, Role};
use crate::sort::Sort;
use crate::table::{RowId, group_by};
use crate::validity::Status;

const HOW_MEASURED: [Field; 3] = [Field::Warmup, Field::SourceTool, Field::Method];
/// Estimates of one run length scatter by less than this.
const RUN_LENGTH_TOLERANCE: f64 = 1.15;
const MOST_VALUES_LISTED: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    pub column: &'static str,
    pub label: &'static str,
    #[serde(flatten)]
    pub values: Sides<String>,
}

impl Matchup {
    /// The settings that differ, other than the column `by` which the sides are compared.
    pub fn differences(&self, dataset: &Dataset, by: &str) -> Vec<Difference> {
        between(dataset, &self.rows, by)
    }

    /// What limits the trust in its figures.
    pub fn cautions(&self, dataset: &Dataset) -> Vec<String> {
        cautions(dataset, &self.rows, &self.metrics)
    }
}

fn between(dataset: &Dataset, rows: &Sides<Vec<RowId>>, by: &str) -> Vec<Difference> {
    // Settings are the same in all rows of a deployment.
    let deployments = rows.map(|rows| {
        let deployments = group_by(rows.iter().copied(), |&row| dataset.deployment_id(row));
        deployments.iter().map(|rows| rows[0]).collect::<Vec<_>>()
    });
    let settings = Field::with_role(Role::Identity).chain(Field::with_role(Role::Setting));
    let settings = settings.map(|field| if field == Field::Gpus { Field::GpuCount } else { field });
    let fields =
        settings.map(|field| (field, &deployments)).chain(HOW_MEASURED.map(|field| (field, rows)));
    let difference = |(field, rows): (Field, &Sides<Vec<RowId>>)| {
        let values = rows.map(|rows| distinct_values(dataset, rows, field));
        (field.key() != by && values.baseline != values.candidate)
            .then(|| (field, values.map(|v| abbreviate(v))))
    };
    let differences = fields.filter_map(difference).chain(run_lengths(dataset, rows));
    differences
        .map(|(field, values)| Difference { column: field.key(), label: field.label(), values })
        .collect()
}

fn distinct_values(dataset: &Dataset, rows: &[RowId], field: Field) -> Vec<String> {
    let column = dataset.table().column(field);
    let describe = |same: &Vec<RowId>| match column.value(same[0]) {
        value if value.is_null() => "not recorded".to_owned(),
        value if field == Field::Warmup => format!("{value} s"),
        value => value.to_string(),
    };
    let mut values: Vec<String> =
        group_by(rows.iter().copied(), |&row| column.identity(row)).iter().map(describe).collect();
    values.order_by(|a, b| natural_order(a, b));
    values
}

fn abbreviate(values: &[String]) -> String {
    match values.len().checked_sub(MOST_VALUES_LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", values[..MOST_VALUES_LISTED].join(", ")),
        _ => values.join(", "),
    }
}

/// Where a run's length is not recorded, its request count and rate give it.
fn run_lengths(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<(Field, Sides<String>)> {
    let seconds = |&row: &RowId| {
        let row = dataset.row(row);
        let estimate = || Some(row.number(Field::Successes)? / row.number(Field::MeasuredRps)?);
        row.number(Field::Duration).or_else(estimate).filter(|seconds| seconds.is_finite())
    };
    let medians = rows.map(|rows| Distribution::of(rows.iter().filter_map(seconds)).quantile(0.5));
    let (baseline, candidate) = (medians.baseline?, medians.candidate?);
    let about = |&seconds: &f64| match seconds {
        100.0.. => format!("about {} s", format::fixed((seconds / 10.0).round() * 10.0, 0)),
        _ => format!("about {} s", format::fixed(seconds, usize::from(seconds < 10.0))),
    };
    let differ = baseline.max(candidate) > baseline.min(candidate) * RUN_LENGTH_TOLERANCE;
    differ.then(|| (Field::Duration, Sides { baseline, candidate }.map(about)))
}

fn cautions(dataset: &Dataset, rows: &Sides<Vec<RowId>>, metrics: &[MetricChange]) -> Vec<String> {
    let used = metrics.iter().take(1).flat_map(|metric| &metric.points);
    let used = Sides {
        baseline: used.clone().flat_map(|point| point.rows.baseline.clone()).collect::<Vec<_>>(),
        candidate: used.flat_map(|point| point.rows.candidate.clone()).collect(),
    };
    let mut cautions = Vec::new();
    for (side, rows) in ["Baseline", "Candidate"].into_iter().zip(used.both()) {
        let flagged = rows.iter().filter(|&&row| dataset.status(row) == Status::Caution);
        let findings = flagged
            .flat_map(|&row| dataset.findings(row).into_iter().map(move |f| (row, f.problem)));
        for alike in group_by(findings, |(_, problem)| problem.code()) {
            let (row, problem) = &alike[0];
            let place = match group_by(&alike, |(row, _)| *row).len() - 1 {
                0 => dataset.row(*row).load(),
                more => format!(
                    "{} (and {} like it)",
                    dataset.row(*row).load(),
                    format::counted(more, "run")
                ),
            };
            cautions.push(format!("{side}, {place}: {}", problem.reason()));
        }
    }
    let tools = rows.map(|rows| {
        let mut tools = distinct_values(dataset, rows, Field::SourceTool);
        // Without their versions.
        tools.iter_mut().for_each(|tool| {
            tool.truncate(tool.find(|c: char| c.is_ascii_digit()).unwrap_or(tool.len()))
        });
        tools.dedup();
        tools.iter().map(|tool| tool.trim()).collect::<Vec<_>>().join(", ")
    });
    if tools.baseline != tools.candidate {
        cautions.push(format!("This compares across tools ({} against {}). They choose their requests and windows differently, which can move figures by several percent.", tools.baseline, tools.candidate));
    }
    if dataset.row(rows.baseline[0]).length(Field::Isl).is_none_or(|(_, is_exact)| !is_exact)
        && !dataset.row(rows.baseline[0]).has_prompts_from_file()
    {
        cautions.push("The lengths asked for are not recorded, so the sides may have run different workloads.".to_owned());
    }
    let has_count = rows.map(|rows| dataset.row(rows[0]).number(Field::GpuCount).is_some());
    if metrics[0].field == Field::OutputPerGpu {
        let inferred = |own: &[RowId], rivals| {
            own.iter()
                .find(|&&row| dataset.gpu_source(row) == GpuSource::Inferred)
                .and_then(|&row| dataset.gpu_caveat(row, rivals))
        };
        let is_candidate_ahead = !metrics[0].mean.is_worse;
        cautions.extend(if is_candidate_ahead {
            inferred(&used.candidate, &used.baseline)
        } else {
            inferred(&used.baseline, &used.candidate)
        });
    } else if has_count.baseline != has_count.candidate {
        cautions
            .push("One side's GPU count is unknown, so the sides may differ in size.".to_owned());
    }
    cautions
}

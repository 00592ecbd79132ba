//! What else differs between the sides, and so might explain a change.

use serde::Serialize;

use super::{Matchup, Sides};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::format;
use crate::model::names::natural_order;
use crate::model::schema::{Field, Role};
use crate::model::settings;
use crate::model::sort::Sort;
use crate::model::table::{RowId, group_by};

const HOW_MEASURED: [Field; 3] = [Field::Warmup, Field::SourceTool, Field::Method];
/// Estimates of one run length scatter by less than this.
const RUN_LENGTH_TOLERANCE: f64 = 1.15;
const NOT_RECORDED: &str = "not recorded";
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
        let values = match field {
            Field::OtherSettings => differing_settings(dataset, rows),
            _ => rows.map(|rows| distinct_values(dataset, rows, field)),
        };
        (field.key() != by && values.baseline != values.candidate)
            .then(|| (field, values.map(|v| abbreviate(v))))
    };
    let differences = fields.filter_map(difference).chain(run_lengths(dataset, rows));
    differences
        .map(|(field, values)| Difference { column: field.key(), label: field.label(), values })
        .collect()
}

pub(super) fn distinct_values(dataset: &Dataset, rows: &[RowId], field: Field) -> Vec<String> {
    let column = dataset.table().column(field);
    // A warm-up that lasts until the load is steady is one method, however long it took.
    let is_until_steady =
        |row| field == Field::Warmup && dataset.row(row).is_set(Field::WarmedUntilSteady);
    let identity = |&row: &RowId| (!is_until_steady(row)).then(|| column.identity(row));
    let describe = |same: &Vec<RowId>| match column.value(same[0]) {
        _ if is_until_steady(same[0]) => "until steady".to_owned(),
        value if value.is_null() => NOT_RECORDED.to_owned(),
        value if field == Field::Warmup => format!("{value} s"),
        value => value.to_string(),
    };
    let mut values: Vec<String> =
        group_by(rows.iter().copied(), identity).iter().map(describe).collect();
    values.order_by(|a, b| natural_order(a, b));
    values
}

/// Of the long lists of settings that servers report, only the entries that are not common to all.
fn differing_settings(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Sides<Vec<String>> {
    let Sides { baseline, candidate } =
        rows.map(|rows| distinct_values(dataset, rows, Field::OtherSettings));
    let lists = [&baseline[..], &candidate].concat();
    if baseline == candidate || lists.iter().any(|list| list == NOT_RECORDED) {
        let recorded = |lists: &Vec<String>| {
            vec![if *lists == [NOT_RECORDED] { NOT_RECORDED } else { "recorded" }.to_owned()]
        };
        return Sides { baseline, candidate }.map(recorded);
    }
    let differing = settings::other::differences(&lists).into_iter();
    let mut differing =
        Vec::from_iter(differing.map(|list| list.unwrap_or("none of these".to_owned())));
    Sides { candidate: differing.split_off(baseline.len()), baseline: differing }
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

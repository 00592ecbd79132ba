//! What else differs between the sides, and so might explain a change.

use serde::{Deserialize, Serialize};

use super::{Matchup, MetricChange, Sides};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::format;
use crate::model::names::natural_order;
use crate::model::schema::{Field, Role};
use crate::model::settings;
use crate::model::table::distinct;
use crate::model::table::{RowId, group_by};

/// These can differ between the rows of one deployment.
const OF_EACH_RUN: [Field; 5] =
    [Field::Warmup, Field::SourceTool, Field::Method, Field::Image, Field::GpuDriver];
/// Estimates of one run length scatter by less than this.
const RUN_LENGTH_TOLERANCE: f64 = 1.15;

/// A setting of the deployments, or of the measurement, in which the sides differ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SettingChange {
    /// The column that records the setting.
    pub field: Field,
    /// The distinct values of each side.
    pub values: Sides<Vec<SettingValue>>,
}

/// What some rows of one side say about a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SettingValue {
    /// The value, as its column spells it.
    Stated(String),
    /// The rows don't record the setting.
    NotRecorded,
    /// The rows have a list of further settings, but others have none to hold it against.
    Recorded,
    /// The rows' list of further settings has none of the entries that tell the others apart.
    NoDifferingEntry,
    /// The warm-up lasted until the load was steady. That is one method, however long it took.
    UntilSteady,
    /// The median length of the runs, in seconds, which may be estimated.
    RunLength(f64),
}

impl SettingValue {
    fn stated(&self) -> Option<&str> {
        if let Self::Stated(text) = self { Some(text) } else { None }
    }
}

impl Matchup {
    /// Returns the settings that differ, other than the column `by` that the sides were chosen by.
    pub fn setting_changes(&self, dataset: &Dataset, by: &str) -> Vec<SettingChange> {
        // Settings are the same in all rows of a deployment.
        let deployments = self.rows.map(|rows| {
            let deployments = group_by(rows.iter().copied(), |&row| dataset.deployment_id(row));
            deployments.iter().map(|rows| rows[0]).collect::<Vec<_>>()
        });
        let settings = Field::with_role(Role::Identity).chain(Field::with_role(Role::Setting));
        let settings =
            settings.map(|field| if field == Field::Gpus { Field::GpuCount } else { field });
        let fields = (settings.map(|field| (field, &deployments)))
            .chain(OF_EACH_RUN.map(|field| (field, &self.rows)));
        let change = |(field, rows): (Field, &Sides<Vec<RowId>>)| {
            let values = match field {
                Field::OtherSettings => differing_settings(dataset, rows),
                _ => rows.map(|rows| distinct_values(dataset, rows, field)),
            };
            (field.key() != by && values.baseline != values.candidate)
                .then_some(SettingChange { field, values })
        };
        fields.filter_map(change).chain(run_lengths(dataset, &self.rows)).collect()
    }
}

/// The order depends only on the values, so that two sides with the same ones are equal.
pub(super) fn distinct_values(
    dataset: &Dataset,
    rows: &[RowId],
    field: Field,
) -> Vec<SettingValue> {
    let column = dataset.table().column(field);
    let is_until_steady =
        |row| field == Field::Warmup && dataset.row(row).is_set(Field::WarmedUntilSteady);
    let identity = |&row: &RowId| (!is_until_steady(row)).then(|| column.identity(row));
    let value = |same: &Vec<RowId>| match column.value(same[0]) {
        _ if is_until_steady(same[0]) => SettingValue::UntilSteady,
        value if value.is_null() => SettingValue::NotRecorded,
        value => SettingValue::Stated(value.to_string()),
    };
    let mut values = Vec::from_iter(group_by(rows.iter().copied(), identity).iter().map(value));
    let kind =
        |value: &SettingValue| (value.stated().is_none(), *value == SettingValue::UntilSteady);
    values.sort_by(|a, b| match a.stated().zip(b.stated()) {
        Some((a, b)) => natural_order(a, b),
        None => kind(a).cmp(&kind(b)),
    });
    values
}

/// Of the long lists of settings that servers report, only the entries that are not common to all.
fn differing_settings(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Sides<Vec<SettingValue>> {
    let sides = rows.map(|rows| distinct_values(dataset, rows, Field::OtherSettings));
    let lists = sides.both().into_iter().flatten().map(|list| list.stated().map(str::to_owned));
    let lists: Option<Vec<String>> = lists.collect();
    let Some(lists) = lists.filter(|_| sides.baseline != sides.candidate) else {
        return sides.map(|lists| match lists[..] {
            [SettingValue::NotRecorded] => vec![SettingValue::NotRecorded],
            _ => vec![SettingValue::Recorded],
        });
    };
    let value = |entries: Option<String>| {
        entries.map_or(SettingValue::NoDifferingEntry, SettingValue::Stated)
    };
    let mut differing = Vec::from_iter(settings::other::differences(&lists).into_iter().map(value));
    Sides { candidate: differing.split_off(sides.baseline.len()), baseline: differing }
}

/// Where a run's length is not recorded, its request count and rate give it.
fn run_lengths(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<SettingChange> {
    let seconds = |&row: &RowId| {
        let row = dataset.row(row);
        let estimate = || Some(row.number(Field::Successes)? / row.number(Field::MeasuredRps)?);
        row.number(Field::Duration).or_else(estimate).filter(|seconds| seconds.is_finite())
    };
    let medians = rows.map(|rows| Distribution::of(rows.iter().filter_map(seconds)).quantile(0.5));
    let (baseline, candidate) = (medians.baseline?, medians.candidate?);
    let differ = baseline.max(candidate) > baseline.min(candidate) * RUN_LENGTH_TOLERANCE;
    let values =
        Sides { baseline, candidate }.map(|&seconds| vec![SettingValue::RunLength(seconds)]);
    differ.then_some(SettingChange { field: Field::Duration, values })
}

/// The precisions of the runs behind a matchup's points, if both sides record theirs and they differ.
/// Where the computation's is not recorded, the weights' stands in.
pub(super) fn precisions(
    dataset: &Dataset,
    metrics: &[MetricChange],
    by: &str,
) -> Option<Sides<String>> {
    const COLUMNS: [Field; 2] = [Field::Precision, Field::WeightQuantization];
    if COLUMNS.iter().any(|field| field.key() == by) {
        return None;
    }
    let rows = Sides::joined(metrics.first()?.points.iter().map(|point| &*point.rows));
    COLUMNS.into_iter().find_map(|field| {
        let names = rows.map(|rows| {
            let names = rows.iter().filter_map(|&row| dataset.row(row).text(field));
            distinct(distinct(names).into_iter().map(str::to_lowercase))
        });
        let are_recorded = names.both().iter().all(|names| !names.is_empty());
        (are_recorded && names.baseline != names.candidate)
            .then(|| names.map(|names| format::list(names)))
    })
}

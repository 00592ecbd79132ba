//! Follows a deployment through time, across new versions and changed settings.
//!
//! Deployments that are measured side by side are different series. One that takes another's place
//! continues its series, so that the change is seen.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::runs::{self, Run};
use super::succession;
use crate::analysis::alike::{Case, Load, Rule, user_columns};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::period::DAY;
use crate::model::schema::Field;
use crate::model::table::{Labels, RowId, group_by};

/// The usual time between runs is taken from this many of the newest.
const RUNS_FOR_USUAL_GAP: usize = 16;

/// The runs of one model and workload on one deployment, and on those that took its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Series {
    /// Oldest first. There is at least one.
    pub runs: Vec<Run>,
    /// The user's own columns that tell it from series that are otherwise the same, such as
    /// `cluster`, each with its value.
    pub own_columns: Vec<(String, String)>,
}

impl Series {
    /// Returns the newest run.
    pub fn newest(&self) -> &Run {
        &self.runs[self.runs.len() - 1]
    }

    /// Returns the newest row that tells what was running.
    pub fn example(&self, dataset: &Dataset) -> RowId {
        let mut examples = self.runs.iter().rev().map(|run| run.example(dataset));
        examples
            .find(|&row| !dataset.row(row).is_failed_deployment())
            .unwrap_or(self.newest().rows[0])
    }

    /// Returns [`Self::own_columns`] for the end of a name, such as ", cluster east".
    pub fn describe_own_columns(&self) -> String {
        let describe = |(name, value): &(String, String)| {
            format!(", {name} {}", format::or_not_recorded(value))
        };
        self.own_columns.iter().map(describe).collect()
    }

    /// The median time from one run to the next, in milliseconds. It is 0 for a single run.
    pub(super) fn usual_gap(&self) -> i64 {
        let pairs = self.runs.windows(2).rev().take(RUNS_FOR_USUAL_GAP);
        let mut gaps = Vec::from_iter(pairs.map(|pair| pair[1].started_at - pair[0].started_at));
        gaps.sort();
        gaps.get(gaps.len() / 2).copied().unwrap_or_default()
    }
}

/// Returns every series among the rows that have a start time, in name order.
pub(crate) fn find(dataset: &Dataset, rows: &[RowId]) -> Vec<Series> {
    let mut dated =
        Vec::from_iter(rows.iter().filter_map(|&row| Some((dataset.row(row).started_at()?, row))));
    dated.sort();
    let steps = with_identities(dataset, dated.into_iter().map(|(_, row)| row));
    let mut all = Vec::new();
    for family in group_by(steps, |step| dataset.family(step.identity)) {
        for part in by_own_columns(dataset, family, Vec::new()) {
            all.extend(follow(dataset, part));
        }
    }
    let rule = Rule::of_releases(dataset);
    all.sort_by_cached_key(|series| -> (Case, &str) {
        let example = series.example(dataset);
        (rule.case(example), dataset.deployment_label(example))
    });
    all
}

/// A row, and the row that says which deployment it is of.
#[derive(Clone, Copy)]
struct Step {
    row: RowId,
    identity: RowId,
}

/// A server that never started told nothing of itself, but its campaign knows it from earlier runs.
fn with_identities(dataset: &Dataset, rows: impl Iterator<Item = RowId>) -> Vec<Step> {
    let mut last_measured: FxHashMap<&str, RowId> = FxHashMap::default();
    let step = |row| {
        let identity = match dataset.row(row).text(Field::CampaignKey) {
            Some(key) if dataset.row(row).is_failed_deployment() => last_measured.get(key).copied(),
            Some(key) => last_measured.insert(key, row).and(None),
            None => None,
        };
        Step { row, identity: identity.unwrap_or(row) }
    };
    rows.map(step).collect()
}

/// Steps that agree in these columns of the user's own.
struct Part {
    steps: Vec<Step>,
    own_columns: Vec<(String, String)>,
}

fn by_own_columns(
    dataset: &Dataset,
    steps: Vec<Step>,
    own_columns: Vec<(String, String)>,
) -> Vec<Part> {
    let mut columns = user_columns::text_columns(dataset);
    let Some((name, labels)) =
        columns.find(|(_, labels)| runs_side_by_side(dataset, labels, &steps))
    else {
        return vec![Part { steps, own_columns }];
    };
    let split = |steps: Vec<Step>| {
        let column = (name.to_owned(), labels.name(steps[0].identity).to_owned());
        by_own_columns(dataset, steps, [&own_columns[..], &[column]].concat())
    };
    group_by(steps, |step| labels.code(step.identity)).into_iter().flat_map(split).collect()
}

/// Whether a column's values last, and most days have several at one load. That is true of two
/// clusters, and not of commits or of whichever node was free.
fn runs_side_by_side(dataset: &Dataset, labels: &Labels, steps: &[Step]) -> bool {
    let day = |step: &Step| dataset.row(step.row).started_at().map(|time| time / DAY);
    let place = |step: &Step| {
        (day(step), dataset.deployment_id(step.identity), Load::of(dataset, step.row))
    };
    let code = |step: &Step| labels.code(step.identity);
    let values = group_by(steps, |step| code(step));
    let lasts = |same: &&Vec<&Step>| day(same[0]) != day(same[same.len() - 1]);
    let places = || FxHashSet::from_iter(steps.iter().map(place)).len();
    let with_values =
        || FxHashSet::from_iter(steps.iter().map(|step| (place(step), code(step)))).len();
    let lasting = values.iter().filter(lasts).count();
    lasting > 1 && 2 * lasting > values.len() && 4 * with_values() > 5 * places()
}

fn follow(dataset: &Dataset, Part { steps, own_columns }: Part) -> Vec<Series> {
    let series = |steps: Vec<Step>| {
        let rows = Vec::from_iter(steps.iter().map(|step| step.row));
        Series { runs: runs::split(dataset, &rows), own_columns: own_columns.clone() }
    };
    let deployments = group_by(steps, |step| dataset.deployment_id(step.identity));
    succession::join(dataset, deployments.into_iter().map(series).collect())
}

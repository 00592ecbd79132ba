//! How each backend's versions follow one another, and what changed between them.

mod baselines;
mod changes;
mod over_time;
mod request;
mod trend;
mod trend_charts;
mod verdicts;

use serde::{Deserialize, Serialize};

pub use changes::{Changes, NewestQuery, NewestRelease, NewestReleases};
pub use over_time::{NEWEST, days_of_runs, runs_before};
pub use request::{PartialRequest, Request, RequestError, likely_question};
pub use trend::{Trend, trends};
pub use trend_charts::{FEATURED_LINES, TrendChart, TrendLine, Trends, TrendsQuery, USUAL_METRIC};
pub use verdicts::{VerdictCell, Verdicts, VerdictsQuery};

use crate::analysis::curves;
use crate::dataset::Dataset;
use crate::dataset::versions;
use crate::model::names::name_before_number;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// One backend's versions, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    /// The backend's name, which is empty if it is not recorded.
    pub backend: String,
    /// The versions, oldest first. There is at least one.
    pub versions: Vec<Version>,
}

/// One version of a backend, and what was measured of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Version {
    /// The version's label in the results.
    pub label: String,
    /// Its rows, with those of its declared reruns.
    pub rows: Vec<RowId>,
}

/// Returns a history for each backend that has versions. The longest comes first, and the
/// simulator's last.
pub fn histories(dataset: &Dataset, rows: &[RowId]) -> Vec<History> {
    let (backends, names) = (dataset.labels_of(Field::Backend), dataset.labels_of(Field::Version));
    let versioned = rows.iter().copied().filter(|&row| names.get(row).is_some());
    let labels = group_by(versioned, |&row| (backends.code(row), names.code(row)));
    let version = |reruns: Vec<Vec<RowId>>| {
        let original = dataset.config().original_version(names.name(reruns[0][0]));
        let labels = reruns.iter().map(|rows| names.name(rows[0]));
        let label = labels.min_by_key(|&label| label != original).unwrap_or(original).to_owned();
        Version { label, rows: reruns.concat() }
    };
    let history = |labels: Vec<Vec<RowId>>| {
        let backend = backends.name(labels[0][0]).to_owned();
        let originals =
            group_by(labels, |rows| dataset.config().original_version(names.name(rows[0])));
        let unsorted = originals.into_iter().map(version).collect();
        let versions = versions::sort(&backend, unsorted, |version: &Version| &version.label);
        History { backend, versions }
    };
    let mut histories: Vec<History> =
        group_by(labels, |rows| backends.code(rows[0])).into_iter().map(history).collect();
    histories.sort_by_key(|history| {
        (
            dataset.row(history.versions[0].rows[0]).is_set(Field::Simulated),
            std::cmp::Reverse(history.versions.len()),
        )
    });
    histories
}

/// Takes the history of the named backend, or the first if that backend has none.
fn choose(histories: Vec<History>, backend: Option<&str>) -> Option<History> {
    let named = histories.iter().position(|history| Some(&*history.backend) == backend);
    histories.into_iter().nth(named.unwrap_or(0))
}

impl History {
    /// The plain label of the release that the version at `index` belongs to: `0.24.0` rather than
    /// `0.24-tuned`.
    fn release_start(&self, index: usize) -> usize {
        let is_same = |other: &Version| {
            versions::are_one_release(&self.backend, &other.label, &self.versions[index].label)
        };
        index - self.versions[..index].iter().rev().take_while(|other| is_same(other)).count()
    }

    /// Returns the place of the newest release, under its plainest label.
    pub fn newest(&self) -> usize {
        self.release_start(self.versions.len() - 1)
    }

    /// The place of the version that has this label, or of which the label is a declared rerun.
    fn position(&self, dataset: &Dataset, label: &str) -> Option<usize> {
        self.versions.iter().position(|version| dataset.is_same_version(&version.label, label))
    }

    /// Names the version at `index`. A label such as "vLLM-0.24.0" stays as it is, but one that
    /// names no software follows the backend, as in "sglang 0.6.0".
    pub fn name(&self, index: usize) -> String {
        let label = &self.versions[index].label;
        if self.backend.is_empty() || !name_before_number(label).is_empty() {
            label.clone()
        } else {
            format!("{} {label}", self.backend)
        }
    }

    /// Returns the place of the newest release that the version at `index` is compared with. For a
    /// tagged version, that may be its own release.
    pub fn predecessor(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<usize> {
        let sides = baselines::Search::new(dataset, self, index, workload).sides();
        sides.first().map(|(version, _)| *version)
    }

    /// Returns a row of each model and workload, the most measured first.
    pub fn scenarios(&self, dataset: &Dataset) -> Vec<RowId> {
        let rows = Vec::from_iter(self.versions.iter().flat_map(|version| &version.rows).copied());
        curves::richest_scenarios(dataset, &rows).iter().map(|rows| rows[0]).collect()
    }

    /// Returns the workloads of the newest `count` versions, the most measured first.
    pub fn recent_workloads(&self, dataset: &Dataset, count: usize) -> Vec<String> {
        let recent = self.versions.iter().rev().take(count);
        let rows = Vec::from_iter(recent.flat_map(|version| &version.rows).copied());
        let ranks = dataset.ranks_of(Field::WorkloadName);
        let mut workloads = ranks.counted(&rows);
        workloads.sort_by_key(|&(_, runs)| std::cmp::Reverse(runs));
        workloads.into_iter().map(|(name, _)| name.to_owned()).collect()
    }
}

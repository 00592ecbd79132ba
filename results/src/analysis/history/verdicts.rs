//! A backend's verdicts, by version and workload.

use serde::{Deserialize, Serialize};

use super::{History, Request, choose, histories};
use crate::analysis::Query;
use crate::analysis::compare::Comparison;
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// A table with more columns than this does not fit on a screen.
const MOST_WORKLOADS: usize = 6;

/// Asks how each of a backend's newest versions did under each workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VerdictsQuery {
    /// The backend. If it is not named or has no versions, the one with the most is taken.
    pub backend: Option<String>,
    /// How many versions to list at most.
    pub versions: usize,
}

/// The rows and columns of a table of verdicts. Each cell is a whole comparison, so
/// [`Self::cell`] works them out one at a time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdicts {
    /// Every backend that has versions, and so could be asked about.
    pub backends: Vec<String>,
    /// The versions of the backend that was taken.
    pub history: History,
    /// The table's rows, as places in the history, newest first.
    pub versions: Vec<usize>,
    /// The table's columns: the workloads that those versions ran, the most measured first.
    pub workloads: Vec<String>,
    /// How many more workloads those versions ran.
    pub further_workloads: usize,
    /// Whether the history has more versions than were asked for.
    pub has_older_versions: bool,
}

/// How one version did under one workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictCell {
    /// The version did not run the workload.
    NotRun,
    /// No earlier release ran anything alike.
    FirstMeasured,
    /// The version was compared with the last releases that ran the same.
    Compared {
        /// The request that gives this comparison among the rows of the backend and the workload.
        request: Request,
        /// The comparison.
        comparison: Box<Comparison>,
    },
}

impl Query for VerdictsQuery {
    /// There is no table if no row names a version.
    type Answer = Option<Verdicts>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Option<Verdicts> {
        let histories = histories(dataset, rows);
        let backends = histories.iter().map(|history| history.backend.clone()).collect();
        let history = choose(histories, self.backend.as_deref())?;
        let mut workloads = history.recent_workloads(dataset, self.versions);
        let further_workloads = workloads.len().saturating_sub(MOST_WORKLOADS);
        workloads.truncate(MOST_WORKLOADS);
        Some(Verdicts {
            backends,
            versions: (0..history.versions.len()).rev().take(self.versions).collect(),
            workloads,
            further_workloads,
            has_older_versions: history.versions.len() > self.versions,
            history,
        })
    }
}

impl Verdicts {
    /// Judges the version at this place in the history under one workload.
    pub fn cell(&self, dataset: &Dataset, version: usize, workload: &str) -> VerdictCell {
        let workloads = dataset.labels_of(Field::WorkloadName);
        let rows = &self.history.versions[version].rows;
        if !rows.iter().any(|&row| workloads.name(row) == workload) {
            return VerdictCell::NotRun;
        }
        match self.history.changes(dataset, version, Some(workload)) {
            Some(changes) => VerdictCell::Compared {
                request: changes.request(),
                comparison: Box::new(changes.into_comparison()),
            },
            None => VerdictCell::FirstMeasured,
        }
    }
}

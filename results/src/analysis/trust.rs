//! How far a set of rows can be trusted, in a few counts.

use serde::{Deserialize, Serialize};

use crate::analysis::Query;
use crate::dataset::validity::Status;
use crate::dataset::{Dataset, GpuSource};
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// Asks how many of the rows can be used, and what limits the trust in them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrustQuery;

impl Query for TrustQuery {
    type Answer = Trust;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Trust {
        Trust::of(dataset, rows)
    }
}

/// Asks for the rows of one status, in the groups that [`flagged`] makes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlaggedQuery {
    /// The status of the rows to list.
    pub status: Status,
    /// How many groups to list at most.
    pub most: usize,
}

impl Query for FlaggedQuery {
    type Answer = Vec<Vec<RowId>>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Self::Answer {
        flagged(dataset, rows, self.status, self.most)
    }
}

/// Counts of rows, by how far they can be trusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trust {
    /// The rows in which no check found a problem.
    pub sound: usize,
    /// The rows that are used although a check found a problem.
    pub with_caution: usize,
    /// The rows that are left out of every answer.
    pub invalid: usize,
    /// The invalid rows of a deployment that did not start, or died.
    pub failed_deployments: usize,
    /// The valid rows that the simulator produced.
    pub simulated: usize,
    /// The valid rows that don't say how many requests succeeded, so that most checks could not
    /// run.
    pub uncounted: usize,
    /// The valid rows whose GPU count is only inferred.
    pub inferred_gpus: usize,
}

impl Trust {
    /// Counts these rows.
    pub fn of(dataset: &Dataset, rows: &[RowId]) -> Self {
        let mut trust = Self::default();
        for &id in rows {
            let row = dataset.row(id);
            match dataset.status(id) {
                Status::Sound => trust.sound += 1,
                Status::Caution => trust.with_caution += 1,
                Status::Invalid => trust.invalid += 1,
            }
            trust.failed_deployments += usize::from(row.is_failed_deployment());
            if dataset.is_valid(id) {
                trust.simulated += usize::from(row.is_set(Field::Simulated));
                trust.uncounted += usize::from(row.number(Field::Successes).is_none());
                trust.inferred_gpus += usize::from(dataset.gpu_source(id) == GpuSource::Inferred);
            }
        }
        trust
    }

    /// Returns how many rows may enter an answer, with or without a caution.
    pub fn usable(&self) -> usize {
        self.sound + self.with_caution
    }
}

/// Returns the rows of one status in at most `most` groups. The rows of a group share a deployment,
/// a workload and their gravest finding, and are in order of rising load.
pub fn flagged(dataset: &Dataset, rows: &[RowId], status: Status, most: usize) -> Vec<Vec<RowId>> {
    let workloads = dataset.labels_of(Field::WorkloadName);
    let flagged = rows.iter().copied().filter(|&row| dataset.status(row) == status);
    let sweeps = group_by(flagged, |&row| (dataset.deployment_id(row), workloads.code(row)));
    let gravest =
        |&row: &RowId| dataset.findings(row).first().map(|finding| finding.problem.code());
    let mut groups: Vec<_> =
        sweeps.into_iter().flat_map(|sweep| group_by(sweep, gravest)).take(most).collect();
    groups.iter_mut().for_each(|rows| dataset.sort_by_load(rows));
    groups
}

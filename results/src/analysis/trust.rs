//! How far a set of rows can be trusted, in a few counts.

use crate::analysis::curves::Load;
use crate::dataset::validity::Status;
use crate::dataset::{Dataset, GpuSource};
use crate::model::schema::Field;
use crate::model::sort::Sort;
use crate::model::table::{RowId, group_by};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trust {
    pub sound: usize,
    pub with_caution: usize,
    pub invalid: usize,
    /// Invalid rows of a deployment that did not start, or died.
    pub failed_deployments: usize,
    pub simulated: usize,
    /// Valid rows that don't say how many requests succeeded, so that most checks could not run.
    pub uncounted: usize,
    /// Valid rows whose GPU count is only inferred.
    pub inferred_gpus: usize,
}

impl Trust {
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
}

/// The rows of one status, grouped by deployment, workload and gravest finding, by rising load.
pub fn flagged(dataset: &Dataset, rows: &[RowId], status: Status, most: usize) -> Vec<Vec<RowId>> {
    let workloads = dataset.labels_of(Field::WorkloadName);
    let flagged = rows.iter().copied().filter(|&row| dataset.status(row) == status);
    let sweeps = group_by(flagged, |&row| (dataset.deployment_id(row), workloads.code(row)));
    let gravest =
        |&row: &RowId| dataset.findings(row).first().map(|finding| finding.problem.code());
    let mut groups: Vec<_> =
        sweeps.into_iter().flat_map(|sweep| group_by(sweep, gravest)).take(most).collect();
    groups.iter_mut().for_each(|rows| rows.order_by_key(|&row| Load::of(dataset, row)));
    groups
}

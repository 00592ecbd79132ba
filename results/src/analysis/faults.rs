//! Tells the invalid runs that speak against a deployment from those that are merely unusable.

use crate::dataset::Dataset;
use crate::dataset::validity::{Finding, Problem, Severity};
use crate::model::table::RowId;

/// Why a row is invalid, unless it was excluded or superseded: that is no fault of the software.
pub(super) fn fault(dataset: &Dataset, row: RowId) -> Option<Finding> {
    let first = (!dataset.is_valid(row)).then(|| dataset.findings(row).into_iter().next())??;
    (first.severity == Severity::Invalid
        && !matches!(first.problem, Problem::Excluded { .. } | Problem::Superseded))
    .then_some(first)
}

/// The row's fault, if that is failed requests or a failed deployment. These count even beside a
/// repeat that worked.
pub(super) fn failure(dataset: &Dataset, row: RowId) -> Option<Finding> {
    fault(dataset, row).filter(|finding| match finding.problem {
        Problem::NoSuccesses { errors } => errors != Some(0.0),
        Problem::HighErrorRate { .. } | Problem::DeploymentFailed { .. } => true,
        _ => false,
    })
}

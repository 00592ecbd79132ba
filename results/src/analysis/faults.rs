//! Tells the invalid runs that speak against a deployment from those that are merely unusable.

use crate::dataset::validity::{Finding, Problem, Severity};
use crate::dataset::{Damage, Dataset};
use crate::model::limit::Limit;
use crate::model::table::RowId;

/// Why a row is invalid, unless it was excluded or superseded: that is no fault of the software.
pub(super) fn fault(dataset: &Dataset, row: RowId) -> Option<Finding> {
    let first = (!dataset.is_valid(row)).then(|| dataset.findings(row).into_iter().next())??;
    (first.severity == Severity::Invalid
        && !matches!(first.problem, Problem::Excluded { .. } | Problem::Superseded))
    .then_some(first)
}

/// The row's fault, if that is failed requests, broken answers or a failed deployment. These count even beside a
/// repeat that worked.
pub(super) fn failure(dataset: &Dataset, row: RowId) -> Option<Finding> {
    fault(dataset, row).filter(|finding| match finding.problem {
        Problem::NoSuccesses { errors } => errors != Some(0.0),
        Problem::HighErrorRate { .. }
        | Problem::FailingClass { .. }
        | Problem::BrokenAnswers { .. }
        | Problem::DeploymentFailed { .. } => true,
        _ => false,
    })
}

/// One of a deployment's rows, if its answers keep it out of a ranking. A limit on a score says
/// how much loss its user accepts, so only degenerate answers count beside one.
pub(super) fn ruled_out(
    dataset: &Dataset,
    deployment: &[RowId],
    limits: &[Limit],
) -> Option<RowId> {
    let has_own_limit = limits.iter().any(|limit| limit.field.is_score());
    let counts = |damage: &Damage| !has_own_limit || matches!(damage, Damage::Degenerate(_));
    deployment.iter().copied().find(|&row| dataset.damage(row).is_some_and(counts))
}

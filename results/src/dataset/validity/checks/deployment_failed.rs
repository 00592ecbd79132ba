//! Did a campaign fail to measure the step, or does the row's table say that it failed?

use super::shared::*;

pub(super) const CHECK: Check = Check {
    code: "deployment_failed",
    title: "deployment failed",
    applies_to: &[RowKind::FailedDeployment],
};

pub(super) fn find(Subject { row, .. }: Subject) -> Option<Finding> {
    invalid(Problem::DeploymentFailed { reason: row.text(Field::DeploymentFailure)?.to_owned() })
}

pub(super) fn explain(reason: String) -> Explanation {
    Explanation {
        reason: format!("The deployment failed: {}.", reason.trim_end_matches('.')),
        remedy: "Fix the cause, then measure it again.",
    }
}

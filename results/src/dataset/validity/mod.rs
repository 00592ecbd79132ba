//! Whether a row can be trusted, and if not, what to do about it.
//!
//! Each check looks at one row and may report a [`Finding`]. A check whose inputs are missing
//! reports nothing, so what is unknown never makes a row invalid.

mod checks;
mod finding;
#[cfg(test)]
mod tests;

pub use checks::Problem;
pub(crate) use checks::broken_answers::INVALID_PERCENT as BROKEN_ANSWERS_PERCENT;
pub(crate) use checks::high_error_rate::CAUTION_ERROR_PERCENT;
pub(crate) use checks::rate_not_served::overload;
pub use checks::thin_tail::thin_tail;
pub(crate) use checks::unanswered::CAUTION_SHARE as UNANSWERED_SHARE;
pub use finding::{Finding, Severity};
use serde::{Deserialize, Serialize};

use self::checks::{Subject, impossible_value};
use crate::dataset::Dataset;
use crate::model::steps::Pause;
use crate::model::table::{Row, RowId};

/// How far a row can be trusted, going by the gravest of its findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// No check found anything.
    Sound,
    /// The row counts, but its reader should know of a finding.
    Caution,
    /// The row stays visible, but enters no ranking, frontier or ratio.
    Invalid,
}

impl Status {
    /// Returns the word that users see: "valid", "caution" or "invalid".
    pub fn label(self) -> &'static str {
        match self {
            Self::Sound => "valid",
            Self::Caution => "caution",
            Self::Invalid => "invalid",
        }
    }
}

/// Returns the status of every row.
pub(crate) async fn statuses(dataset: &Dataset, pause: Pause<'_>) -> Vec<Status> {
    const ROWS_IN_A_STEP: usize = 5_000;
    let suspects = impossible_value::suspects(dataset.table(), pause).await;
    let status = |(row, may_be_impossible): (Row, bool)| {
        let mut status = Status::Sound;
        checks::run_all(Subject { dataset, row, may_be_impossible }, |finding| {
            status = status.max(match finding.severity {
                Severity::Caution => Status::Caution,
                Severity::Invalid => Status::Invalid,
            });
        });
        status
    };
    let (mut remaining, mut statuses) =
        (dataset.table().rows().zip(suspects).map(status), Vec::new());
    while statuses.len() < dataset.len() {
        statuses.extend(remaining.by_ref().take(ROWS_IN_A_STEP));
        pause().await;
    }
    statuses
}

/// Returns the findings of one row, the gravest first.
pub(crate) fn findings(dataset: &Dataset, row: RowId) -> Vec<Finding> {
    let mut findings = Vec::new();
    let subject = Subject { dataset, row: dataset.row(row), may_be_impossible: true };
    checks::run_all(subject, |finding| findings.push(finding));
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

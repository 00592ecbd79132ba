//! The rows that a comparison leaves out, and why.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize};

use super::points::Draft;
use super::{CandidateFailure, Comparison, Method, Phrase, Sides, one_of};
use crate::analysis::alike::Group;
use crate::analysis::curves::describe_loads;
use crate::dataset::Dataset;
use crate::model::table::{RowId, group_by};

const BASELINE: &str = "baseline";
const CANDIDATE: &str = "candidate";

/// Rows of one side that were left out for one reason.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unpartnered {
    /// The name of the matchup that the rows would have belonged to.
    pub matchup: String,
    /// Either `baseline` or `candidate`.
    #[serde(deserialize_with = "side")]
    pub side: Phrase,
    /// The rows' loads in words, such as "concurrency 1, 50 and 100".
    pub loads: String,
    /// Why the rows were left out.
    pub cause: Omission,
    /// The cause in words.
    pub reason: String,
    /// How many rows there are.
    #[serde(rename = "runs")]
    pub count: usize,
}

fn side<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Phrase, D::Error> {
    one_of(deserializer, &[BASELINE, CANDIDATE])
}

/// Why a row has no part in a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// The row is invalid.
    Invalid,
    /// The baseline has no valid row that is alike.
    NoBaseline,
    /// The candidate has no valid row that is alike.
    NoCandidate,
    /// No metric that decides the verdict was measured on both sides.
    NoDecidingMetric,
    /// The sides must be compared per GPU, and one side's GPU count is unknown.
    GpuCountUnknown,
    /// The frontiers never reach the same speed per user, and neither is ahead on both axes.
    NoSharedSpeed,
    /// The other side has no figure at the row's load.
    NoFigureAtLoad,
    /// The row is behind its side's frontier, or on a part that the other side doesn't reach.
    OffSharedFrontier,
    /// The deployment has changed since the row was measured.
    BeforeChange,
    /// The row's run is far from the runs around it in time.
    OddRun,
}

impl Omission {
    /// The words for [`Unpartnered::reason`], which must be there as soon as a comparison is made.
    fn reason(self, dataset: &Dataset, row: RowId, other_side: &str) -> String {
        match self {
            Self::Invalid => format!("invalid: {}", dataset.findings(row)[0].problem.title()),
            Self::NoBaseline => "no valid baseline".to_owned(),
            Self::NoCandidate => "no valid candidate".to_owned(),
            Self::NoDecidingMetric => "the sides share no metric that decides".to_owned(),
            Self::GpuCountUnknown => "one side's GPU count is unknown".to_owned(),
            Self::NoSharedSpeed => "the frontiers share no interactivity".to_owned(),
            Self::BeforeChange => {
                "measured before its last change, which servescope history shows".to_owned()
            }
            Self::OddRun => "an odd run, far from those before and after it".to_owned(),
            Self::NoFigureAtLoad => format!("no {other_side} figure at that load"),
            Self::OffSharedFrontier => {
                format!("not on a part of the frontier that the {other_side} shares")
            }
        }
    }
}

impl Comparison {
    /// Counts the runs of each side that the verdict leaves out.
    pub fn runs_left_out(&self) -> Sides<usize> {
        Sides { baseline: BASELINE, candidate: CANDIDATE }.map(|&side| {
            self.unpartnered.iter().filter(|rows| rows.side == side).map(|rows| rows.count).sum()
        })
    }

    /// Whether the candidate has runs for which the baseline has nothing alike.
    pub(crate) fn lacks_a_baseline(&self) -> bool {
        self.unpartnered.iter().any(|rows| rows.cause == Omission::NoBaseline)
    }
}

/// Lists the rows of a group that were neither compared nor reported as failures. `handed_on` are
/// rows that an earlier baseline answers for.
pub(super) fn unpartnered(
    dataset: &Dataset,
    group: &Group,
    draft: &Result<Draft, Omission>,
    failures: &[CandidateFailure],
    handed_on: &FxHashSet<RowId>,
) -> Vec<Unpartnered> {
    let failed: FxHashSet<RowId> = failures.iter().map(|failure| failure.row).collect();
    let of_side = |rows: &[RowId], left_over: Option<&Vec<RowId>>| {
        let left_over: FxHashSet<RowId> = left_over.into_iter().flatten().copied().collect();
        let cause = |row: RowId| match draft {
            _ if failed.contains(&row) || handed_on.contains(&row) => None,
            _ if !dataset.is_valid(row) => Some(Omission::Invalid),
            Err(cause) => Some(*cause),
            Ok(_) if !left_over.contains(&row) => None,
            Ok(Draft { method: Method::Paired, .. }) => Some(Omission::NoFigureAtLoad),
            Ok(_) => Some(Omission::OffSharedFrontier),
        };
        Vec::from_iter(rows.iter().filter_map(|&row| Some((row, cause(row)?))))
    };
    let left_over = draft.as_ref().ok().map(|draft| &draft.left_over);
    let rows = Sides {
        baseline: of_side(&group.rows.baseline, left_over.map(|rows| &rows.baseline)),
        candidate: of_side(&group.rows.candidate, left_over.map(|rows| &rows.candidate)),
    };
    left_out(dataset, group, rows)
}

/// Sums up each side's rows by the reason for which they were left out.
pub(super) fn left_out(
    dataset: &Dataset,
    group: &Group,
    rows: Sides<Vec<(RowId, Omission)>>,
) -> Vec<Unpartnered> {
    let of_side = |(side, rows, other_side): (Phrase, Vec<(RowId, Omission)>, &str)| {
        let explained = rows
            .into_iter()
            .map(|(row, cause)| (row, cause, cause.reason(dataset, row, other_side)));
        let summary = move |alike: Vec<(RowId, Omission, String)>| Unpartnered {
            matchup: group.full_name(),
            side,
            loads: describe_loads(dataset, alike.iter().map(|(row, ..)| *row)),
            cause: alike[0].1,
            reason: alike[0].2.clone(),
            count: alike.len(),
        };
        group_by(explained, |(.., reason)| reason.clone()).into_iter().map(summary)
    };
    [(BASELINE, rows.baseline, CANDIDATE), (CANDIDATE, rows.candidate, BASELINE)]
        .into_iter()
        .flat_map(of_side)
        .collect()
}

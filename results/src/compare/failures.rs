//! Rows that give no ratio: where the candidate broke, and what had no partner.

use serde::Serialize;

use super::matchups::Group;
use super::points::{Draft, by_load};
use super::{Method, Sides};
use crate::curves::describe_loads;
use crate::dataset::Dataset;
use crate::format;
use crate::schema::Field;
use crate::table::{RowId, group_by};
use crate::validity::{Finding, Problem, Severity};

/// Standard deviations by which the candidate's error rate must exceed the baseline's.
const ERROR_RATE_MARGIN: f64 = 3.0;

/// The candidate fails where the baseline worked.
#[derive(Clone, Debug, Serialize)]
pub struct CandidateFailure {
    pub matchup: String,
    pub load: String,
    pub reason: String,
    #[serde(skip)]
    pub row: RowId,
}

/// Rows of one side that were left out for one reason.
#[derive(Clone, Debug, Serialize)]
pub struct Unpartnered {
    pub matchup: String,
    pub side: &'static str,
    pub loads: String,
    pub reason: String,
    #[serde(rename = "runs")]
    pub count: usize,
}

pub(super) fn find(dataset: &Dataset, group: &Group, by: &str) -> Vec<CandidateFailure> {
    let works = |rows: &[RowId]| rows.iter().any(|&row| dataset.is_valid(row));
    let never_works = works(&group.rows.baseline) && !works(&group.rows.candidate);
    let failure = |rows: Sides<Vec<RowId>>| {
        if !works(&rows.baseline) && !never_works {
            return None;
        }
        let (row, reason) = broken_run(dataset, &rows).or_else(|| more_errors(dataset, &rows))?;
        Some(CandidateFailure {
            matchup: group.name.clone(),
            load: dataset.row(row).load(),
            reason,
            row,
        })
    };
    by_load(dataset, &group.rows, by).into_values().filter_map(failure).collect()
}

/// Why a row is invalid, unless the maintainer excluded it: that is no fault of the software.
fn fault(dataset: &Dataset, row: RowId) -> Option<Finding> {
    let first = (!dataset.is_valid(row)).then(|| dataset.findings(row).into_iter().next())??;
    (first.severity == Severity::Invalid && !matches!(first.problem, Problem::Excluded { .. }))
        .then_some(first)
}

/// Beside a repeat that worked, only failed requests count, and only if the baseline had none.
fn broken_run(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<(RowId, String)> {
    let is_errors = |finding: &Finding| match finding.problem {
        Problem::NoSuccesses { errors } => errors != Some(0.0),
        Problem::HighErrorRate { .. } => true,
        _ => false,
    };
    let also_works = rows.candidate.iter().any(|&row| dataset.is_valid(row));
    let baseline_broke =
        || rows.baseline.iter().filter_map(|&row| fault(dataset, row)).any(|f| is_errors(&f));
    rows.candidate.iter().find_map(|&row| {
        let finding =
            fault(dataset, row).filter(|f| !also_works || (is_errors(f) && !baseline_broke()))?;
        Some((row, finding.problem.reason()))
    })
}

/// An error rate that is too low to invalidate a run, and clearly above the baseline's.
fn more_errors(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<(RowId, String)> {
    let valid = rows.map(|rows| dataset.valid(rows));
    let total = |rows: &[RowId], field| {
        rows.iter().map(|&row| dataset.row(row).number(field)).sum::<Option<f64>>()
    };
    let tally = |rows: &[RowId]| {
        let errors = total(rows, Field::Errors)?;
        Some((errors, errors + total(rows, Field::Successes)?))
    };
    let ((old_errors, old_all), (new_errors, new_all)) =
        (tally(&valid.baseline)?, tally(&valid.candidate)?);
    let (old, new, pooled) = (
        old_errors / old_all,
        new_errors / new_all,
        (old_errors + new_errors) / (old_all + new_all),
    );
    let deviation = (pooled * (1.0 - pooled) * (1.0 / old_all + 1.0 / new_all)).sqrt();
    let is_high = new * 100.0 > crate::validity::CAUTION_ERROR_PERCENT;
    (is_high && new - old > ERROR_RATE_MARGIN * deviation).then(|| {
        let [old, new] = [old, new].map(|rate| format::fixed(rate * 100.0, 1));
        (valid.candidate[0], format!("{new}% of requests failed, against {old}% in the baseline."))
    })
}

pub(super) fn unpartnered(
    dataset: &Dataset,
    group: &Group,
    draft: &Result<Draft, &'static str>,
    failures: &[CandidateFailure],
) -> Vec<Unpartnered> {
    let side = |side, rows: &[RowId], left_over: Option<&Vec<RowId>>, other: &str| {
        let reason = |row: RowId| match draft {
            _ if failures.iter().any(|failure| failure.row == row) => None,
            _ if !dataset.is_valid(row) => {
                Some(format!("invalid: {}", dataset.findings(row)[0].problem.title()))
            }
            Err(reason) => Some((*reason).to_owned()),
            Ok(_) if !left_over?.contains(&row) => None,
            Ok(Draft { method: Method::Paired, .. }) => {
                Some(format!("no valid {other} at that load"))
            }
            Ok(_) => Some(format!("outside the {other}'s range of interactivity")),
        };
        let explained = rows.iter().filter_map(|&row| Some((row, reason(row)?)));
        let summary = |alike: Vec<(RowId, String)>| Unpartnered {
            matchup: group.name.clone(),
            side,
            loads: describe_loads(dataset, alike.iter().map(|(row, _)| *row)),
            reason: alike[0].1.clone(),
            count: alike.len(),
        };
        group_by(explained, |(_, reason)| reason.clone())
            .into_iter()
            .map(summary)
            .collect::<Vec<_>>()
    };
    let left_over = draft.as_ref().ok().map(|draft| &draft.left_over);
    let mut all =
        side("baseline", &group.rows.baseline, left_over.map(|rows| &rows.baseline), "candidate");
    all.extend(side(
        "candidate",
        &group.rows.candidate,
        left_over.map(|rows| &rows.candidate),
        "baseline",
    ));
    all
}

//! Finds the runs that a table says have failed: by a status, a rate of errors, or `OOM` for a figure.

use super::words::Words;
use super::{DecimalMark, Warnings, cells, completion};
use crate::model::format;
use crate::model::limit::INVALID_ERROR_PERCENT;
use crate::model::outcome_columns::Outcome;
use crate::model::schema::Field;
use crate::model::table::{Column, RowId, Table};

const FAILURES: [&str; 12] = [
    "failed",
    "fail",
    "failure",
    "error",
    "oom",
    "out of memory",
    "crash",
    "crashed",
    "timeout",
    "timed out",
    "aborted",
    "dnf",
];
const SOME_FAILED: &str = "the table says that some runs failed. They are kept as failed runs, \
    which no answer recommends. servescope show lists them";
const RATES_ONLY_MARK: &str = "a rate of errors or successes only marks the runs in which over 5% \
    of the requests failed. For a limit on error_rate, add columns that count the successful and \
    the failed requests";

pub fn is_failure(cell: &str) -> bool {
    let cell = cell.trim_matches(|c: char| !c.is_alphanumeric());
    FAILURES.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Gives these rows, which are in rising order, the reason for their failure.
pub fn mark(table: &mut Table, failures: &[(RowId, String)], warnings: &mut Warnings) {
    if failures.is_empty() {
        return;
    }
    warnings.caveat(SOME_FAILED);
    completion::fill(table, Field::DeploymentFailure, |row| {
        let place = failures.binary_search_by_key(&row.id, |(failed, _)| *failed);
        place.ok().map(|place| failures[place].1.clone()).into()
    });
}

pub fn reason(heading: &str, cell: &str) -> String {
    format!("its table gives {heading:?} as {:.40}", cell.trim())
}

/// Marks the runs that this column says have failed. A workbook stores 25% as 0.25.
pub fn mark_by_column(
    outcome: Outcome,
    table: &mut Table,
    (heading, cells): (&str, &Column),
    is_workbook: bool,
    warnings: &mut Warnings,
) {
    let texts = Vec::from_iter(table.row_ids().map(|row| cells.value(row).to_string()));
    let are_shares = (is_workbook || !Words::of(heading).has_any(&["pct", "percent"]))
        && texts.iter().all(|cell| !cell.contains('%') && figure(cell) <= Some(1.0));
    let failure = |(row, cell): (RowId, &String)| {
        if outcome == Outcome::Status {
            return is_failure(cell).then(|| (row, reason(heading, cell)));
        }
        let percent = figure(cell)? * if are_shares { 100.0 } else { 1.0 };
        let failed = if outcome == Outcome::ErrorRate { percent } else { 100.0 - percent };
        let has_counts = table.row(row).number(Field::Errors).is_some();
        let rate = format::fixed(percent, 1) + "%";
        (failed > INVALID_ERROR_PERCENT + 1e-9 && !has_counts)
            .then(|| (row, reason(heading, &rate)))
    };
    let failures = Vec::from_iter(table.row_ids().zip(&texts).filter_map(failure));
    if outcome != Outcome::Status && table.column(Field::Errors).is_empty() {
        warnings.caveat(RATES_ONLY_MARK);
    }
    mark(table, &failures, warnings);
}

fn figure(cell: &str) -> Option<f64> {
    let figure = cells::split(cell).0.trim_end_matches(['%', ' ', '\u{a0}']);
    DecimalMark::proven_by(figure).unwrap_or(DecimalMark::Point).normalize(figure)?.parse().ok()
}

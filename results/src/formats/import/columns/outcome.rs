//! Finds the runs that a table says have failed: by a status, a rate of errors, or `OOM` for a figure.

use super::words::Words;
use super::{DecimalMark, Warnings, cells, completion};
use crate::formats::import::{Topic, is_missing};
use crate::model::format;
use crate::model::limit::INVALID_ERROR_PERCENT;
use crate::model::outcome_columns::Outcome;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, RowId, Table};

const OF_FAILURE: &str = "failed fail fails failure failures error errors errored exception oom ooms \
    oomkilled killed crash crashed segfault timeout timeouts timed hang hung aborted cancelled \
    canceled skipped invalid unsupported dnf ❌ ✗ ✘";
const OF_SUCCESS: &str = "ok okay success successful succeeded pass passed complete completed done \
    finished good valid caution yes true 200 ✅ ✓ ✔";
const NEGATIONS: &str = "no not 0 zero without never";
const SOME_FAILED: &str = "the table says that some runs failed. They are kept as failed runs, \
    which no answer recommends. servescope show lists them";
const RATES_ONLY_MARK: &str = "a rate of errors or successes only marks the runs in which over 5% \
    of the requests failed. For a limit on error_rate, add columns that count the successful and \
    the failed requests";

/// Whether the words in a cell say that its run worked. `None` if they do not tell.
fn has_worked(cell: &str) -> Option<bool> {
    let cell = cell.to_lowercase().replace("out of memory", "oom");
    let marks = cell.matches(|c: char| !c.is_ascii() && !c.is_alphanumeric());
    let words = Vec::from_iter(cell.split(|c: char| !c.is_alphanumeric()).chain(marks));
    let has = |list: &str| list.split(' ').any(|word| words.contains(&word));
    let is_server_error = cell.trim().parse::<u16>().is_ok_and(|code| (400..600).contains(&code));
    match (has(OF_SUCCESS), has(OF_FAILURE), has(NEGATIONS)) {
        _ if is_server_error || ["no", "false"].contains(&cell.trim()) => Some(false),
        (true, false, false) => Some(true),
        (false, true, false) => Some(false),
        (true, false, true) if words.contains(&"not") => Some(false),
        _ => None,
    }
}

/// Whether a cell names a failure in place of its figure.
pub fn is_failure(cell: &str) -> bool {
    let may_be_words = cell.trim_start().starts_with(|c: char| !c.is_ascii_digit());
    let is_answer = ["no", "false"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word));
    may_be_words && !is_answer && has_worked(cell) == Some(false)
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
    let is_rate = matches!(outcome, Outcome::ErrorRate | Outcome::SuccessRate);
    let mut failures = Vec::new();
    for (row, cell) in table.row_ids().zip(&texts) {
        let (has_worked, shown) = match figure(cell) {
            Some(rate) if is_rate => {
                let percent = rate * if are_shares { 100.0 } else { 1.0 };
                let failed = if outcome == Outcome::ErrorRate { percent } else { 100.0 - percent };
                let has_counts = [Field::Errors, Field::Successes]
                    .iter()
                    .all(|&count| table.row(row).number(count).is_some());
                let is_low = failed <= INVALID_ERROR_PERCENT + 1e-9;
                (Some(is_low || has_counts), format::fixed(percent, 1) + "%")
            }
            Some(flag @ (0.0 | 1.0)) if outcome == Outcome::Succeeded => {
                (Some(flag == 1.0), cell.clone())
            }
            // It may count the requests that succeeded.
            Some(_) if outcome == Outcome::Succeeded => (None, cell.clone()),
            _ => (has_worked(cell), cell.clone()),
        };
        match has_worked {
            Some(false) => failures.push((row, reason(heading, &shown))),
            None if !is_missing(cell.trim(), Kind::Float) => {
                warnings.name(Topic::UnknownOutcomes, format!("{heading} = {}", cell.trim()));
            }
            _ => {}
        }
    }
    if is_rate && table.column(Field::Successes).is_empty() {
        warnings.caveat(RATES_ONLY_MARK);
    }
    mark(table, &failures, warnings);
}

fn figure(cell: &str) -> Option<f64> {
    let figure = cells::split(cell).0.trim_end_matches(['%', ' ', '\u{a0}']);
    DecimalMark::proven_by(figure).unwrap_or(DecimalMark::Point).normalize(figure)?.parse().ok()
}

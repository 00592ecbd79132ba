//! Finds the runs that a table says have failed: by a status, a rate of errors, or `OOM` for a figure.

use super::words::Words;
use super::{DecimalMark, Warnings, cells, completion};
use crate::formats::import::{Topic, is_missing};
use crate::model::format;
use crate::model::limit::INVALID_ERROR_PERCENT;
use crate::model::outcome_columns::Outcome;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, RowId, Table, Value};

const OF_FAILURE: &str = "failed fail fails failure failures error errors errored exception oom ooms \
    oomkilled killed crash crashed segfault timeout timeouts timed hang hung aborted cancelled \
    canceled skipped invalid unsupported dnf ❌ ✗ ✘";
const OF_SUCCESS: &str = "ok okay success successful succeeded pass passed complete completed done \
    finished good valid caution yes true ✅ ✓ ✔";
const NEGATIONS: &str = "no not 0 zero without never";
const SOME_FAILED: &str = "the table says that some runs failed. They are kept as failed runs, \
    which no answer recommends. servescope show lists them";
const RATES_ONLY_MARK: &str = "a rate of errors or successes only marks the runs in which over 5% \
    of the requests failed. For a limit on error_rate, add columns that count the successful and \
    the failed requests";

/// Reads a word such as `yes`, `N` or `FALSE`. A 0 or a 1 may be a count, so it is none.
pub fn as_flag(cell: &str) -> Option<bool> {
    let word = Some(cell.trim()).filter(|word| word.starts_with(char::is_alphabetic))?;
    Value::parse(word, Kind::Flag).map(|flag| flag == Value::Flag(true))
}

/// Whether the words in a cell say that its run worked. `None` if they do not tell.
fn has_worked(cell: &str) -> Option<bool> {
    if let Some(flag) = as_flag(cell) {
        return Some(flag);
    }
    let cell =
        cell.to_lowercase().replace("out of memory", "oom").replace("not supported", "unsupported");
    let marks = cell.matches(|c: char| !c.is_ascii() && !c.is_alphanumeric());
    let words = Vec::from_iter(cell.split(|c: char| !c.is_alphanumeric()).chain(marks));
    let has = |list: &str| list.split(' ').any(|word| words.contains(&word));
    match (has(OF_SUCCESS), has(OF_FAILURE), has(NEGATIONS)) {
        (true, false, false) => Some(true),
        (_, true, true) if ["no", "0", "without"].contains(&words[0]) => Some(true),
        (false, true, false) => Some(false),
        (true, false, true) if words.contains(&"not") => Some(false),
        _ => None,
    }
}

/// Whether a cell names a failure in place of its figure.
pub fn is_failure(cell: &str) -> bool {
    let may_be_words = cell.trim_start().starts_with(|c: char| !c.is_ascii_digit());
    may_be_words && as_flag(cell).is_none() && has_worked(cell) == Some(false)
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

/// Marks the runs that this column says have failed.
pub fn mark_by_column(
    outcome: Outcome,
    table: &mut Table,
    (heading, cells): (&str, &Column),
    warnings: &mut Warnings,
) {
    let texts = Vec::from_iter(table.row_ids().map(|row| cells.value(row).to_string()));
    let are_up_to_one = texts.iter().all(|cell| !cell.contains('%') && figure(cell) <= Some(1.0));
    let are_shares = are_up_to_one && !Words::of(heading).has_any(&["pct", "percent"]);
    let has_counts = |row| {
        [Field::Errors, Field::Successes].iter().all(|&it| table.row(row).number(it).is_some())
    };
    let mut failures = Vec::new();
    for (row, cell) in table.row_ids().zip(&texts) {
        let (has_worked, shown) = match figure(cell) {
            _ if is_missing(cell.trim(), Kind::Float) => continue,
            Some(rate) if outcome.is_rate() => {
                let percent = rate * if are_shares { 100.0 } else { 1.0 };
                let failed = if outcome == Outcome::ErrorRate { percent } else { 100.0 - percent };
                let is_low = failed <= INVALID_ERROR_PERCENT + 1e-9;
                (Some(is_low || has_counts(row)), format::fixed(percent, 1) + "%")
            }
            Some(number) if cells::split(cell).1.is_empty() => {
                (by_number(outcome, number, heading, are_up_to_one), cell.clone())
            }
            // Such as the "±1.2" of an error bar.
            _ if cell.contains(|c: char| c.is_ascii_digit())
                && !cell.contains(char::is_alphabetic) =>
            {
                (None, cell.clone())
            }
            _ if outcome == Outcome::Failed => {
                let is_fine =
                    as_flag(cell).map_or_else(|| has_worked(cell) == Some(true), |failed| !failed);
                (Some(is_fine), cell.clone())
            }
            _ => (has_worked(cell), cell.clone()),
        };
        match has_worked {
            Some(true) => {}
            Some(false) => failures.push((row, reason(heading, &shown))),
            None => warnings.name(Topic::UnknownOutcomes, format!("{heading} = {}", cell.trim())),
        }
    }
    if outcome.is_rate() && table.column(Field::Successes).is_empty() {
        warnings.caveat(RATES_ONLY_MARK);
    }
    mark(table, &failures, warnings);
}

/// Whether a bare number says that its run worked. Unless all of a column's are 0 or 1, it may be
/// a count or a score.
fn by_number(outcome: Outcome, number: f64, heading: &str, are_flags: bool) -> Option<bool> {
    let is_flag = are_flags && (number == 0.0 || number == 1.0);
    match outcome {
        Outcome::ExitCode => Some(number == 0.0),
        Outcome::Succeeded if is_flag => Some(number == 1.0),
        Outcome::Failed if is_flag || number == 0.0 => Some(number == 0.0),
        Outcome::Status if Words::of(heading).has_any(&["status"]) => match number {
            200.0 => Some(true),
            400.0..600.0 => Some(false),
            _ => None,
        },
        _ => None,
    }
}

fn figure(cell: &str) -> Option<f64> {
    let figure = cells::split(cell).0.trim_end_matches(['%', ' ', '\u{a0}']);
    DecimalMark::proven_by(figure).unwrap_or(DecimalMark::Point).normalize(figure)?.parse().ok()
}

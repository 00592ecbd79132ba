//! What the checks are made of, and the few questions that several of them ask.

pub(super) use super::Problem;
use crate::dataset::Dataset;
pub(super) use crate::dataset::validity::Finding;
use crate::dataset::validity::Severity;
use crate::model::format::{counted, fixed};
pub(super) use crate::model::replies::Replies;
pub(super) use crate::model::schema::Field;
use crate::model::table::Row;

/// Random-length workloads average 10% under their nominal length by design.
pub const CAUTION_LENGTH_DEVIATION: f64 = 0.15;
/// Chat templates add tens of tokens, which is no fault in a short prompt.
pub const PROMPT_SLACK_TOKENS: f64 = 40.0;
/// A smaller share of foreign or uncounted tokens moves throughput by less than runs differ anyway.
pub const CAUTION_TOKEN_PERCENT: f64 = 2.0;
const INVALID_LENGTH_FACTOR: f64 = 2.0;
const INVALID_LENGTH_MIN_TOKENS: f64 = 100.0;

/// The names of a check, and the rows that it looks at.
pub struct Check {
    /// The name in JSON output. Scripts rely on it, so it never changes.
    pub code: &'static str,
    /// A few words for a badge or a table cell.
    pub title: &'static str,
    pub applies_to: &'static [RowKind],
}

/// What a row holds. Most checks would find nonsense in any row but a whole measurement.
#[derive(Clone, Copy, PartialEq)]
pub enum RowKind {
    /// A campaign saved the row in place of a measurement.
    FailedDeployment,
    /// The row lacks some of its shards, so its figures cannot be held against its load.
    PartOfLoad,
    /// No request succeeded, so the figures are placeholders.
    NoSuccesses,
    Measurement,
}

impl RowKind {
    pub const ALL: &[Self] =
        &[Self::FailedDeployment, Self::PartOfLoad, Self::NoSuccesses, Self::Measurement];
}

/// The row that is being checked.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub dataset: &'a Dataset,
    pub row: Row<'a>,
    /// False if a quick pass over whole columns has found the row's signs and percentiles sound.
    pub may_be_impossible: bool,
}

/// A problem in words.
pub struct Explanation {
    /// What is wrong, as a sentence.
    pub reason: String,
    /// What to do about it, as a sentence.
    pub remedy: &'static str,
}

pub fn invalid(problem: Problem) -> Option<Finding> {
    Some(Finding { severity: Severity::Invalid, problem })
}

pub fn invalid_if(is_found: bool, problem: Problem) -> Option<Finding> {
    graded(false, is_found, problem)
}

pub fn caution_if(is_found: bool, problem: Problem) -> Option<Finding> {
    graded(is_found, false, problem)
}

/// Reports the problem at the gravest severity whose condition holds, or not at all.
pub fn graded(is_caution: bool, is_invalid: bool, problem: Problem) -> Option<Finding> {
    match (is_invalid, is_caution) {
        (true, _) => invalid(problem),
        (_, true) => Some(Finding { severity: Severity::Caution, problem }),
        _ => None,
    }
}

/// Grades a mean length against the one asked for. A gap of up to `slack_tokens` is no problem.
pub fn graded_length(
    asked: f64,
    achieved: f64,
    slack_tokens: f64,
    problem: Problem,
) -> Option<Finding> {
    let gap = (achieved - asked).abs();
    graded(
        gap > slack_tokens.max(asked * CAUTION_LENGTH_DEVIATION),
        gap > INVALID_LENGTH_MIN_TOKENS && factor(asked, achieved) > INVALID_LENGTH_FACTOR,
        problem,
    )
}

/// Returns the larger number over the smaller.
pub fn factor(a: f64, b: f64) -> f64 {
    a.max(b) / a.min(b)
}

/// Only servescope counts overdue requests.
pub fn is_from_our_client(row: Row) -> bool {
    row.number(Field::Overdue).is_some()
}

/// Whether the window holds every request from its start to its end, as it does with a fixed number
/// of requests and no warm-up.
pub fn is_whole_batch(row: Row) -> bool {
    [Field::Warmup, Field::Incomplete].iter().all(|&field| row.number(field) == Some(0.0))
}

/// Returns the concurrency that the client tried to hold. Beside a request rate, it is only a cap,
/// and one class of a mix holds only a part of it.
pub fn held_concurrency(row: Row) -> Option<f64> {
    let is_held = row.number(Field::RequestRate).is_none() && !row.is_part_of_mix();
    row.number(Field::Concurrency).filter(|_| is_held)
}

/// Returns a statistic of the wait for the server's first word in milliseconds: `of_ttft`, or
/// `of_latency` where replies come in one piece.
pub fn wait_ms(row: Row, of_ttft: Field, of_latency: Field) -> Option<f64> {
    match row.replies() {
        Replies::Streamed => row.number(of_ttft),
        _ => Some(row.number(of_latency)? * 1000.0),
    }
}

pub fn has_later_turns(row: Row) -> bool {
    row.number(Field::Turns).is_some_and(|turns| turns > 1.0)
}

/// Returns the mean length that the measured requests asked for, if their lengths vary. A few such
/// requests may be far from the workload's mean by chance.
pub fn asked_of_sample(row: Row, field: Field) -> Option<f64> {
    row.number(field).filter(|_| row.text(Field::WorkloadDetail).is_some())
}

/// Prints a figure without decimals.
pub fn whole(value: f64) -> String {
    fixed(value, 0)
}

/// Prints "1 request" or "1,200 requests".
pub fn requests(count: f64) -> String {
    counted(count as usize, "request")
}

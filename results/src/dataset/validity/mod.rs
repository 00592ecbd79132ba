//! Can this run be trusted? A check needs its inputs: what is unknown is never invalid.

mod client;
mod finding;
mod impossible;
mod observed;
mod rate;
mod shards;
mod steady;
#[cfg(test)]
mod tests;
mod tokens;

pub use finding::{Finding, Problem, Severity};
pub(crate) use rate::overload;

use crate::dataset::Dataset;
use crate::measure::TOKENS_FROM_CHUNKS;
use crate::model::schema::{Family, Field};
use crate::model::sort::Sort;
use crate::model::table::{Row, RowId};

/// Past these error rates, in percent, the requests that failed would have set p99 and p95.
pub(crate) const CAUTION_ERROR_PERCENT: f64 = 1.0;
const INVALID_ERROR_PERCENT: f64 = 5.0;
/// If fewer than half of the streams finished even once, the median request was never seen.
const MIN_SUCCESSES_PER_STREAM: f64 = 0.5;
/// Random-length workloads average 10% under their nominal length by design.
const CAUTION_LENGTH_DEVIATION: f64 = 0.15;
const INVALID_LENGTH_FACTOR: f64 = 2.0;
/// Chat templates add tens of tokens, which is no fault in a short prompt.
const PROMPT_SLACK_TOKENS: f64 = 40.0;
const INVALID_LENGTH_MIN_TOKENS: f64 = 100.0;
/// Tools that leave unfinished requests out of the measure reach about 0.75 in sound runs.
const CAUTION_CONCURRENCY_FACTOR: f64 = 1.0 / 0.7;
/// Where unfinished requests are counted, a sound run holds its concurrency throughout.
const CAUTION_COUNTED_CONCURRENCY_FACTOR: f64 = 1.0 / 0.9;
const INVALID_CONCURRENCY_FACTOR: f64 = 4.0;

const P95_SAMPLES: f64 = samples_needed(0.95);
const CAUTION_BURST_SHARE: f64 = 0.05;

/// The gravest finding of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Sound,
    Caution,
    Invalid,
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Sound => "valid",
            Self::Caution => "caution",
            Self::Invalid => "invalid",
        }
    }
}

pub(crate) fn statuses(dataset: &Dataset) -> Vec<Status> {
    let suspects = impossible::suspects(dataset.table());
    let status = |row| {
        let impossible = if suspects[row as usize] {
            impossible::first
        } else {
            impossible::first_of_unsuspected
        };
        let mut status = Status::Sound;
        check(dataset, impossible, row, &mut |finding| {
            status = status.max(match finding.severity {
                Severity::Caution => Status::Caution,
                Severity::Invalid => Status::Invalid,
            });
        });
        status
    };
    dataset.table().row_ids().map(status).collect()
}

pub(crate) fn findings(dataset: &Dataset, row: RowId) -> Vec<Finding> {
    let mut findings = Vec::new();
    check(dataset, impossible::first, row, &mut |finding| findings.push(finding));
    findings.order_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

fn check(
    dataset: &Dataset,
    impossible: fn(Row) -> Option<Problem>,
    id: RowId,
    found: &mut impl FnMut(Finding),
) {
    let row = dataset.row(id);
    let mut report = |finding: Option<Finding>| finding.map_or((), &mut *found);
    for reason in dataset.rules(id).filter_map(|rule| rule.exclude.clone()) {
        report(invalid(Problem::Excluded { reason }));
    }
    if row.is_set(Field::Superseded) {
        report(invalid(Problem::Superseded));
    }
    if let Some(reason) = row.text(Field::DeploymentFailure) {
        report(invalid(Problem::DeploymentFailed { reason: reason.to_owned() }));
    } else if let Some(part) = shards::partial(row) {
        // The other checks would hold a part's figures against the whole load.
        report(Some(part));
        report(error_rate(row));
        report(client::bottleneck(row));
    } else if row.number(Field::Successes) == Some(0.0) {
        // Every other figure is then a placeholder, and not worth a finding of its own.
        report(invalid(Problem::NoSuccesses { errors: row.number(Field::Errors) }));
    } else {
        report(no_measurements(row));
        report(error_rate(row));
        report(client::bottleneck(row));
        report(stalled(row));
        report(steady::freeze(row));
        report(steady::drift(row));
        // A queue that grows without end makes requests longer than any warm-up.
        report(steady::short_warmup(row).filter(|_| rate::overload(row).is_none()));
        report(tokens::hidden(row));
        report(tokens::untimed_tail(row));
        report(bursty(row));
        report(cache_hits(row));
        report(rate::not_served(row));
        report(too_few_requests(row).or_else(|| thin_p95(row)));
        report(impossible(row).and_then(invalid));
        report(prompt_length(row));
        report(output_length(row));
        report(concurrency(row));
        report(shards::overlap(row));
        report(observed::other_traffic(row));
        report(observed::uncounted(row));
        report(observed::gpu_count(row));
    }
    if row.text(Field::Method) == Some(crate::formats::import::POOLED) {
        report(invalid(Problem::Pooled));
    }
    report(tokens::past_the_turn(row));
    report(context(row));
    if dataset.doubts_gpu_count(id) {
        report(caution(Problem::GpuCountUnknown));
    }
    if row.text(Field::TokenSource) == Some(TOKENS_FROM_CHUNKS) {
        report(caution(Problem::TokensEstimated));
    }
    if row.is_set(Field::Simulated) {
        report(caution(Problem::Simulated));
    }
}

fn invalid(problem: Problem) -> Option<Finding> {
    Some(Finding { severity: Severity::Invalid, problem })
}

fn caution(problem: Problem) -> Option<Finding> {
    Some(Finding { severity: Severity::Caution, problem })
}

fn graded(is_caution: bool, is_invalid: bool, problem: Problem) -> Option<Finding> {
    match (is_invalid, is_caution) {
        (true, _) => invalid(problem),
        (_, true) => caution(problem),
        _ => None,
    }
}

/// Only servescope counts overdue requests.
fn is_from_our_client(row: Row) -> bool {
    row.number(Field::Overdue).is_some()
}

fn error_rate(row: Row) -> Option<Finding> {
    let Some(percent) = row.number(Field::ErrorRate) else {
        let errors = row.number(Field::Errors)?;
        return graded(errors > 0.0, false, Problem::ErrorsOfUnknownTotal { errors });
    };
    let problem = Problem::HighErrorRate { percent };
    graded(percent > CAUTION_ERROR_PERCENT, percent > INVALID_ERROR_PERCENT, problem)
}

fn no_measurements(row: Row) -> Option<Finding> {
    let rates = [Field::OutputThroughput, Field::TotalThroughput, Field::MeasuredRps];
    let mut figures =
        rates.into_iter().chain(Family::LATENCIES.iter().flat_map(|family| family.fields()));
    graded(false, figures.all(|field| row.number(field).is_none()), Problem::NoMeasurements)
}

/// Hung requests are failures that the step's end came too early to see.
fn stalled(row: Row) -> Option<Finding> {
    let requests = row.number(Field::Overdue)?;
    let percent = 100.0 * requests / (requests + row.number(Field::Successes)?);
    let holds_the_load =
        row.number(Field::MeasuredConcurrency).is_some_and(|streams| requests >= streams / 4.0);
    graded(
        requests > 0.0,
        requests > 0.0 && (percent > INVALID_ERROR_PERCENT || holds_the_load),
        Problem::Stalled { requests },
    )
}

/// ITL spreads the time after the first arrival over all tokens but the first chunk's, so it reads
/// low by the share of the output that arrived with them unseen.
fn bursty(row: Row) -> Option<Finding> {
    let tokens = row.number(Field::TokensPerArrival)?;
    let share = (tokens - row.number(Field::FirstChunkTokensMean).unwrap_or(1.0))
        / row.number(Field::OutputTokensMean)?;
    graded(tokens > 2.0 && share > CAUTION_BURST_SHARE, false, Problem::Bursty { tokens })
}

/// Hits beyond a shared prefix and a chat template are prompts that the server had seen before.
fn cache_hits(row: Row) -> Option<Finding> {
    // Conversations, data sets and traces repeat their own beginnings by design.
    let may_repeat = has_later_turns(row) || row.has_prompts_from_file();
    let cached = row.number(Field::CachedTokensMean).filter(|_| !may_repeat)?;
    let unintended = cached - row.number(Field::PrefixTokens).unwrap_or(0.0);
    let prompt = row.number(Field::PromptTokensMean)?;
    let is_many = unintended > PROMPT_SLACK_TOKENS.max(prompt * CAUTION_LENGTH_DEVIATION);
    graded(is_many, false, Problem::CacheHits { percent: 100.0 * cached / prompt })
}

fn too_few_requests(row: Row) -> Option<Finding> {
    let (successes, concurrency) = (row.number(Field::Successes)?, held_concurrency(row)?);
    let too_few = successes < concurrency * MIN_SUCCESSES_PER_STREAM;
    graded(false, too_few, Problem::TooFewRequests { successes, concurrency })
}

/// Beside a request rate, concurrency is only a cap.
fn held_concurrency(row: Row) -> Option<f64> {
    row.number(Field::Concurrency).filter(|_| row.number(Field::RequestRate).is_none())
}

/// Only p95 marks a whole row. p99.9 is thin in nearly every run, and a caution on every row is
/// read by nobody; whoever uses a higher percentile asks [`thin_tail`] about it.
fn thin_p95(row: Row) -> Option<Finding> {
    row.number(Field::Successes).filter(|&samples| samples < P95_SAMPLES)?;
    [Field::TtftP95, Field::ItlP95].into_iter().find_map(|field| thin_tail(row, field))
}

/// With fewer samples than this, a quantile is simply the largest of them.
pub(crate) const fn samples_needed(quantile: f64) -> f64 {
    (1.0 / (1.0 - quantile)).round()
}

/// A caution if this percentile is no more than the row's slowest request.
pub fn thin_tail(row: Row, field: Field) -> Option<Finding> {
    let samples = row.number(Field::Successes).filter(|_| row.number(field).is_some())?;
    let quantile =
        Family::quantile_of(field).filter(|&quantile| quantile > 0.5 && quantile < 1.0)?;
    let needed = samples_needed(quantile);
    graded(samples < needed, false, Problem::ThinTail { field, samples, needed })
}

fn has_later_turns(row: Row) -> bool {
    row.number(Field::Turns).is_some_and(|turns| turns > 1.0)
}

/// Where lengths vary, a few requests may be far from the workload's mean by chance.
fn asked_of_sample(row: Row, field: Field) -> Option<f64> {
    row.number(field).filter(|_| row.text(Field::WorkloadDetail).is_some())
}

fn prompt_length(row: Row) -> Option<Finding> {
    // Later turns carry the conversation so far, so their prompts are longer by design.
    if has_later_turns(row) {
        return None;
    }
    let achieved = row.number(Field::PromptTokensMean)?;
    let asked = asked_of_sample(row, Field::AskedPromptMean).or_else(|| {
        let isl = row.number(Field::Isl)?;
        // Tools differ on whether `isl` includes the shared prefix.
        Some(achieved.max(isl).min(isl + row.number(Field::PrefixTokens).unwrap_or(0.0)))
    })?;
    length(asked, achieved, PROMPT_SLACK_TOKENS, Problem::PromptLengthOff { asked, achieved })
}

fn output_length(row: Row) -> Option<Finding> {
    let asked = asked_of_sample(row, Field::AskedOutputMean).or(row.number(Field::Osl))?;
    let achieved = row.number(Field::OutputTokensMean)?;
    length(asked, achieved, 1.0, Problem::OutputLengthOff { asked, achieved })
}

fn length(asked: f64, achieved: f64, slack_tokens: f64, problem: Problem) -> Option<Finding> {
    let gap = (achieved - asked).abs();
    graded(
        gap > slack_tokens.max(asked * CAUTION_LENGTH_DEVIATION),
        gap > INVALID_LENGTH_MIN_TOKENS && factor(asked, achieved) > INVALID_LENGTH_FACTOR,
        problem,
    )
}

fn factor(a: f64, b: f64) -> f64 {
    a.max(b) / a.min(b)
}

fn concurrency(row: Row) -> Option<Finding> {
    let (asked, achieved) = (held_concurrency(row)?, row.number(Field::MeasuredConcurrency)?);
    let off_by = factor(asked, achieved);
    let problem = if steady::is_whole_batch(row) && achieved < asked {
        Problem::Drained { asked, achieved }
    } else {
        Problem::ConcurrencyOff { asked, achieved }
    };
    let is_ours = is_from_our_client(row);
    let tolerated =
        if is_ours { CAUTION_COUNTED_CONCURRENCY_FACTOR } else { CAUTION_CONCURRENCY_FACTOR };
    graded(off_by > tolerated, off_by > INVALID_CONCURRENCY_FACTOR, problem)
}

fn context(row: Row) -> Option<Finding> {
    let context = row.number(Field::MaxSeqLen)?;
    let tokens = row.number(Field::Isl)? + row.number(Field::Osl)?;
    // If longer requests were in fact served, the recorded context is what is wrong.
    let served =
        || Some(row.number(Field::PromptTokensMean)? + row.number(Field::OutputTokensMean)?);
    let is_beyond = tokens > context;
    let was_cut = is_beyond && served().is_none_or(|served| served <= context + 1.0);
    graded(is_beyond, was_cut, Problem::BeyondContext { tokens, context })
}

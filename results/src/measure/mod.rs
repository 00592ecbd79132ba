//! Turns the requests of one load step into a row's measurements.
//!
//! ```
//! use std::time::Duration;
//! use servescope_results::Field;
//! use servescope_results::measure::{Outcome, RequestRecord, Sample, Window, summarize};
//!
//! let ms = Duration::from_millis;
//! let request = RequestRecord {
//!     first_token: Some(ms(100)),
//!     last_token: Some(ms(500)),
//!     ended: ms(500),
//!     outcome: Outcome::Success,
//!     chunks: 11,
//!     chunks_in_window: 11,
//!     output_tokens: Some(41),
//!     ..RequestRecord::default()
//! };
//! let window = Window { start: ms(0), end: ms(500), sample: Sample::EndedInside };
//! let row = summarize(&[request], window);
//! assert_eq!(row.number(Field::ItlMedian), Some(10.0));
//! assert_eq!(row.number(Field::OutputThroughput), Some(82.0));
//! ```

pub mod answers;
mod batch_size;
mod credit;
mod cross_check;
mod distribution;
mod drift;
mod encodings;
mod freeze;
mod gaps;
mod goodput;
pub mod merge;
pub mod mix;
mod precision;
pub mod profile;
pub mod readings;
mod request;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub use cross_check::cross_check;
pub use distribution::Distribution;
pub use drift::drift_percent;
pub use freeze::{SHORTEST_FREEZE, frozen_seconds};
pub use gaps::Gaps;
pub use goodput::goodput;
pub use precision::Precision;
pub use request::{Cause, Failure, MOST_TOKENS_IN_A_CHUNK, Outcome, RequestRecord};

use self::credit::Credit;
use crate::model::schema::{Family, Field};
pub use crate::model::simulated::simulated_accelerator;
use crate::model::table::{Record, group_by};

/// The `token_source` of a row whose tokens the server counted.
pub const TOKENS_FROM_USAGE: &str = "usage";
/// The `token_source` of a row whose inputs the server did not count.
pub const TOKENS_AS_ASKED: &str = "requested";
/// The `token_source` of a row in which each chunk was counted as one token.
pub const TOKENS_FROM_CHUNKS: &str = "chunks";

/// An unfinished request this many times older than the slowest finished one is taken to hang.
const OVERDUE_FACTOR: f64 = 2.0;
/// A shorter wait for a first token is an ordinary hiccup, however fast the others were.
const MIN_OVERDUE_WAIT_MS: f64 = 1000.0;

/// The requests of one step, under the keys that find its row.
#[derive(Clone, Debug, PartialEq)]
pub struct StepRequests {
    /// The `run_id` of the step's row.
    pub run_id: String,
    /// The `run_step` of the step's row.
    pub step: u32,
    /// The part of the step that was measured.
    pub window: Window,
    /// Every request of the step, including those of the warm-up.
    pub requests: Vec<RequestRecord>,
}

/// The measured part of a step. Whatever came before it was warm-up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    /// When measuring began, counted from the start of the step.
    pub start: Duration,
    /// When measuring ended, counted from the start of the step.
    pub end: Duration,
    /// Which requests count as the window's.
    pub sample: Sample,
}

/// Which requests give the counts and latencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sample {
    /// The requests that ended in the window count. A step of fixed length uses this, as GuideLLM
    /// does.
    EndedInside,
    /// The requests that began in the window count. A step with a fixed number of requests uses
    /// this, because they all run to their end.
    BegunInside,
}

impl Window {
    fn contains(&self, instant: Duration) -> bool {
        (self.start..=self.end).contains(&instant)
    }

    fn seconds(&self) -> f64 {
        self.end.saturating_sub(self.start).as_secs_f64()
    }

    /// Returns the window's start and end in seconds.
    pub fn seconds_span(&self) -> std::ops::Range<f64> {
        self.start.as_secs_f64()..self.end.as_secs_f64()
    }

    /// Whether the request is among those that give the counts and latencies.
    pub fn samples(&self, request: &RequestRecord) -> bool {
        match self.sample {
            Sample::EndedInside => request.ended >= self.start,
            Sample::BegunInside => {
                request.due.unwrap_or(request.sent) >= self.start && !request.is_cool_down
            }
        }
    }
}

/// Computes every measured column of one step. Failed requests add nothing to latencies or
/// throughput.
pub fn summarize(requests: &[RequestRecord], window: Window) -> Record {
    let sampled: Vec<&RequestRecord> = requests.iter().filter(|r| window.samples(r)).collect();
    let successes: Vec<&RequestRecord> =
        sampled.iter().copied().filter(|r| r.succeeded()).collect();
    let mut row = Record::default()
        .with(Field::Duration, window.seconds())
        .with(Field::Warmup, window.start.as_secs_f64());
    add_counts(&mut row, &sampled);
    add_distributions(&mut row, &sampled, window);
    add_details(&mut row, &sampled, &successes, window);
    let overdue = row.number(Field::LatencyMax).map(|slowest| count_overdue(requests, slowest));
    row.set(Field::Overdue, overdue);
    if window.seconds() > 0.0 {
        add_rates(&mut row, requests, window);
        if !successes.is_empty() {
            add_throughput(&mut row, requests, &successes, window);
        }
    }
    if requests.iter().any(|request| request.inputs > 0) {
        encodings::restate(&mut row, requests, window);
    }
    row
}

fn add_counts(row: &mut Record, requests: &[&RequestRecord]) {
    let count = |wanted: fn(&RequestRecord) -> bool| requests.iter().filter(|r| wanted(r)).count();
    row.set(Field::Successes, count(RequestRecord::succeeded));
    row.set(Field::Errors, count(|r| r.failure().is_some()));
    row.set(Field::Incomplete, count(|r| r.outcome == Outcome::Unfinished));
    row.set(Field::Resent, count(|r| r.resent));
    row.set(Field::Short, count(|r| r.succeeded() && r.tokens() < expected_output(r)));
    row.set(Field::ErrorSummary, summarize_failures(requests.iter().filter_map(|r| r.failure())));
}

/// The length asked for is only a cap on an answer that may end early.
fn expected_output(request: &RequestRecord) -> u32 {
    if request.may_end_early { request.tokens() } else { request.requested_output_tokens }
}

/// "3 × HTTP 503 (overloaded); 1 × timed out", each cause with its first message.
fn summarize_failures<'a>(failures: impl Iterator<Item = &'a Failure>) -> Option<String> {
    let mut causes = group_by(failures, |failure| failure.cause);
    causes.sort_by_key(|alike| std::cmp::Reverse(alike.len()));
    let lines: Vec<String> =
        causes.iter().map(|alike| format!("{} × {}", alike.len(), alike[0])).collect();
    (!lines.is_empty()).then(|| lines.join("; "))
}

/// One family's samples among the requests that the window samples.
fn distribution(family: Family, sampled: &[&RequestRecord], window: Window) -> Distribution {
    let sample = |r: &RequestRecord| match family.mean {
        // A first token that came during warm-up says nothing about the window.
        Field::TtftMean => window.contains(r.first_token?).then_some((r.ttft_ms()?, 1)),
        Field::ItlMean => Some((r.itl_ms()?, r.later_tokens())),
        Field::TpotMean => Some((r.tpot_ms()?, r.tokens())),
        Field::LatencyMean => Some((r.latency_s(), 1)),
        Field::PromptTokensMean => Some((r.prompt_tokens?.into(), 1)),
        Field::OutputTokensMean => Some((r.tokens().into(), 1)),
        _ => None,
    };
    // A first token is a whole measurement even if the step ended before the last one.
    let takes_unfinished = family.mean == Field::TtftMean && sampled.iter().any(|r| r.succeeded());
    let counts = |r: &&&RequestRecord| r.succeeded() || (takes_unfinished && r.failure().is_none());
    let samples = sampled.iter().filter(counts).filter_map(|request| sample(request));
    Distribution::weighted(samples.map(|(value, weight)| (value, weight.into())))
}

fn add_distributions(row: &mut Record, sampled: &[&RequestRecord], window: Window) {
    for family in Family::ALL {
        let distribution = distribution(family, sampled, window);
        row.set(family.mean, distribution.mean());
        for &(quantile, field) in family.quantiles {
            row.set(field, distribution.quantile(quantile));
        }
    }
}

fn add_details(
    row: &mut Record,
    sampled: &[&RequestRecord],
    successes: &[&RequestRecord],
    window: Window,
) {
    let asked_prompts: Option<Vec<f64>> =
        successes.iter().map(|r| r.requested_prompt_tokens.map(f64::from)).collect();
    row.set(Field::AskedPromptMean, Distribution::of(asked_prompts.unwrap_or_default()).mean());
    let asked_outputs = successes.iter().map(|r| f64::from(expected_output(r)));
    row.set(Field::AskedOutputMean, Distribution::of(asked_outputs).mean());
    let weight = |request: &RequestRecord| f64::from(request.sample_weight.max(1));
    let gaps = Gaps::pool(successes.iter().map(|request| (&request.gaps, weight(request))));
    row.set(Field::GapMedian, gaps.quantile(0.5));
    row.set(Field::GapP99, gaps.quantile(0.99));

    let cached = successes.iter().filter_map(|r| r.cached_tokens).map(f64::from);
    row.set(Field::CachedTokensMean, Distribution::of(cached).mean());
    if successes.iter().any(|r| r.first_chunk_tokens.is_some()) {
        let first_chunks = successes.iter().map(|r| f64::from(r.first_chunk_tokens.unwrap_or(1)));
        row.set(Field::FirstChunkTokensMean, Distribution::of(first_chunks).mean());
    }
    let answers =
        successes.iter().filter(|r| r.first_token.is_some_and(|first| window.contains(first)));
    row.set(
        Field::FirstAnswerMedian,
        Distribution::of(answers.filter_map(|r| r.first_answer_ms())).quantile(0.5),
    );
    let waits = Distribution::of(
        sampled.iter().filter_map(|r| Some(r.sent.saturating_sub(r.due?).as_secs_f64())),
    );
    row.set(Field::ClientWaitMean, waits.mean());
    row.set(Field::ClientWaitMax, waits.quantile(1.0));
    let bursts = successes
        .iter()
        .filter(|r| r.arrivals > 0)
        .map(|r| ((f64::from(r.tokens()) - r.silent_tokens()) / f64::from(r.arrivals), weight(r)));
    row.set(Field::TokensPerArrival, Distribution::weighted(bursts).mean());
    if !successes.is_empty() {
        let counted = successes.iter().all(|request| request.output_tokens.is_some());
        row.set(Field::TokenSource, if counted { TOKENS_FROM_USAGE } else { TOKENS_FROM_CHUNKS });
    }
}

/// Among all requests: one that hung in the warm-up takes its stream out of the window too.
fn count_overdue(requests: &[RequestRecord], slowest_s: f64) -> usize {
    let slowest_start = requests.iter().filter_map(RequestRecord::wait_ms).fold(0.0, f64::max);
    let longest_wait_ms = MIN_OVERDUE_WAIT_MS.max(OVERDUE_FACTOR * slowest_start);
    let is_overdue = |r: &&RequestRecord| {
        let is_starved = r.first_token.is_none() && r.latency_s() * 1e3 > longest_wait_ms;
        r.outcome == Outcome::Unfinished
            && (r.latency_s() > OVERDUE_FACTOR * slowest_s || is_starved)
    };
    requests.iter().filter(is_overdue).count()
}

fn add_rates(row: &mut Record, requests: &[RequestRecord], window: Window) {
    let overlap =
        |r: &RequestRecord| r.ended.min(window.end).saturating_sub(r.sent.max(window.start));
    let in_flight: Duration = requests.iter().map(overlap).sum();
    row.set(Field::MeasuredConcurrency, in_flight.as_secs_f64() / window.seconds());
    let finished = requests.iter().filter(|r| r.succeeded() && window.contains(r.ended)).count();
    row.set(Field::MeasuredRps, finished as f64 / window.seconds());
}

/// Credits tokens when they were generated, and a prompt when its first token arrives.
fn add_throughput(
    row: &mut Record,
    requests: &[RequestRecord],
    successes: &[&RequestRecord],
    window: Window,
) {
    let credit = Credit::of(successes);
    let usual_prompt = row.number(Field::PromptTokensMean);

    let (mut output, mut prompt) = (0.0, usual_prompt.map(|_| 0.0));
    for request in requests.iter().filter(|r| r.failure().is_none()) {
        output += credit.tokens_inside(request, window);
        if request.first_reply().is_some_and(|first| window.contains(first)) {
            let tokens = request.prompt_tokens.map(f64::from).or(usual_prompt);
            prompt = prompt.zip(tokens).map(|(sum, tokens)| sum + tokens);
        }
    }
    row.set(Field::OutputThroughput, output / window.seconds());
    row.set(Field::TotalThroughput, prompt.map(|prompt| (prompt + output) / window.seconds()));
}

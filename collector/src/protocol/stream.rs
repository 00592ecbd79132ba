//! Follows one streamed completion, and judges how it ended.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use servescope_results::measure::{Cause, Failure, Outcome, RequestRecord};
use tokio::time::Instant;

use super::StepClock;
use super::chunk::{Chunk, FAILED_FINISH_REASONS, answer_text, error_message};
use super::sse::{Event, EventDecoder};
use super::unstreamed::Evidence;
use crate::net::{Head, Progress, Receiver};

/// How much of a reply is kept to explain it, if it turns out not to be a stream.
pub(super) const MAX_EXPLANATION_BYTES: usize = 16 << 10;

const SAME_ARRIVAL: Duration = Duration::from_millis(1);

/// A server that ignores the length asked for is followed this far, and then given up on.
const MAX_CHUNKS_PER_TOKEN_ASKED: u32 = 10;
const MAX_SPARE_CHUNKS: u32 = 10_000;
const MAX_BYTES_WITHOUT_TOKEN: usize = 64 << 20;
const MAX_ANSWER_BYTES: usize = 64 << 20;

/// What was asked of the server, and what is to be kept of its answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub output_tokens: u32,
    pub gaps: bool,
    pub answer: bool,
    /// The texts that were sent to be embedded or reranked.
    pub inputs: u32,
}

/// How one API writes its events.
#[derive(Clone, Copy, Debug)]
pub struct StreamFormat {
    pub read: fn(&str) -> serde_json::Result<Chunk>,
    /// The text that an event adds to the answer.
    pub answer_text: fn(&[u8]) -> String,
    /// Whether they are OpenAI's completion chunks.
    pub is_completions: bool,
}

impl StreamFormat {
    pub const COMPLETIONS: Self =
        Self { read: |event| serde_json::from_str(event), answer_text, is_completions: true };
}

/// How a stream has gone since its answer began.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub sent: Duration,
    pub last_token: Duration,
    pub gap: Duration,
    pub chunks: f64,
    /// If it runs to the length asked for.
    pub chunks_left: f64,
    pub bytes_per_chunk: f64,
}

pub struct StreamReader<'a> {
    events: EventDecoder,
    state: StreamState<'a>,
    status: u16,
    explanation: Vec<u8>,
}

struct StreamState<'a> {
    clock: &'a StepClock,
    format: StreamFormat,
    wanted: Wanted,
    record: RequestRecord,
    answer: String,
    evidence: Evidence,
    /// Of the events that held tokens, but the first.
    token_bytes: usize,
    bytes_without_token: usize,
    last_arrival: Option<Duration>,
    has_events: bool,
    /// When `[DONE]` arrived.
    done: Option<Duration>,
    last_read: Option<Duration>,
}

impl<'a> StreamReader<'a> {
    pub fn new(format: StreamFormat, clock: &'a StepClock, sent: Instant, wanted: Wanted) -> Self {
        let record = RequestRecord {
            sent: sent - clock.start,
            requested_output_tokens: wanted.output_tokens,
            ..RequestRecord::default()
        };
        let state = StreamState {
            clock,
            format,
            wanted,
            record,
            answer: String::new(),
            evidence: Evidence::default(),
            token_bytes: 0,
            bytes_without_token: 0,
            last_arrival: None,
            has_events: false,
            done: None,
            last_read: None,
        };
        Self { events: EventDecoder::default(), state, status: 0, explanation: Vec::new() }
    }

    pub fn clock(&self) -> &'a StepClock {
        self.state.clock
    }

    pub fn times_every_chunk(&self) -> bool {
        self.state.wanted.gaps
    }

    /// `None` until the first token that is not reasoning.
    pub fn pace(&self) -> Option<Pace> {
        let record = &self.state.record;
        let (first, last_token) =
            record.first_answer.and(record.first_token).zip(record.last_token)?;
        let chunks = f64::from(record.chunks);
        let tokens = f64::from(self.state.evidence.running_tokens).max(chunks);
        Some(Pace {
            sent: record.sent,
            last_token,
            gap: (last_token - first) / (record.chunks - 1).max(1),
            chunks,
            chunks_left: (f64::from(record.requested_output_tokens) - tokens) * chunks / tokens,
            bytes_per_chunk: self.state.token_bytes as f64 / (chunks - 1.0).max(1.0),
        })
    }

    /// `exchange` is how the HTTP exchange ended, or `None` if the step's end cut it off. The text
    /// is the answer, if that was wanted.
    pub fn finish(
        mut self,
        exchange: Option<Result<(), Failure>>,
        now: Instant,
    ) -> (RequestRecord, String) {
        let now = now - self.state.clock.start;
        let exchange = exchange.or(self.state.done.map(|_| Ok(())));
        let outcome = match exchange.map(|exchange| self.judge(exchange, now)) {
            None => Outcome::Unfinished,
            Some(Ok(())) => Outcome::Success,
            Some(Err(failure)) => Outcome::Failed(failure),
        };
        // What the server said is dated by its arrival, and its silence by when that was noticed.
        let has_said_so = match &outcome {
            Outcome::Failed(failure) => failure.cause == Cause::StreamError,
            other => *other == Outcome::Success,
        };
        let ended = self.state.done.or(self.state.last_read.filter(|_| has_said_so)).unwrap_or(now);
        let StreamState { clock, record, evidence, answer, .. } = self.state;
        let mut record = RequestRecord { outcome, ended, ..record };
        if record.succeeded() {
            clock.note_progress();
            let has_streamed = record.chunks > 0;
            evidence.date_unstreamed_tokens(&mut record);
            if !has_streamed {
                record.chunks_in_window = clock.window().contains(&ended).into();
            }
        }
        (record, answer)
    }

    fn judge(&mut self, exchange: Result<(), Failure>, now: Duration) -> Result<(), Failure> {
        if !matches!(self.status, 0 | 200) {
            return Err(Failure::new(Cause::Status(self.status), error_message(&self.explanation)));
        }
        exchange?;
        self.events.finish(&mut |event| self.state.event(event, now))?;
        let state = &self.state;
        if !state.has_events {
            let reply = error_message(&self.explanation);
            Err(Failure::new(Cause::Protocol, format!("not an event stream: {reply}")))
        } else if state.done.is_none() && state.evidence.finished.is_none() {
            Err(Failure::new(Cause::Cut, "it ended with neither a finish reason nor [DONE]"))
        } else if state.record.tokens() == 0 {
            Err(Failure::new(Cause::Protocol, "the stream held no token"))
        } else {
            Ok(())
        }
    }
}

impl Receiver for StreamReader<'_> {
    fn head(&mut self, head: Head) {
        self.status = head.status;
    }

    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure> {
        if self.status == 200 {
            let at = (arrived - self.state.clock.start).max(self.state.record.sent);
            self.state.bytes_without_token += bytes.len();
            self.state.last_read = Some(at);
            self.events.feed(bytes, &mut |event| self.state.event(event, at))?;
            if self.state.bytes_without_token > MAX_BYTES_WITHOUT_TOKEN {
                return Err(Failure::new(Cause::Protocol, "64 MiB came without a token"));
            }
        }
        let room = MAX_EXPLANATION_BYTES - self.explanation.len();
        if !self.state.has_events {
            self.explanation.extend_from_slice(&bytes[..bytes.len().min(room)]);
        }
        let is_finished = self.state.done.is_some() || (self.status != 200 && room == 0);
        Ok(if is_finished { Progress::Finished } else { Progress::NeedsMore })
    }

    /// Only tokens put it off: a stalled server may go on sending comments.
    fn deadline(&self) -> Instant {
        let StreamState { clock, record, .. } = &self.state;
        clock.start + record.last_token.unwrap_or(record.sent) + clock.timeout
    }

    fn resending(&mut self) {
        self.state.record.resent = true;
    }
}

impl StreamState<'_> {
    fn event(&mut self, event: Event, at: Duration) -> Result<(), Failure> {
        self.has_events = true;
        if self.done.is_some() || event.data == b"[DONE]" {
            self.done.get_or_insert(at);
            return Ok(());
        }
        // Checking the text once is faster than letting the parser check each string.
        let text = str::from_utf8(event.data)
            .map_or_else(|_| String::from_utf8_lossy(event.data), Cow::from);
        let chunk = (self.format.read)(&text);
        if event.is_error || chunk.as_ref().is_ok_and(Chunk::is_error) {
            return Err(Failure::new(Cause::StreamError, error_message(event.data)));
        }
        let chunk = chunk.map_err(|error| {
            Failure::new(Cause::Protocol, format!("an event is not a completion: {error}"))
        })?;

        let limit = self.wanted.output_tokens;
        let so_far = chunk.usage.as_ref().and_then(|usage| usage.generated_tokens(limit));
        if self.holds_tokens(&chunk, event.data, so_far, at) {
            self.tokens(&chunk, event.data.len(), so_far, at)?;
        }

        let record = &mut self.record;
        if let Some(reason) = chunk.finish_reason() {
            if FAILED_FINISH_REASONS.contains(&reason) {
                return Err(Failure::new(Cause::StreamError, format!("finish reason {reason}")));
            }
            self.evidence.finished.get_or_insert(at);
        }
        if let Some(usage) = chunk.usage {
            // Some gateways fill usage with zeros where they have no count.
            record.prompt_tokens = usage.prompt_tokens.filter(|&n| n > 0).or(record.prompt_tokens);
            record.output_tokens = so_far.or(record.output_tokens);
            self.evidence.reasoning_tokens = usage.reasoning_tokens();
            let cached = usage.prompt_tokens_details.and_then(|details| details.cached_tokens);
            record.cached_tokens = cached.or(record.cached_tokens);
        }
        Ok(())
    }

    /// Notes what the chunk holds. One without text holds tokens if the server's count has risen.
    fn holds_tokens(
        &mut self,
        chunk: &Chunk,
        data: &[u8],
        so_far: Option<u32>,
        at: Duration,
    ) -> bool {
        let (evidence, answer, reasoning) = (&mut self.evidence, chunk.answer(), chunk.reasoning());
        evidence.text = evidence.text.plus(answer).plus(reasoning);
        evidence.has_streamed_reasoning |= reasoning.bytes > 0;
        if answer.bytes > 0 {
            self.record.first_answer.get_or_insert(at);
            if self.wanted.answer && self.answer.len() < MAX_ANSWER_BYTES {
                self.answer += &(self.format.answer_text)(data);
            }
        }
        if answer.bytes + reasoning.bytes > 0 {
            return true;
        }
        // A role may be sent before any token, and the tokens that come with the end are dated then.
        let is_opening =
            self.record.chunks == 0 && evidence.empty_chunks == 0 && chunk.names_role();
        if is_opening || chunk.finish_reason().is_some() || evidence.finished.is_some() {
            return false;
        }
        if so_far.is_none() && chunk.has_choice() {
            evidence.empty_chunks = evidence.empty_chunks.saturating_add(1);
            evidence.first_empty_chunk.get_or_insert(at);
            if self.record.chunks == 0 {
                evidence.leading_empty_chunks = evidence.empty_chunks;
            }
        }
        so_far > Some(evidence.running_tokens)
            && (chunk.has_choice() || evidence.running_tokens > 0)
    }

    fn tokens(
        &mut self,
        chunk: &Chunk,
        bytes: usize,
        so_far: Option<u32>,
        at: Duration,
    ) -> Result<(), Failure> {
        let record = &mut self.record;
        self.clock.note_progress();
        if record.first_token.is_none() {
            self.clock.has_seen_token.store(true, Relaxed);
            (record.first_token, record.first_chunk_tokens) = (Some(at), so_far);
        }
        // Usage that comes only with the end is no help in foreseeing it.
        if chunk.finish_reason().is_none() || self.evidence.running_tokens > 0 {
            self.evidence.running_tokens = so_far.unwrap_or(0);
        }
        let previous = record.last_token.replace(at);
        if self.wanted.gaps {
            if let Some(previous) = previous {
                record.gaps.add(at - previous);
            }
            if self.last_arrival.is_none_or(|last| at >= last + SAME_ARRIVAL) {
                self.last_arrival = Some(at);
                record.arrivals += 1;
            }
        }
        record.chunks += 1;
        record.chunks_in_window += u32::from(self.clock.window().contains(&at));
        // The first may carry the whole prompt, and says nothing of the size of the others.
        self.token_bytes += if previous.is_some() { bytes } else { 0 };
        self.bytes_without_token = 0;
        if record.chunks > self.wanted.output_tokens * MAX_CHUNKS_PER_TOKEN_ASKED + MAX_SPARE_CHUNKS
        {
            return Err(Failure::new(
                Cause::Protocol,
                "the stream ran far past the length asked for",
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
#[path = "stream_tests.rs"]
mod tests;

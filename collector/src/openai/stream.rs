//! Follows one streamed completion, and judges how it ended.

use std::ops::Range;
use std::time::Duration;

use servescope_results::measure::{Cause, Failure, Outcome, RequestRecord};
use tokio::time::Instant;

use super::chunk::{Chunk, error_message};
use super::sse::{Event, EventDecoder};
use crate::http::{Head, Progress, Receiver};

/// How much of a reply is kept to explain it, if it turns out not to be a stream.
const MAX_EXPLANATION_BYTES: usize = 16 << 10;
/// SGLang and vLLM end a request that they gave up on with these, and no error event.
const FAILED_FINISH_REASONS: [&str; 3] = ["abort", "error", "cancelled"];

const SAME_ARRIVAL: Duration = Duration::from_millis(1);

/// A step's times, which requests are recorded against.
#[derive(Clone, Debug)]
pub struct StepClock {
    pub start: Instant,
    pub window: Range<Duration>,
    /// The longest wait for a first or next token.
    pub timeout: Duration,
}

pub struct StreamReader<'a> {
    events: EventDecoder,
    state: StreamState<'a>,
    status: u16,
    explanation: Vec<u8>,
}

struct StreamState<'a> {
    clock: &'a StepClock,
    record: RequestRecord,
    last_arrival: Option<Duration>,
    has_events: bool,
    has_finish_reason: bool,
    /// When `[DONE]` arrived.
    done: Option<Duration>,
}

impl<'a> StreamReader<'a> {
    pub fn new(clock: &'a StepClock, sent: Instant, requested_output_tokens: u32) -> Self {
        let record = RequestRecord {
            sent: sent - clock.start,
            requested_output_tokens,
            ..RequestRecord::default()
        };
        let state = StreamState {
            clock,
            record,
            last_arrival: None,
            has_events: false,
            has_finish_reason: false,
            done: None,
        };
        Self { events: EventDecoder::default(), state, status: 0, explanation: Vec::new() }
    }

    /// `exchange` is how the HTTP exchange ended, or `None` if the step's end cut it off.
    pub fn finish(mut self, exchange: Option<Result<(), Failure>>, now: Instant) -> RequestRecord {
        let now = now - self.state.clock.start;
        let exchange = exchange.or(self.state.done.map(|_| Ok(())));
        let outcome = match exchange.map(|exchange| self.judge(exchange, now)) {
            None => Outcome::Unfinished,
            Some(Ok(())) => Outcome::Success,
            Some(Err(failure)) => Outcome::Failed(failure),
        };
        RequestRecord { outcome, ended: self.state.done.unwrap_or(now), ..self.state.record }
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
        } else if state.done.is_none() && !state.has_finish_reason {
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
            let at = arrived - self.state.clock.start;
            self.events.feed(bytes, &mut |event| self.state.event(event, at))?;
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
        let chunk = serde_json::from_slice::<Chunk>(event.data);
        if event.is_error || chunk.as_ref().is_ok_and(Chunk::is_error) {
            return Err(Failure::new(Cause::StreamError, error_message(event.data)));
        }
        let chunk = chunk.map_err(|error| {
            Failure::new(Cause::Protocol, format!("an event is not a completion: {error}"))
        })?;

        let record = &mut self.record;
        if chunk.holds_tokens() {
            if record.first_token.is_none() {
                record.first_token = Some(at);
                record.first_chunk_tokens =
                    chunk.usage.as_ref().and_then(|usage| usage.completion_tokens);
            }
            if chunk.holds_answer() {
                record.first_answer.get_or_insert(at);
            }
            record.last_token = Some(at);
            if self.last_arrival.is_none_or(|last| at >= last + SAME_ARRIVAL) {
                self.last_arrival = Some(at);
                record.arrivals += 1;
            }
            record.chunks += 1;
            record.chunks_in_window += u32::from(self.clock.window.contains(&at));
        }
        if let Some(reason) = chunk.finish_reason() {
            if FAILED_FINISH_REASONS.contains(&reason) {
                return Err(Failure::new(Cause::StreamError, format!("finish reason {reason}")));
            }
            self.has_finish_reason = true;
        }
        if let Some(usage) = chunk.usage {
            // Some gateways fill usage with zeros where they have no count.
            let counted = |tokens: Option<u32>| tokens.filter(|&tokens| tokens > 0);
            record.prompt_tokens = counted(usage.prompt_tokens).or(record.prompt_tokens);
            record.output_tokens = counted(usage.completion_tokens).or(record.output_tokens);
            let cached = usage.prompt_tokens_details.and_then(|details| details.cached_tokens);
            record.cached_tokens = cached.or(record.cached_tokens);
        }
        Ok(())
    }
}

#[cfg(test)]
#[path = "stream_tests.rs"]
mod tests;

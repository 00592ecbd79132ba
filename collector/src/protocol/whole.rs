//! Takes a reply that comes in one piece: an answer that is not streamed, vectors or scores.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use servescope_results::measure::{Cause, Failure, Outcome, RequestRecord};
use tokio::time::Instant;

use super::chunk::{Usage, error_message};
use super::stream::MAX_EXPLANATION_BYTES;
use super::{Pace, ReplyReader, StepClock, Wanted};
use crate::net::{Head, Progress, Receiver};

/// Two thousand vectors of four thousand numbers take about a third of this.
const MAX_REPLY_BYTES: usize = 512 << 20;

/// What matters in such a reply.
#[derive(Default)]
pub struct WholeReply {
    pub has_failed: bool,
    pub usage: Option<Usage>,
    /// How many vectors or scores it holds that are numbers.
    pub results: usize,
    pub text: String,
}

pub struct WholeReader<'a> {
    read: fn(&[u8]) -> serde_json::Result<WholeReply>,
    clock: &'a StepClock,
    wanted: Wanted,
    record: RequestRecord,
    status: u16,
    body: Vec<u8>,
    last_arrival: Option<Duration>,
}

impl<'a> WholeReader<'a> {
    pub fn new(
        read: fn(&[u8]) -> serde_json::Result<WholeReply>,
        clock: &'a StepClock,
        sent: Instant,
        wanted: Wanted,
    ) -> Self {
        let record = RequestRecord {
            sent: sent - clock.start,
            requested_output_tokens: wanted.output_tokens,
            inputs: wanted.inputs,
            ..RequestRecord::default()
        };
        Self { read, clock, wanted, record, status: 0, body: Vec::new(), last_arrival: None }
    }

    /// Fills in the record's counts, and returns the answer.
    fn judge(&mut self, exchange: Result<(), Failure>) -> Result<String, Failure> {
        let explanation =
            || error_message(&self.body[..self.body.len().min(MAX_EXPLANATION_BYTES)]);
        if !matches!(self.status, 0 | 200) {
            return Err(Failure::new(Cause::Status(self.status), explanation()));
        }
        exchange?;
        let unreadable = |why: String| Failure::new(Cause::Protocol, why);
        let reply = (self.read)(&self.body)
            .map_err(|_| unreadable(format!("not a reply of this endpoint: {}", explanation())))?;
        if reply.has_failed {
            return Err(Failure::new(Cause::StreamError, explanation()));
        }
        let (usage, record) = (reply.usage.as_ref(), &mut self.record);
        if self.wanted.inputs > 0 {
            if reply.results != self.wanted.inputs as usize {
                let (results, inputs) = (reply.results, self.wanted.inputs);
                return Err(unreadable(format!(
                    "it has {results} usable results for {inputs} inputs"
                )));
            }
            record.prompt_tokens = usage.and_then(Usage::input_tokens);
        } else {
            // With no chunks to count, only the server knows how long the answer is.
            let tokens = usage.and_then(|usage| usage.generated_tokens(self.wanted.output_tokens));
            record.output_tokens =
                Some(tokens.ok_or_else(|| unreadable("it counts no output token".to_owned()))?);
            record.prompt_tokens = usage.and_then(|usage| usage.prompt_tokens);
        }
        record.prompt_tokens = record.prompt_tokens.filter(|&tokens| tokens > 0);
        record.cached_tokens =
            usage.and_then(|it| it.prompt_tokens_details.as_ref()?.cached_tokens);
        Ok(reply.text)
    }
}

impl ReplyReader for WholeReader<'_> {
    fn clock(&self) -> &StepClock {
        self.clock
    }

    fn times_every_chunk(&self) -> bool {
        true
    }

    fn pace(&self) -> Option<Pace> {
        None
    }

    fn finish(
        mut self: Box<Self>,
        exchange: Option<Result<(), Failure>>,
        now: Instant,
    ) -> (RequestRecord, String) {
        let (clock, judged) = (self.clock, exchange.map(|exchange| self.judge(exchange)));
        let mut record = RequestRecord { ended: now - clock.start, ..self.record };
        let answer = match judged {
            None => String::new(),
            Some(Err(failure)) => {
                record.outcome = Outcome::Failed(failure);
                String::new()
            }
            Some(Ok(answer)) => {
                clock.note_progress();
                clock.has_seen_token.store(true, Relaxed);
                record.ended = self.last_arrival.unwrap_or(record.ended);
                (record.outcome, record.last_token) = (Outcome::Success, Some(record.ended));
                if record.inputs == 0 {
                    record.chunks = 1;
                    record.chunks_in_window = clock.window().contains(&record.ended).into();
                }
                answer
            }
        };
        (record, answer)
    }
}

impl Receiver for WholeReader<'_> {
    fn head(&mut self, head: Head) {
        self.status = head.status;
    }

    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure> {
        self.last_arrival = Some((arrived - self.clock.start).max(self.record.sent));
        self.body.extend_from_slice(bytes);
        match self.status {
            200 if self.body.len() > MAX_REPLY_BYTES => {
                Err(Failure::new(Cause::Protocol, "the reply is over 512 MiB"))
            }
            200 => Ok(Progress::NeedsMore),
            _ if self.body.len() > MAX_EXPLANATION_BYTES => Ok(Progress::Finished),
            _ => Ok(Progress::NeedsMore),
        }
    }

    fn deadline(&self) -> Instant {
        self.clock.start + self.record.sent + self.clock.timeout
    }

    fn resending(&mut self) {
        self.record.resent = true;
    }
}

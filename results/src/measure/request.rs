//! What the client saw of one request. Metrics are derived from these raw instants.

use std::fmt;
use std::time::Duration;

use super::Gaps;

/// Speculative decoding puts up to about this many tokens in one chunk. More than that were held back.
pub const MOST_TOKENS_IN_A_CHUNK: u32 = 8;

/// Times count from the start of the step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestRecord {
    /// When an open-loop request should have been sent.
    pub due: Option<Duration>,
    pub sent: Duration,
    /// When the first and the last token arrived. One that was never streamed arrives with the next
    /// chunk, or with the finish reason.
    pub first_token: Option<Duration>,
    pub last_token: Option<Duration>,
    /// Arrival of the last chunk with tokens, where the server went on to generate more in silence.
    pub silent_from: Option<Duration>,
    /// Arrival of the first chunk that held something other than reasoning.
    pub first_answer: Option<Duration>,
    pub ended: Duration,
    pub outcome: Outcome,
    /// Chunks that held tokens, and how many of them arrived inside the measured window.
    pub chunks: u32,
    pub chunks_in_window: u32,
    /// The chunks again, with those within a millisecond of each other counted once. Like `gaps`,
    /// it is kept only for streams whose every chunk was timed.
    pub arrivals: u32,
    pub gaps: Gaps,
    /// How many requests those two stand for, where only a sample was timed so.
    pub sample_weight: u32,
    /// The server's own counts, where it gave them.
    pub prompt_tokens: Option<u32>,
    pub output_tokens: Option<u32>,
    pub cached_tokens: Option<u32>,
    /// Hidden reasoning before it included.
    pub first_chunk_tokens: Option<u32>,
    pub requested_prompt_tokens: Option<u32>,
    pub requested_output_tokens: u32,
    /// How many turns of its conversation came before it.
    pub earlier_turns: u32,
    /// Sent only to hold the load while the last measured requests ended.
    pub is_cool_down: bool,
    /// Sent a second time because a reused connection turned out to be closed.
    pub resent: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Outcome {
    /// The stream ended normally.
    Success,
    Failed(Failure),
    /// Still in flight when the step ended.
    #[default]
    Unfinished,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    /// The server's words where it gave any.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Connect,
    Status(u16),
    /// An error event inside an HTTP 200.
    StreamError,
    /// The stream stopped without finishing.
    Cut,
    Timeout,
    /// The reply was not a stream of completions.
    Protocol,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into() }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.cause)?;
        if self.message.is_empty() { Ok(()) } else { write!(f, " ({})", self.message) }
    }
}

impl std::error::Error for Failure {}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Connect => f.write_str("connection failed"),
            Self::Status(status) => write!(f, "HTTP {status}"),
            Self::StreamError => f.write_str("error in the stream"),
            Self::Cut => f.write_str("stream cut"),
            Self::Timeout => f.write_str("timed out"),
            Self::Protocol => f.write_str("unreadable reply"),
        }
    }
}

impl RequestRecord {
    pub fn succeeded(&self) -> bool {
        self.outcome == Outcome::Success
    }

    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// Latencies count from here, so that a client that falls behind hides no waiting.
    pub fn began(&self) -> Duration {
        self.due.map_or(self.sent, |due| due.min(self.sent))
    }

    /// The tokens that came after the first chunk, which is taken to hold one unless told.
    pub fn later_tokens(&self) -> u32 {
        self.tokens().saturating_sub(self.first_chunk_tokens.unwrap_or(1).max(1))
    }

    pub fn first_answer_ms(&self) -> Option<f64> {
        Some(milliseconds(self.began(), self.first_answer?))
    }

    /// The server's count, else one token per chunk.
    pub fn tokens(&self) -> u32 {
        self.output_tokens.unwrap_or(self.chunks)
    }

    /// The tokens that were generated before the first one arrived.
    pub(super) fn hidden_tokens(&self) -> u32 {
        self.first_chunk_tokens.filter(|&count| count > MOST_TOKENS_IN_A_CHUNK).map_or(0, |n| n - 1)
    }

    /// About how many tokens were generated after the last chunk that held any.
    pub(super) fn silent_tokens(&self) -> f64 {
        let tokens = || Some(milliseconds(self.silent_from?, self.last_token?) / self.itl_ms()?);
        tokens().filter(|&count| count > MOST_TOKENS_IN_A_CHUNK.into()).unwrap_or(0.0)
    }

    pub fn ttft_ms(&self) -> Option<f64> {
        Some(milliseconds(self.began(), self.first_token?))
    }

    /// Unknown when all the tokens came at once: no gap between them was seen.
    pub fn itl_ms(&self) -> Option<f64> {
        let span = milliseconds(self.first_token?, self.last_token?);
        (self.later_tokens() > 0 && span > 0.0).then(|| span / f64::from(self.later_tokens()))
    }

    pub fn tpot_ms(&self) -> Option<f64> {
        let span = milliseconds(self.began(), self.last_token?);
        (self.tokens() > 0).then(|| span / f64::from(self.tokens()))
    }

    pub fn latency_s(&self) -> f64 {
        self.ended.saturating_sub(self.began()).as_secs_f64()
    }
}

fn milliseconds(from: Duration, to: Duration) -> f64 {
    to.saturating_sub(from).as_nanos() as f64 / 1e6
}

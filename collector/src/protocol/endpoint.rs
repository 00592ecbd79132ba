//! What a kind of request consists of.

use serde_json::{Map, Value};
use servescope_results::measure::{Failure, RequestRecord};
use tokio::time::Instant;

use super::stream::{StreamFormat, StreamReader};
use super::whole::WholeReply;
use super::{Message, Pace, RequestShape, StepClock};
use crate::net::Receiver;

/// One kind of request.
#[derive(Clone, Copy, Debug)]
pub struct Endpoint {
    /// The value of `--endpoint`.
    pub name: &'static str,
    /// The value of the `request_type` column, in GuideLLM's words.
    pub request_type: &'static str,
    /// Where requests go, after the API's prefix.
    pub route: &'static str,
    /// Whether a message's tool calls and images are sent too, and not only its text.
    pub sends_whole_messages: bool,
    /// Whether the server counts a query of ours with every input.
    pub adds_query: bool,
    /// What the API wants beside a bearer token: the header for the key, and a fixed header.
    pub headers: Option<(&'static str, &'static str)>,
    /// The fields that `--extra-body` must not set, besides those that no endpoint allows.
    pub own_fields: &'static [&'static str],
    /// Makes a request's body from its prompt and the output length in tokens. For an endpoint that
    /// generates nothing, each message is one input.
    pub(super) body: fn(&RequestShape, &[Message], u32) -> Map<String, Value>,
    /// Puts one of a request's own settings, given as chat has it, into this endpoint's form. It
    /// returns `None` if there is no such form.
    pub setting: fn(&'static str, &Value) -> Option<(&'static str, Value)>,
    /// It is `None` for an endpoint that generates nothing.
    pub(super) stream: Option<StreamFormat>,
    /// Reads a reply that came in one piece.
    pub(super) read_whole: fn(&[u8]) -> serde_json::Result<WholeReply>,
}

impl Endpoint {
    pub const DEFAULT: Self = Self::ALL[0];

    /// Whether its replies are text, rather than vectors or scores.
    pub fn generates(&self) -> bool {
        self.stream.is_some()
    }

    /// Whether its replies are OpenAI's completions, which is what graded answers are read from.
    pub fn has_completions(&self) -> bool {
        self.stream.is_some_and(|format| format.is_completions)
    }

    /// The endpoint that this value of `--endpoint` stands for.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|endpoint| endpoint.name == name)
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// Takes the reply to one request as it arrives, and makes the request's record.
pub trait ReplyReader: Receiver + Send {
    /// The clock of the step that the request belongs to.
    fn clock(&self) -> &StepClock;

    /// Whether the record needs the time of every chunk, so that none may be read in a batch.
    fn times_every_chunk(&self) -> bool;

    /// How fast the reply is streaming. While this is `None`, it is not read in batches.
    fn pace(&self) -> Option<Pace>;

    /// Returns the record, and the answer's text if that was wanted. `exchange` is how the HTTP
    /// exchange ended, or `None` if the step's end cut it off.
    fn finish(
        self: Box<Self>,
        exchange: Option<Result<(), Failure>>,
        now: Instant,
    ) -> (RequestRecord, String);
}

impl ReplyReader for StreamReader<'_> {
    fn clock(&self) -> &StepClock {
        StreamReader::clock(self)
    }

    fn times_every_chunk(&self) -> bool {
        StreamReader::times_every_chunk(self)
    }

    fn pace(&self) -> Option<Pace> {
        StreamReader::pace(self)
    }

    fn finish(
        self: Box<Self>,
        exchange: Option<Result<(), Failure>>,
        now: Instant,
    ) -> (RequestRecord, String) {
        StreamReader::finish(*self, exchange, now)
    }
}

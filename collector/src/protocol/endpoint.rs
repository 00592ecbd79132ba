//! What a kind of request consists of.

use serde_json::{Map, Value};
use servescope_results::measure::{Failure, RequestRecord};
use tokio::time::Instant;

use super::{Message, Pace, RequestShape, StepClock, Wanted};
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
    /// Makes a request's body from its prompt and the output length in tokens.
    pub(super) body: fn(&RequestShape, &[Message], u32) -> Map<String, Value>,
    /// Makes the reader for the reply to a request that is sent at the given instant.
    pub reader: for<'a> fn(&'a StepClock, Instant, Wanted) -> Box<dyn ReplyReader + 'a>,
    /// What a trial request asks for: the least that makes the server count a prompt's tokens.
    pub trial: fn(&RequestShape) -> Wanted,
}

impl Endpoint {
    pub const DEFAULT: Self = Self::ALL[0];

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

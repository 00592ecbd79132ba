//! What chat and text completions have in common: the fields of the body, and the streamed reply.

use serde_json::{Map, Value, json};
use servescope_results::measure::{Failure, RequestRecord};
use tokio::time::Instant;

use super::stream::StreamReader;
use super::{Pace, ReplyReader, RequestShape, StepClock, Wanted};

/// The body of a streamed request that has its prompt in the field `prompt_field`.
pub fn body(
    shape: &RequestShape,
    prompt_field: &str,
    prompt: Value,
    output_tokens: u32,
) -> Map<String, Value> {
    let mut body = Map::new();
    let mut set = |field: &str, value: Value| body.insert(field.to_owned(), value);
    set("model", shape.model.as_str().into());
    set("stream", true.into());
    set(prompt_field, prompt);
    set(shape.dialect.length_field, output_tokens.into());
    if shape.dialect.ignore_eos {
        set("ignore_eos", true.into());
    }
    if shape.dialect.stream_options {
        let mut options = json!({ "include_usage": true });
        if shape.dialect.running_usage {
            options["continuous_usage_stats"] = true.into();
        }
        set("stream_options", options);
    }
    body
}

/// Asks for as few tokens as the server allows.
pub fn shortest_answer(shape: &RequestShape) -> Wanted {
    Wanted { output_tokens: shape.dialect.least_output, gaps: true, answer: false }
}

/// Reads a stream of completion chunks.
pub fn reader(clock: &StepClock, sent: Instant, wanted: Wanted) -> Box<dyn ReplyReader + '_> {
    Box::new(StreamReader::new(clock, sent, wanted))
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

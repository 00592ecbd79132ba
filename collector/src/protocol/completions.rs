//! OpenAI's text completions: the prompt is plain text, and the server applies no chat template.

use super::settings::{FORMAT, SAMPLING};
use super::stream::StreamFormat;
use super::{Endpoint, Message, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "completions",
    request_type: "text_completions",
    route: "/completions",
    sends_whole_messages: false,
    adds_query: false,
    headers: None,
    own_fields: &[],
    body: |shape, messages, output_tokens| {
        let prompt: String = messages.iter().map(Message::text).collect();
        generation::body(shape, "prompt", prompt.into(), output_tokens)
    },
    setting: |name, value| {
        (SAMPLING.contains(&name) || name == FORMAT).then(|| (name, value.clone()))
    },
    stream: Some(StreamFormat::COMPLETIONS),
    read_whole: generation::read_whole,
};

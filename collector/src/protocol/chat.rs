//! OpenAI's chat completions: the prompt is a list of messages.

use serde_json::json;

use super::settings::QUERY;
use super::stream::StreamFormat;
use super::{Endpoint, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "chat",
    request_type: "chat_completions",
    route: "/chat/completions",
    sends_whole_messages: true,
    adds_query: false,
    headers: None,
    own_fields: &[],
    body: |shape, messages, output_tokens| {
        generation::body(shape, "messages", json!(messages), output_tokens)
    },
    setting: |name, value| (name != QUERY).then(|| (name, value.clone())),
    stream: Some(StreamFormat::COMPLETIONS),
    read_whole: generation::read_whole,
};

//! OpenAI's chat completions: the prompt is a list of messages.

use serde_json::json;

use super::{Endpoint, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "chat",
    request_type: "chat_completions",
    route: "/chat/completions",
    sends_whole_messages: true,
    body: |shape, messages, output_tokens| {
        generation::body(shape, "messages", json!(messages), output_tokens)
    },
    reader: generation::reader,
    trial: generation::shortest_answer,
};

//! OpenAI's text completions: the prompt is plain text, and the server applies no chat template.

use super::{Endpoint, Message, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "completions",
    request_type: "text_completions",
    route: "/completions",
    sends_whole_messages: false,
    body: |shape, messages, output_tokens| {
        let prompt: String = messages.iter().map(Message::text).collect();
        generation::body(shape, "prompt", prompt.into(), output_tokens)
    },
    reader: generation::reader,
    trial: generation::shortest_answer,
};

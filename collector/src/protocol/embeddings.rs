//! OpenAI's embeddings: a list of texts goes in, and a vector for each comes back.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::chunk::{Filled, Usage};
use super::whole::WholeReply;
use super::{Endpoint, Message};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "embeddings",
    request_type: "embeddings",
    route: "/embeddings",
    sends_whole_messages: false,
    adds_query: false,
    headers: None,
    own_fields: &["input"],
    body: |shape, inputs, _| {
        let mut body = shape.with_model();
        body.insert("input".to_owned(), inputs.iter().map(Message::text).collect());
        body
    },
    setting: |_, _| None,
    stream: None,
    read_whole,
};

#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    data: Vec<IgnoredAny>,
    usage: Option<Usage>,
    #[serde(default)]
    error: Filled,
}

fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    let Reply { data, usage, error } = serde_json::from_slice(body)?;
    Ok(WholeReply {
        has_failed: error.is_filled(),
        usage,
        results: data.len(),
        text: String::new(),
    })
}

//! OpenAI's Responses API: the prompt is a list of items, and the reply is a stream of typed events.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Value, json};

use super::chunk::{Chunk, Filled, Piece, Usage};
use super::settings::{EFFORT, FORMAT, QUERY, TOOL_CHOICE, TOOLS, items};
use super::stream::StreamFormat;
use super::whole::WholeReply;
use super::{Endpoint, Message, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "responses",
    request_type: "responses",
    route: "/responses",
    sends_whole_messages: true,
    adds_query: false,
    headers: None,
    own_fields: &["input", "max_output_tokens", "background"],
    body: |shape, messages, output_tokens| {
        let mut body = generation::common_fields(shape);
        body.insert("input".to_owned(), messages.iter().flat_map(input_items).collect());
        body.insert("max_output_tokens".to_owned(), output_tokens.into());
        // The API keeps every response unless it is told not to.
        body.insert("store".to_owned(), false.into());
        body
    },
    setting,
    stream: Some(StreamFormat { read: read_event, answer_text, is_completions: false }),
    read_whole,
};

const TEXT_DELTA: &str = "response.output_text.delta";

/// A tool's call and its result are items of their own.
fn input_items(message: &Message) -> Vec<Value> {
    let (role, fields) = (message.role(), &message.0);
    if role == Message::TOOL {
        let id = &fields["tool_call_id"];
        return vec![
            json!({ "type": "function_call_output", "call_id": id, "output": message.text() }),
        ];
    }
    let part = |part: &Value| match (part["text"].as_str(), Message::image_url(part)) {
        (Some(text), _) => json!({ "type": "input_text", "text": text }),
        (_, Some(url)) => json!({ "type": "input_image", "image_url": url, "detail": "auto" }),
        _ => part.clone(),
    };
    let content: Value = match fields["content"].as_array() {
        Some(parts) if role != Message::ASSISTANT => parts.iter().map(part).collect(),
        _ => message.text().into(),
    };
    let calls = items(&fields["tool_calls"]).map(|call| {
        let Value::Object(mut item) = unnested(call, "function") else { return call.clone() };
        item.remove("id");
        item.extend([
            ("type".into(), "function_call".into()),
            ("call_id".into(), call["id"].clone()),
        ]);
        item.into()
    });
    let said = (content != "").then(|| json!({ "role": role, "content": content }));
    said.into_iter().chain(calls).collect()
}

/// Chat puts a tool's or a format's details under a key. This API has them beside its `type`.
fn unnested(value: &Value, key: &str) -> Value {
    let Value::Object(mut fields) = value.clone() else { return value.clone() };
    if let Some(Value::Object(details)) = fields.remove(key) {
        fields.extend(details);
    }
    fields.into()
}

fn setting(name: &'static str, value: &Value) -> Option<(&'static str, Value)> {
    Some(match name {
        QUERY => return None,
        TOOLS => (name, items(value).map(|tool| unnested(tool, "function")).collect()),
        TOOL_CHOICE => (name, unnested(value, "function")),
        FORMAT => ("text", json!({ "format": unnested(value, "json_schema") })),
        EFFORT => ("reasoning", json!({ "effort": value })),
        _ => (name, value.clone()),
    })
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type", default, borrow)]
    kind: Cow<'a, str>,
    #[serde(default)]
    delta: Filled,
    #[serde(default)]
    error: Filled,
    response: Option<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    status: Option<String>,
    usage: Value,
    error: Filled,
}

impl Response {
    fn has_failed(&self) -> bool {
        self.error.is_filled() || matches!(self.status.as_deref(), Some("failed" | "cancelled"))
    }

    fn usage(&self) -> Usage {
        let count = |place| u32::try_from(self.usage.pointer(place)?.as_u64()?).ok();
        let cached = count("/input_tokens_details/cached_tokens");
        Usage::new(count("/input_tokens"), cached, count("/output_tokens"))
            .with_reasoning(count("/output_tokens_details/reasoning_tokens"))
    }
}

fn read_event(text: &str) -> serde_json::Result<Chunk> {
    let Event { kind, delta, error, response } = serde_json::from_str(text)?;
    let piece = match &*kind {
        _ if error.is_filled() || response.as_ref().is_some_and(Response::has_failed) => {
            Piece::Error
        }
        "error" | "response.failed" => Piece::Error,
        // A response that reaches its length is incomplete, and that is what was asked for.
        "response.completed" | "response.incomplete" => Piece::End,
        kind if kind.ends_with(".delta") && kind.contains("reasoning") => Piece::Reasoning(delta),
        kind if kind.ends_with(".delta") => Piece::Answer(delta),
        _ => Piece::Other,
    };
    let usage = response.filter(|_| matches!(piece, Piece::End)).map(|response| response.usage());
    Ok(Chunk::of(piece, usage))
}

fn answer_text(event: &[u8]) -> String {
    let event: Value = serde_json::from_slice(event).unwrap_or_default();
    event["delta"].as_str().filter(|_| event["type"] == TEXT_DELTA).unwrap_or_default().to_owned()
}

fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    let reply: Value = serde_json::from_slice(body)?;
    let response = Response::deserialize(&reply)?;
    let parts = items(&reply["output"]).flat_map(|item| items(&item["content"]));
    let texts = parts.filter(|part| part["type"] == "output_text");
    Ok(WholeReply {
        has_failed: response.has_failed(),
        usage: Some(response.usage()),
        results: 0,
        text: texts.filter_map(|part| part["text"].as_str()).collect(),
    })
}

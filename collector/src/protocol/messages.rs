//! Anthropic's Messages API: a message is a list of blocks, and the reply is a stream of typed events.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::chunk::{Chunk, Filled, Piece, Usage};
use super::settings::{FORMAT, STOP, TOOL_CHOICE, TOOLS, items};
use super::stream::StreamFormat;
use super::whole::WholeReply;
use super::{Endpoint, Message, RequestShape, generation};

pub const ENDPOINT: Endpoint = Endpoint {
    name: "messages",
    request_type: "messages",
    route: "/messages",
    sends_whole_messages: true,
    adds_query: false,
    headers: Some(("x-api-key", "anthropic-version: 2023-06-01")),
    own_fields: &[],
    body,
    setting,
    stream: Some(StreamFormat { read: read_event, answer_text, is_completions: false }),
    read_whole,
};

fn body(shape: &RequestShape, messages: &[Message], output_tokens: u32) -> Map<String, Value> {
    let (system, turns): (Vec<_>, Vec<_>) =
        messages.iter().partition(|message| ["system", "developer"].contains(&message.role()));
    let mut body = generation::common_fields(shape);
    if !system.is_empty() {
        let texts = Vec::from_iter(system.iter().map(|message| message.text()));
        body.insert("system".to_owned(), texts.join("\n\n").into());
    }
    body.insert("messages".to_owned(), turns.into_iter().map(turn).collect());
    body.insert("max_tokens".to_owned(), output_tokens.into());
    body
}

fn turn(message: &Message) -> Value {
    let (role, fields) = (message.role(), &message.0);
    if role == Message::TOOL {
        let result = json!({ "type": "tool_result", "tool_use_id": fields["tool_call_id"], "content": message.text() });
        return json!({ "role": Message::USER, "content": [result] });
    }
    let calls = Vec::from_iter(items(&fields["tool_calls"]).map(tool_use));
    let mut blocks = match &fields["content"] {
        text @ Value::String(_) if calls.is_empty() => {
            return json!({ "role": role, "content": text });
        }
        Value::String(text) if !text.is_empty() => vec![json!({ "type": "text", "text": text })],
        parts => items(parts).map(block).collect(),
    };
    blocks.extend(calls);
    json!({ "role": role, "content": blocks })
}

fn tool_use(call: &Value) -> Value {
    let arguments = &call["function"]["arguments"];
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
    let input = parsed.or(arguments.as_object().cloned()).unwrap_or_default();
    json!({ "type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": input })
}

fn block(part: &Value) -> Value {
    let Some(url) = Message::image_url(part) else { return part.clone() };
    let source = match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, data)) => {
            json!({ "type": "base64", "media_type": media_type, "data": data })
        }
        None => json!({ "type": "url", "url": url }),
    };
    json!({ "type": "image", "source": source })
}

fn setting(name: &'static str, value: &Value) -> Option<(&'static str, Value)> {
    Some(match name {
        "temperature" | "top_p" | "top_k" | "chat_template_kwargs" => (name, value.clone()),
        STOP if value.is_string() => ("stop_sequences", json!([value])),
        STOP => ("stop_sequences", value.clone()),
        TOOLS => (name, items(value).map(tool).collect()),
        TOOL_CHOICE => match (value.as_str(), value["function"]["name"].as_str()) {
            (Some("required"), _) => (name, json!({ "type": "any" })),
            (Some(mode), _) => (name, json!({ "type": mode })),
            (_, Some(tool)) => (name, json!({ "type": "tool", "name": tool })),
            _ => (name, value.clone()),
        },
        FORMAT => {
            let schema = value["json_schema"].get("schema")?;
            ("output_config", json!({ "format": { "type": "json_schema", "schema": schema } }))
        }
        _ => return None,
    })
}

/// A tool that is already in this API's form stays as it is.
fn tool(tool: &Value) -> Value {
    let Some(function) = tool.get("function") else { return tool.clone() };
    let schema = function.get("parameters").cloned().unwrap_or(json!({ "type": "object" }));
    let description = function["description"].as_str().unwrap_or_default();
    json!({ "name": function["name"], "description": description, "input_schema": schema })
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(rename = "type", borrow)]
    kind: Cow<'a, str>,
    delta: Delta,
    usage: Option<Counts>,
    /// Other events have no message, or the text of an error.
    message: Value,
    error: Filled,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta {
    text: Filled,
    partial_json: Filled,
    thinking: Option<Filled>,
    signature: Filled,
    stop_reason: Filled,
}

#[derive(Clone, Copy, Deserialize)]
struct Counts {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

impl Counts {
    /// `input_tokens` leaves out what was read from the cache, and what was written to it.
    fn usage(self) -> Usage {
        let cached = [self.cache_read_input_tokens, self.cache_creation_input_tokens];
        let whole = |fresh| cached.into_iter().flatten().fold(fresh, u32::saturating_add);
        Usage::new(self.input_tokens.map(whole), self.cache_read_input_tokens, self.output_tokens)
    }
}

fn read_event(text: &str) -> serde_json::Result<Chunk> {
    let Event { kind, delta, mut usage, message, error } = serde_json::from_str(text)?;
    let piece = match &*kind {
        _ if error.is_filled() => Piece::Error,
        "error" => Piece::Error,
        "message_start" => {
            // Its count of the output is a placeholder, and no token has come yet.
            let counts = Counts::deserialize(&message["usage"]).ok();
            usage = counts.map(|counts| Counts { output_tokens: None, ..counts });
            Piece::Other
        }
        "content_block_delta" if delta.signature.is_filled() => Piece::Other,
        "content_block_delta" => match delta.thinking {
            Some(thinking) => Piece::Reasoning(thinking),
            None if delta.partial_json.is_filled() => Piece::Answer(delta.partial_json),
            None => Piece::Answer(delta.text),
        },
        "message_delta" if delta.stop_reason.is_filled() => Piece::End,
        "message_stop" => Piece::End,
        _ => Piece::Other,
    };
    Ok(Chunk::of(piece, usage.map(Counts::usage)))
}

fn answer_text(event: &[u8]) -> String {
    let event: Value = serde_json::from_slice(event).unwrap_or_default();
    event["delta"]["text"].as_str().unwrap_or_default().to_owned()
}

fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    let reply: Value = serde_json::from_slice(body)?;
    Ok(WholeReply {
        has_failed: !reply["error"].is_null(),
        usage: Counts::deserialize(&reply["usage"]).ok().map(Counts::usage),
        results: 0,
        text: items(&reply["content"]).filter_map(|block| block["text"].as_str()).collect(),
    })
}

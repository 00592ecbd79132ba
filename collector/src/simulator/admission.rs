//! What the simulator checks of any request, and how it counts a prompt: a word is a token.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Simulator;

/// What a chat template adds for each message.
const TEMPLATE_TOKENS: u32 = 4;
/// What an image counts for, whatever its size.
const IMAGE_TOKENS: u32 = 256;
const DEFAULT_OUTPUT_TOKENS: u32 = 16;

/// Why a request is not served.
pub struct Refusal(StatusCode, String);

impl Refusal {
    pub fn bad_request(message: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, message.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        (status, Json(json!({ "error": { "message": message, "code": status.as_u16() } })))
            .into_response()
    }
}

/// Text, token ids, or the parts of a message.
pub fn count_tokens(prompt: &Value) -> u32 {
    match prompt {
        Value::String(text) => text.split_whitespace().count() as u32,
        Value::Number(_) => 1,
        Value::Array(parts) => parts.iter().map(count_tokens).sum(),
        part if part["type"].as_str().is_some_and(|kind| kind.contains("image")) => IMAGE_TOKENS,
        Value::Object(part) => ["text", "content", "output"]
            .iter()
            .filter_map(|key| part.get(*key))
            .map(count_tokens)
            .sum(),
        Value::Null | Value::Bool(_) => 0,
    }
}

/// The tokens of a list of messages, or of one bare text, with the request's system prompt and tools.
pub fn count_chat(request: &Value, messages: &Value) -> u32 {
    let count = messages.as_array().map_or(1, Vec::len) as u32;
    let tools = request.get("tools").map_or(0, |tools| tools.to_string().len() as u32 / 4);
    count_tokens(messages) + TEMPLATE_TOKENS * count + count_tokens(&request["system"]) + tools
}

/// The output length under the first of these names that the request has.
pub fn output_tokens(request: &Value, names: &[&str]) -> Result<u32, Refusal> {
    match names.iter().map(|name| &request[name]).find(|value| !value.is_null()) {
        None => Ok(DEFAULT_OUTPUT_TOKENS),
        Some(value) => (value.as_u64().and_then(|tokens| tokens.try_into().ok()))
            .ok_or_else(|| Refusal::bad_request(format!("{} must be a whole number", names[0]))),
    }
}

impl Simulator {
    /// Reads a request's body, which must name no other model than one that is served.
    pub fn read(&self, body: &[u8]) -> Result<Value, Refusal> {
        let request: Value = serde_json::from_slice(body).map_err(Refusal::bad_request)?;
        let is_served = |model: &str| {
            model == self.settings.model || self.settings.adapters.iter().any(|name| name == model)
        };
        match request["model"].as_str().filter(|model| !is_served(model)) {
            Some(model) => {
                Err(Refusal(StatusCode::NOT_FOUND, format!("there is no model {model}")))
            }
            None => Ok(request),
        }
    }

    pub fn check_size(&self, prompt_tokens: u32, output_tokens: u32) -> Result<(), Refusal> {
        let (context, cache) = (self.settings.max_seq_len, self.settings.capacity.kv_cache_tokens);
        let tokens = u64::from(prompt_tokens) + u64::from(output_tokens);
        Err(Refusal::bad_request(match cache {
            _ if prompt_tokens == 0 => "the prompt and max_tokens must not be empty".to_owned(),
            _ if tokens > context.into() => {
                format!("prompt plus output exceeds the context of {context} tokens")
            }
            Some(size) if tokens > size => {
                format!("prompt plus output exceeds the KV cache of {size} tokens")
            }
            _ => return Ok(()),
        }))
    }

    /// Like [`Self::check_size`], for a request that must generate something.
    pub fn check_generation(&self, prompt_tokens: u32, output_tokens: u32) -> Result<(), Refusal> {
        self.check_size(if output_tokens == 0 { 0 } else { prompt_tokens }, output_tokens)
    }
}

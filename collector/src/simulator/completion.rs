//! The simulator's completion endpoints. A word of the prompt counts as a token.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::{IDENTITY, Simulator};

const TOKEN: &str = " token";
const DEFAULT_OUTPUT_TOKENS: u32 = 16;
/// What a chat template adds for each message.
const TEMPLATE_TOKENS: usize = 4;

/// The routes at which the simulator generates text.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Chat,
    Completions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    model: Option<String>,
    prompt: Value,
    messages: Vec<Value>,
    max_tokens: Option<u32>,
    max_completion_tokens: Option<u32>,
    stream: bool,
    stream_options: Value,
}

pub async fn respond(
    State(simulator): State<Arc<Simulator>>,
    route: Route,
    body: Bytes,
) -> Response {
    let settings = &simulator.settings;
    let request: Request = match serde_json::from_slice(&body) {
        Ok(request) => request,
        Err(error) => return refuse(StatusCode::BAD_REQUEST, error.to_string()),
    };
    if let Some(model) = request.model.filter(|model| *model != settings.model) {
        return refuse(StatusCode::NOT_FOUND, format!("there is no model {model}"));
    }
    let prompt_tokens = match route {
        Route::Chat => {
            request.messages.iter().map(|m| count_tokens(&m["content"]) + TEMPLATE_TOKENS).sum()
        }
        Route::Completions => count_tokens(&request.prompt),
    } as u32;
    let output_tokens =
        request.max_completion_tokens.or(request.max_tokens).unwrap_or(DEFAULT_OUTPUT_TOKENS);
    if prompt_tokens == 0 || output_tokens == 0 {
        return refuse(
            StatusCode::BAD_REQUEST,
            "the prompt and max_tokens must not be empty".into(),
        );
    }
    if prompt_tokens.saturating_add(output_tokens) > settings.max_seq_len {
        let message =
            format!("prompt plus output exceeds the context of {} tokens", settings.max_seq_len);
        return refuse(StatusCode::BAD_REQUEST, message);
    }
    if let Some(size) = settings.capacity.kv_cache_tokens
        && u64::from(prompt_tokens + output_tokens) > size
    {
        let message = format!("prompt plus output exceeds the KV cache of {size} tokens");
        return refuse(StatusCode::BAD_REQUEST, message);
    }

    let tokens = simulator.engine.generate(prompt_tokens, output_tokens);
    let reply = Reply { route, model: &settings.model, prompt_tokens, output_tokens };
    if request.stream {
        reply.streamed(tokens, request.stream_options["include_usage"] == true)
    } else {
        reply.whole(tokens).await
    }
}

/// Text, token ids, or the parts of a message.
fn count_tokens(prompt: &Value) -> usize {
    match prompt {
        Value::String(text) => text.split_whitespace().count(),
        Value::Number(_) => 1,
        Value::Array(parts) => parts.iter().map(count_tokens).sum(),
        Value::Object(part) => part.get("text").map_or(0, count_tokens),
        Value::Null | Value::Bool(_) => 0,
    }
}

fn refuse(status: StatusCode, message: String) -> Response {
    (status, Json(json!({ "error": { "message": message, "code": status.as_u16() } })))
        .into_response()
}

struct Reply<'a> {
    route: Route,
    model: &'a str,
    prompt_tokens: u32,
    output_tokens: u32,
}

impl Reply<'_> {
    fn streamed(&self, mut tokens: UnboundedReceiver<()>, include_usage: bool) -> Response {
        let chunk = |choices| self.envelope("chat.completion.chunk", choices);
        let text = |text, finish_reason| chunk(self.choices("delta", text, finish_reason));
        let token = Bytes::from(format!("data: {}\n\n", text(TOKEN, None)));
        let mut ending = format!("data: {}\n\n", text("", Some("length")));
        if include_usage {
            ending += &format!("data: {}\n\n", self.with_usage(chunk(json!([]))));
        }
        ending += "data: [DONE]\n\n";

        let events = stream::poll_fn(move |cx| tokens.poll_recv(cx))
            .map(move |()| token.clone())
            .chain(stream::iter([ending.into()]))
            .map(Ok::<Bytes, Infallible>);
        ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
    }

    async fn whole(&self, mut tokens: UnboundedReceiver<()>) -> Response {
        let mut text = String::new();
        while tokens.recv().await.is_some() {
            text += TOKEN;
        }
        let choices = self.choices("message", &text, Some("length"));
        Json(self.with_usage(self.envelope("chat.completion", choices))).into_response()
    }

    fn choices(&self, chat_key: &str, text: &str, finish_reason: Option<&str>) -> Value {
        let mut choice = json!({ "index": 0, "finish_reason": finish_reason });
        match self.route {
            Route::Chat => choice[chat_key] = json!({ "role": "assistant", "content": text }),
            Route::Completions => choice["text"] = text.into(),
        }
        json!([choice])
    }

    fn envelope(&self, chat_object: &str, choices: Value) -> Value {
        let object = if self.route == Route::Chat { chat_object } else { "text_completion" };
        json!({
            "id": "simulated",
            "object": object,
            "created": 0,
            "model": self.model,
            "system_fingerprint": IDENTITY,
            "choices": choices,
        })
    }

    fn with_usage(&self, mut envelope: Value) -> Value {
        envelope["usage"] = json!({
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.output_tokens,
            "total_tokens": self.prompt_tokens + self.output_tokens,
        });
        envelope
    }
}

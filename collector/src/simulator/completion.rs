//! The simulator's completion endpoints.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use super::admission::{Refusal, count_chat, count_tokens, output_tokens};
use super::answers::{self, Known};
use super::events::{self, TOKEN};
use super::{IDENTITY, Simulator};

const BYTES_PER_TOKEN: usize = 3;

/// The routes at which the simulator generates text.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Chat,
    Completions,
}

pub async fn respond(
    State(simulator): State<Arc<Simulator>>,
    route: Route,
    body: Bytes,
) -> Result<Response, Refusal> {
    let (settings, request) = (&simulator.settings, simulator.read(&body)?);
    let (prompt_tokens, question) = match (route, request["messages"].as_array()) {
        (Route::Completions, _) => (count_tokens(&request["prompt"]), &request["prompt"]),
        (Route::Chat, messages) => match messages.and_then(|messages| messages.last()) {
            Some(last) => (count_chat(&request, &request["messages"]), &last["content"]),
            None => (0, &Value::Null),
        },
    };
    let output_tokens = output_tokens(&request, &["max_completion_tokens", "max_tokens"])?;
    simulator.check_generation(prompt_tokens, output_tokens)?;

    let known = question.as_str().and_then(|text| answers::to(text, settings.wrong_answers));
    let length = known.as_ref().map(|known| known.text.len().div_ceil(BYTES_PER_TOKEN) as u32);
    let output_tokens = output_tokens.min(length.unwrap_or(u32::MAX));
    let tokens = simulator.engine.generate(prompt_tokens, output_tokens);
    let reply = Reply { route, model: &settings.model, prompt_tokens, output_tokens };
    let is_streamed = request["stream"] == true;
    Ok(match known {
        Some(known) => reply.known(tokens, known, is_streamed).await,
        None if is_streamed => {
            reply.streamed(tokens, request["stream_options"]["include_usage"] == true)
        }
        None => reply.whole(tokens).await,
    })
}

struct Reply<'a> {
    route: Route,
    model: &'a str,
    prompt_tokens: u32,
    output_tokens: u32,
}

impl Reply<'_> {
    fn streamed(&self, tokens: UnboundedReceiver<()>, include_usage: bool) -> Response {
        let chunk = |choices| self.envelope("chat.completion.chunk", choices);
        let text = |text, finish_reason| chunk(self.choices("delta", text, finish_reason));
        let token = format!("data: {}\n\n", text(TOKEN, None));
        let mut ending = format!("data: {}\n\n", text("", Some("length")));
        if include_usage {
            ending += &format!("data: {}\n\n", self.with_usage(chunk(json!([]))));
        }
        ending += "data: [DONE]\n\n";

        events::stream(String::new(), token, tokens, ending)
    }

    async fn whole(&self, tokens: UnboundedReceiver<()>) -> Response {
        let text = events::whole_text(tokens).await;
        let choices = self.choices("message", &text, Some("length"));
        Json(self.with_usage(self.envelope("chat.completion", choices))).into_response()
    }

    /// A known answer comes in one piece, once its tokens have had their time.
    async fn known(
        &self,
        mut tokens: UnboundedReceiver<()>,
        known: Known,
        is_streamed: bool,
    ) -> Response {
        while tokens.recv().await.is_some() {}
        let key = if is_streamed { "delta" } else { "message" };
        let mut choices = self.choices(key, &known.text, Some("stop"));
        if let Some(name) = known.tool {
            let call = json!({ "index": 0, "type": "function", "function": { "name": name, "arguments": known.text } });
            choices[0][key] = json!({ "role": "assistant", "tool_calls": [call] });
        }
        if !is_streamed {
            return Json(self.with_usage(self.envelope("chat.completion", choices)))
                .into_response();
        }
        let chunk = self.with_usage(self.envelope("chat.completion.chunk", choices));
        (
            [(header::CONTENT_TYPE, "text/event-stream")],
            format!("data: {chunk}\n\ndata: [DONE]\n\n"),
        )
            .into_response()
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

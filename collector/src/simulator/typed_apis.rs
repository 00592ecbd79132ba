//! The simulator's `/v1/responses` and `/v1/messages`, whose streams are of typed events.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Simulator;
use super::admission::{Refusal, count_chat, output_tokens};
use super::events::{self, TOKEN, typed};

pub async fn responses(
    State(simulator): State<Arc<Simulator>>,
    body: Bytes,
) -> Result<Response, Refusal> {
    let request = simulator.read(&body)?;
    let (input, output) =
        (count_chat(&request, &request["input"]), output_tokens(&request, &["max_output_tokens"])?);
    simulator.check_generation(input, output)?;
    let tokens = simulator.engine.generate(input, output);
    let content = json!([{ "type": "output_text", "text": TOKEN.repeat(output as usize) }]);
    let response = json!({
        "id": "simulated",
        "object": "response",
        "model": simulator.settings.model,
        "status": "incomplete",
        "incomplete_details": { "reason": "max_output_tokens" },
        "output": [{ "type": "message", "role": "assistant", "content": content }],
        "usage": { "input_tokens": input, "output_tokens": output, "total_tokens": input + output },
    });
    if request["stream"] != true {
        events::whole_text(tokens).await;
        return Ok(Json(response).into_response());
    }
    let begun =
        json!({ "id": "simulated", "object": "response", "status": "in_progress", "output": [] });
    Ok(events::stream(
        typed(&json!({ "type": "response.created", "response": begun })),
        typed(
            &json!({ "type": "response.output_text.delta", "output_index": 0, "content_index": 0, "delta": TOKEN }),
        ),
        tokens,
        typed(&json!({ "type": "response.incomplete", "response": response })),
    ))
}

pub async fn messages(
    State(simulator): State<Arc<Simulator>>,
    body: Bytes,
) -> Result<Response, Refusal> {
    let request = simulator.read(&body)?;
    let (input, output) =
        (count_chat(&request, &request["messages"]), output_tokens(&request, &["max_tokens"])?);
    simulator.check_generation(input, output)?;
    let tokens = simulator.engine.generate(input, output);
    let mut message = json!({
        "id": "simulated",
        "type": "message",
        "role": "assistant",
        "model": simulator.settings.model,
        "content": [],
        "usage": { "input_tokens": input, "output_tokens": 0 },
    });
    if request["stream"] != true {
        message["content"] = json!([{ "type": "text", "text": events::whole_text(tokens).await }]);
        message["stop_reason"] = "max_tokens".into();
        message["usage"]["output_tokens"] = output.into();
        return Ok(Json(message).into_response());
    }
    let opening = [
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "" } }),
    ];
    let token = json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": TOKEN } });
    let ending = [
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "max_tokens" }, "usage": { "output_tokens": output } }),
        json!({ "type": "message_stop" }),
    ];
    Ok(events::stream(
        opening.iter().map(typed).collect(),
        typed(&token),
        tokens,
        ending.iter().map(typed).collect(),
    ))
}

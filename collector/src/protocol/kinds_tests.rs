//! The APIs other than completions: what is sent to them, and their servers' recorded replies.

use std::time::Duration;

use serde_json::{Value, json};
use servescope_results::measure::{Cause, RequestRecord};

use super::*;
use crate::net::Head;

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/e2e/recordings/other-apis");

fn shape(endpoint: &str, is_streamed: bool) -> RequestShape {
    let (endpoint, extra) = (Endpoint::named(endpoint).unwrap(), ExtraBody::default());
    RequestShape { endpoint, model: "m".to_owned(), dialect: Dialect::FULL, extra, is_streamed }
}

fn recording(name: &str) -> String {
    std::fs::read_to_string(format!("{RECORDINGS}/{name}")).unwrap()
}

/// Each event of the reply arrives 10 ms after the one before it.
fn play(shape: &RequestShape, inputs: u32, reply: &str) -> (RequestRecord, String) {
    let clock = StepClock::new(Duration::ZERO..OPEN_END, Duration::from_secs(9));
    let mut reader =
        shape.reader(&clock, Wanted { output_tokens: 16, gaps: true, answer: true, inputs });
    reader.head(Head { status: 200, ..Head::default() });
    let mut now = clock.start + Duration::from_secs(1);
    let exchange = reply.split_inclusive("\n\n").try_for_each(|event| {
        now += Duration::from_millis(10);
        reader.body(event.as_bytes(), now).map(drop)
    });
    reader.finish(Some(exchange), now)
}

#[test]
fn each_servers_typed_events_give_its_own_counts_and_time_only_the_tokens() {
    for (server, endpoint, first_token_event, prompt, cached, output, opening) in [
        ("vllm", "responses", 5, 31, Some(0), 10, "Hello. How"),
        ("sglang", "responses", 5, 31, Some(24), 10, "Hello! How"),
        ("ollama", "responses", 5, 10, Some(0), 16, "Dear Alex"),
        ("dynamo", "responses", 5, 31, Some(0), 16, " imm Pl"),
        ("vllm", "messages", 3, 34, None, 4, "Ah, delight"),
        // SGLang leaves the cached tokens out of the input, as Anthropic does.
        ("sglang", "messages", 3, 34, Some(33), 4, "Hughes"),
        // These two begin with a guess, and end with the count.
        ("ollama", "messages", 3, 13, None, 4, "1. Red"),
        ("dynamo", "messages", 3, 34, None, 4, " sciosed"),
    ] {
        let name = format!("{server}-{endpoint}.sse");
        let (record, answer) = play(&shape(endpoint, true), 0, &recording(&name));
        assert!(record.succeeded() && answer.starts_with(opening), "{name}: {record:?} {answer}");
        let counts = (record.prompt_tokens, record.cached_tokens, record.output_tokens);
        assert_eq!(counts, (Some(prompt), cached, Some(output)), "{name}");
        let first_token = Duration::from_millis(1000 + 10 * first_token_event);
        assert_eq!(record.first_token, Some(first_token), "{name}");
    }
}

#[test]
fn a_typed_stream_that_fails_or_stops_short_is_no_success() {
    let text = r#"{"type":"content_block_delta","delta":{"text":"a"}}"#;
    let delta = r#"{"type":"response.output_text.delta","delta":"a"}"#;
    for (endpoint, events, cause) in [
        ("messages", [text, r#"{"type":"error","error":{"message":"busy"}}"#], Cause::StreamError),
        ("messages", [text, r#"{"type":"ping"}"#], Cause::Cut),
        (
            "responses",
            [delta, r#"{"type":"response.failed","response":{"error":{"message":"busy"}}}"#],
            Cause::StreamError,
        ),
        (
            "responses",
            [delta, r#"{"type":"response.completed","response":{"status":"cancelled"}}"#],
            Cause::StreamError,
        ),
        ("responses", [delta, delta], Cause::Cut),
    ] {
        let reply = String::from_iter(events.map(|event| format!("data: {event}\n\n")));
        let (record, _) = play(&shape(endpoint, true), 0, &reply);
        assert_eq!(record.failure().map(|failure| failure.cause), Some(cause), "{reply}");
    }
}

#[test]
fn a_whole_reply_has_its_counts_and_no_first_token() {
    let bare_list = r#"[{"score":1,"meta_info":{"prompt_tokens":9}},{"score":0,"meta_info":{"prompt_tokens":5}}]"#;
    for (endpoint, inputs, reply, prompt, output) in [
        ("embeddings", 2, recording("vllm-embeddings.json"), 8, None),
        ("rerank", 2, recording("vllm-rerank.json"), 23, None),
        ("rerank", 2, bare_list.to_owned(), 14, None),
        ("chat", 0, recording("vllm-image-chat.json"), 80, Some(6)),
    ] {
        let (record, _) = play(&shape(endpoint, false), inputs, &reply);
        assert!(record.succeeded(), "{endpoint}: {record:?}");
        assert_eq!((record.prompt_tokens, record.output_tokens), (Some(prompt), output));
        assert_eq!((record.ttft_ms(), record.itl_ms()), (None, None));
    }
}

#[test]
fn a_whole_reply_that_lacks_a_result_or_a_count_fails() {
    for (endpoint, inputs, reply, complaint) in [
        ("embeddings", 3, recording("vllm-embeddings.json"), "2 usable results for 3 inputs"),
        ("rerank", 1, "<html>".to_owned(), "not a reply of this endpoint: <html>"),
        ("embeddings", 1, r#"{"error":{"message":"busy"}}"#.to_owned(), "busy"),
        ("chat", 0, r#"{"choices":[{"message":{"content":"Hi"}}]}"#.to_owned(), "no output token"),
    ] {
        let (record, _) = play(&shape(endpoint, false), inputs, &reply);
        assert!(record.failure().is_some_and(|it| it.message.contains(complaint)), "{record:?}");
    }
}

fn agents_request(endpoint: &str) -> Value {
    let call = json!({ "id": "c1", "type": "function", "function": { "name": "look", "arguments": "{\"at\":1}" } });
    let mut messages = [
        json!({ "role": "system", "content": "Be brief" }),
        json!({ "role": "user", "content": "See" }),
        json!({ "role": "assistant", "content": null, "tool_calls": [call] }),
        json!({ "role": "tool", "tool_call_id": "c1", "content": "red" }),
    ]
    .map(Message);
    messages[1].attach_image("data:image/png;base64,AA==");
    let tool = json!({ "type": "function", "function": { "name": "look", "description": "Looks", "parameters": {} } });
    let fields = vec![("tools", json!([tool])), ("tool_choice", json!("required"))];
    let settings = RequestSettings { fields, model: Some("adapter".to_owned()) };
    shape(endpoint, true).fields(&messages, &settings, 7).into()
}

#[test]
fn an_agents_chat_is_put_into_the_form_of_responses() {
    let image = json!({ "type": "input_image", "image_url": "data:image/png;base64,AA==", "detail": "auto" });
    let expected = json!({
        "model": "adapter", "stream": true, "store": false, "max_output_tokens": 7, "tool_choice": "required",
        "tools": [{ "type": "function", "name": "look", "description": "Looks", "parameters": {} }],
        "input": [
            { "role": "system", "content": "Be brief" },
            { "role": "user", "content": [{ "type": "input_text", "text": "See" }, image] },
            { "type": "function_call", "call_id": "c1", "name": "look", "arguments": "{\"at\":1}" },
            { "type": "function_call_output", "call_id": "c1", "output": "red" },
        ],
    });
    assert_eq!(agents_request("responses"), expected);
}

#[test]
fn an_agents_chat_is_put_into_the_form_of_messages() {
    let image = json!({ "type": "image", "source": { "type": "base64", "media_type": "image/png", "data": "AA==" } });
    let expected = json!({
        "model": "adapter", "stream": true, "max_tokens": 7, "system": "Be brief", "tool_choice": { "type": "any" },
        "tools": [{ "name": "look", "description": "Looks", "input_schema": {} }],
        "messages": [
            { "role": "user", "content": [{ "type": "text", "text": "See" }, image] },
            { "role": "assistant", "content": [{ "type": "tool_use", "id": "c1", "name": "look", "input": { "at": 1 } }] },
            { "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": "red" }] },
        ],
    });
    assert_eq!(agents_request("messages"), expected);
}

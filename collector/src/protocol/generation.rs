//! What the endpoints that generate text have in common, and the replies of OpenAI's completions.

use serde_json::{Map, Value, json};

use super::RequestShape;
use super::chunk::{Chunk, answer_text};
use super::whole::WholeReply;

/// The fields that every API for generated text has.
pub fn common_fields(shape: &RequestShape) -> Map<String, Value> {
    let mut body = shape.with_model();
    body.insert("stream".to_owned(), shape.is_streamed.into());
    if shape.dialect.ignore_eos {
        body.insert("ignore_eos".to_owned(), true.into());
    }
    body
}

/// The body of a completion that has its prompt in the field `prompt_field`.
pub fn body(
    shape: &RequestShape,
    prompt_field: &str,
    prompt: Value,
    output_tokens: u32,
) -> Map<String, Value> {
    let mut body = common_fields(shape);
    let mut set = |field: &str, value: Value| body.insert(field.to_owned(), value);
    set(prompt_field, prompt);
    set(shape.dialect.length_field, output_tokens.into());
    if shape.is_streamed && shape.dialect.stream_options {
        let mut options = json!({ "include_usage": true });
        if shape.dialect.running_usage {
            options["continuous_usage_stats"] = true.into();
        }
        set("stream_options", options);
    }
    body
}

pub fn read_whole(body: &[u8]) -> serde_json::Result<WholeReply> {
    let chunk: Chunk = serde_json::from_slice(body)?;
    Ok(WholeReply {
        has_failed: chunk.has_failed(),
        usage: chunk.usage,
        results: 0,
        text: answer_text(body),
    })
}

//! The simulator's embeddings and rerank. Each input is a sequence of the batch that ends with its
//! prompt.

use std::sync::Arc;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;
use serde_json::{Value, json};

use super::admission::{Refusal, count_tokens};
use super::{Simulator, events};

const DIMENSIONS: usize = 8;

pub async fn embeddings(
    State(simulator): State<Arc<Simulator>>,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    let (inputs, usage) = process(&simulator, &simulator.read(&body)?["input"], 0).await?;
    let vector = [(DIMENSIONS as f64).sqrt().recip(); DIMENSIONS];
    let data = (0..inputs)
        .map(|index| json!({ "object": "embedding", "index": index, "embedding": vector }));
    Ok(Json(
        json!({ "object": "list", "model": simulator.settings.model, "data": Value::from_iter(data), "usage": usage }),
    ))
}

pub async fn rerank(
    State(simulator): State<Arc<Simulator>>,
    body: Bytes,
) -> Result<Json<Value>, Refusal> {
    let request = simulator.read(&body)?;
    let (inputs, usage) =
        process(&simulator, &request["documents"], count_tokens(&request["query"])).await?;
    let results = (0..inputs)
        .map(|index| json!({ "index": index, "relevance_score": 1.0 / (index + 1) as f64 }));
    Ok(Json(
        json!({ "model": simulator.settings.model, "results": Value::from_iter(results), "usage": usage }),
    ))
}

/// Returns how many inputs there were, and their usage. `added` tokens go with each.
async fn process(
    simulator: &Simulator,
    inputs: &Value,
    added: u32,
) -> Result<(usize, Value), Refusal> {
    let inputs = inputs.as_array().map_or(std::slice::from_ref(inputs), Vec::as_slice);
    let lengths = Vec::from_iter(inputs.iter().map(|input| count_tokens(input) + added));
    // The engine holds a place for one token more than the prompt.
    simulator.check_size(lengths.iter().copied().min().unwrap_or(0), 1)?;
    simulator.check_size(lengths.iter().copied().max().unwrap_or(0), 1)?;
    for sequence in
        Vec::from_iter(lengths.iter().map(|&tokens| simulator.engine.generate(tokens, 1)))
    {
        events::whole_text(sequence).await;
    }
    let tokens: u64 = lengths.iter().copied().map(u64::from).sum();
    Ok((lengths.len(), json!({ "prompt_tokens": tokens, "total_tokens": tokens })))
}

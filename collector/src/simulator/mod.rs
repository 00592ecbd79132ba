//! A stand-in for an LLM server: latency grows with load, throughput saturates, a queue forms.

mod admission;
mod answers;
mod batch;
mod completion;
mod costs;
mod encodings;
mod engine;
mod events;
#[cfg(test)]
mod fleet_tests;
mod metrics;
#[cfg(test)]
mod offline;
#[cfg(test)]
mod search_tests;
mod typed_apis;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderValue, header};
use axum::response::Response;
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router, middleware};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

use crate::backends::simulator::IDENTITY;
pub use batch::Capacity;
use completion::Route;
pub use costs::Costs;
use engine::Engine;

const MAX_REQUEST_BYTES: usize = 64 << 20;
/// With the default backlog, a burst of new streams waits a second for the kernel to retry.
const BACKLOG: u32 = 16_384;

pub struct Settings {
    pub model: String,
    /// Further names that it answers to, as a server does to its LoRA adapters.
    pub adapters: Vec<String>,
    pub capacity: Capacity,
    pub costs: Costs,
    pub max_seq_len: u32,
    /// The share of the built-in questions that it answers wrongly.
    pub wrong_answers: f64,
}

struct Simulator {
    settings: Settings,
    engine: Engine,
}

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub async fn serve(listener: TcpListener, settings: Settings) -> io::Result<()> {
    let simulator =
        Arc::new(Simulator { engine: Engine::start(settings.capacity, settings.costs), settings });
    let complete = |route| post(move |state, body| completion::respond(state, route, body));
    let router = Router::new()
        .route("/health", get(async || ()))
        .route("/version", get(version))
        .route("/metrics", get(metrics))
        .route("/v1/models", get(models))
        .route("/v1/chat/completions", complete(Route::Chat))
        .route("/v1/completions", complete(Route::Completions))
        .route("/v1/responses", post(typed_apis::responses))
        .route("/v1/messages", post(typed_apis::messages))
        .route("/v1/embeddings", post(encodings::embeddings))
        .route("/v1/rerank", post(encodings::rerank))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(middleware::map_response(sign))
        .with_state(simulator);
    // Nagle's algorithm would hold tokens back. A socket that refuses the option is already dead.
    let listener = listener.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
    axum::serve(listener, router).await
}

async fn sign(mut response: Response) -> Response {
    response.headers_mut().insert(header::SERVER, HeaderValue::from_static(IDENTITY));
    response
}

async fn version(State(simulator): State<Arc<Simulator>>) -> Json<Value> {
    let Settings { capacity, costs, .. } = &simulator.settings;
    let cache = capacity.kv_cache_tokens.map(|tokens| ("kv_cache_tokens", tokens as f64));
    let unusual = Value::from_iter(
        costs.unusual().into_iter().chain(cache).map(|(name, value)| (name, value.to_string())),
    );
    Json(
        json!({ "version": env!("CARGO_PKG_VERSION"), "max_num_seqs": capacity.max_num_seqs, "unusual_settings": unusual }),
    )
}

async fn metrics(State(simulator): State<Arc<Simulator>>) -> String {
    simulator.engine.metrics().page()
}

async fn models(State(simulator): State<Arc<Simulator>>) -> Json<Value> {
    let Settings { model, adapters, max_seq_len, .. } = &simulator.settings;
    let entry = json!({ "id": model, "object": "model", "owned_by": IDENTITY, "max_model_len": max_seq_len });
    let adapter =
        |name| json!({ "id": name, "object": "model", "owned_by": IDENTITY, "parent": model });
    let data = Value::from_iter([entry].into_iter().chain(adapters.iter().map(adapter)));
    Json(json!({ "object": "list", "data": data }))
}

//! Sends a request's tokens as the engine makes them.

use std::convert::Infallible;

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use futures_util::stream::{iter, poll_fn};
use serde_json::Value;
use tokio::sync::mpsc::UnboundedReceiver;

/// The text of every token.
pub const TOKEN: &str = " token";

/// An event that is named after its type.
pub fn typed(event: &Value) -> String {
    format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
}

/// Sends `opening` at once, `token` for each token, and then `ending`.
pub fn stream(
    opening: String,
    token: String,
    mut tokens: UnboundedReceiver<()>,
    ending: String,
) -> Response {
    let token = Bytes::from(token);
    let opening = Some(Bytes::from(opening)).filter(|opening| !opening.is_empty());
    let middle = poll_fn(move |context| tokens.poll_recv(context)).map(move |()| token.clone());
    let events = iter(opening).chain(middle).chain(iter([ending.into()])).map(Ok::<_, Infallible>);
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}

/// Waits for the last token.
pub async fn whole_text(mut tokens: UnboundedReceiver<()>) -> String {
    let mut text = String::new();
    while tokens.recv().await.is_some() {
        text += TOKEN;
    }
    text
}

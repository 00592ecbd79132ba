//! Serves a site from memory.

use std::io;

use axum::extract::State;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Router, routing};
use tokio::net::TcpListener;
use tokio::sync::watch;

use super::{PAGE_PATH, Site};

/// Answers each request from the `newest` build of a site.
pub async fn serve(newest: watch::Receiver<Site>, listener: TcpListener) -> io::Result<()> {
    axum::serve(listener, Router::new().fallback(routing::get(respond)).with_state(newest)).await
}

async fn respond(
    State(site): State<watch::Receiver<Site>>,
    headers: HeaderMap,
    uri: Uri,
) -> Response {
    if !is_for_loopback(&headers) {
        let message = "servescope view answers only as localhost. Publish with servescope site.";
        return (StatusCode::FORBIDDEN, message).into_response();
    }
    let path =
        Some(uri.path().trim_start_matches('/')).filter(|p| !p.is_empty()).unwrap_or(PAGE_PATH);
    let Some(contents) = site.borrow().files.get(path).cloned() else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let headers = [(header::CONTENT_TYPE, content_type(path)), (header::CACHE_CONTROL, "no-cache")];
    (headers, contents).into_response()
}

/// A web page could otherwise read the results by pointing its own name at 127.0.0.1.
fn is_for_loopback(headers: &HeaderMap) -> bool {
    let host = headers.get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    host.is_some_and(|host| matches!(host.host(), "localhost" | "127.0.0.1" | "[::1]"))
}

fn content_type(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        Some("css") => "text/css",
        Some("svg") => "image/svg+xml",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    }
}

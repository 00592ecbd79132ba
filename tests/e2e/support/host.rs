//! A plain static host that knows nothing of servescope, and serves a folder under a sub-path.

use std::path::PathBuf;

use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Router, routing};

const SUB_PATH: &str = "/team/benchmarks/";

pub struct Host {
    pub url: String,
}

impl Host {
    /// A file is not sent for as long as one lies beside it whose name has this added.
    pub const HANGS: &str = ".hangs";

    /// Serves until the test's runtime ends.
    pub async fn serve(folder: PathBuf) -> Self {
        let marks = folder.clone();
        let file = move |name: String| {
            let content_type = match name.rsplit('.').next() {
                Some("html") => "text/html",
                Some("js") => "text/javascript",
                Some("wasm") => "application/wasm",
                Some("svg") => "image/svg+xml",
                _ => "application/octet-stream",
            };
            match std::fs::read(folder.join(name)) {
                Ok(bytes) => ([(header::CONTENT_TYPE, content_type)], bytes).into_response(),
                Err(_) => StatusCode::NOT_FOUND.into_response(),
            }
        };
        let index = file.clone();
        let router = Router::new()
            .route(SUB_PATH, routing::get(async move || index("index.html".into())))
            .route(
                &format!("{SUB_PATH}{{*name}}"),
                routing::get(async move |Path(name): Path<String>| {
                    while marks.join(name.clone() + Self::HANGS).exists() {
                        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
                    }
                    file(name)
                }),
            );
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}{SUB_PATH}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { url }
    }
}

//! The settings that a backend tells only once it has been asked for a token.

use std::time::Duration;

use servescope_results::Record;
use servescope_results::measure::Failure;

use super::Server;
use super::identify::{PROBE_TIMEOUT, get_json};
use crate::engine::load::Traffic;
use crate::net::Fetcher;
use crate::protocol::{Message, RequestSettings};

/// Makes the server load the model, and reads the model's settings. It sends nothing to a backend
/// that has no list of loaded models.
pub async fn settings_of_loaded_model(traffic: &Traffic, server: &Server) -> Record {
    let Some(list) = server.backend.and_then(|backend| backend.loaded_models.as_ref()) else {
        return Record::default();
    };
    // If the request fails, the preflight that follows will say why.
    if request_token(traffic, traffic.timeout).await.is_err() {
        return Record::default();
    }
    let mut fetcher = Fetcher::new(traffic.target.clone(), PROBE_TIMEOUT);
    let loaded = get_json(&mut fetcher, list.route).await.unwrap_or_default();
    (list.settings)(&traffic.shape.model, &loaded)
}

/// Reads the settings in a completion, given the columns that are `known` so far. It sends nothing
/// to a backend that tells none there.
pub async fn settings_in_completion(traffic: &Traffic, server: &Server, known: &Record) -> Record {
    let Some(read) = server.backend.and_then(|backend| backend.settings_in_completion) else {
        return Record::default();
    };
    let stream = request_token(traffic, PROBE_TIMEOUT).await.unwrap_or_default();
    read(&String::from_utf8_lossy(&stream), known)
}

/// Asks for one token, and returns the reply's body, whatever its status is.
pub(super) async fn request_token(
    traffic: &Traffic,
    timeout: Duration,
) -> Result<Vec<u8>, Failure> {
    let body = traffic.shape.body(
        &[Message::new(Message::USER, "Hello".to_owned())],
        &RequestSettings::default(),
        1,
    );
    let route = traffic.target.api_route(traffic.shape.endpoint.route);
    let (_, reply) = Fetcher::new(traffic.target.clone(), timeout).post(&route, &body).await?;
    Ok(reply)
}

//! Is a server that was just started ready, and is one that was measured still there?

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use servescope_results::measure::Cause;

use super::Backend;
use super::identify::PROBE_TIMEOUT;
use crate::engine::load::Traffic;
use crate::net::{Client, Target};
use crate::protocol::Message;

/// For a server to drop the requests that a step's end has cancelled.
const LONGEST_RECOVERY: Duration = Duration::from_secs(60);

/// A server that refuses our key counts as ready, since waiting will not help.
pub async fn is_ready(target: Arc<Target>) -> bool {
    let mut client = Client::new(target.clone());
    let Ok((head, body)) = client.get(&target.api_route("/models"), PROBE_TIMEOUT).await else {
        return false;
    };
    if head.status != 200 {
        return head.status < 500;
    }
    // Routers answer before any worker has joined them.
    let listing: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(model) = listing["data"].get(0) else { return false };
    let backend = model["owned_by"].as_str().and_then(Backend::owning);
    match backend.and_then(|backend| backend.ready) {
        Some(route) => {
            client.get(route, PROBE_TIMEOUT).await.is_ok_and(|(head, _)| head.status != 503)
        }
        None => true,
    }
}

/// Says why not. A server whose engine hangs may still list its model, so it is asked for a token.
pub async fn answers(traffic: &Traffic) -> Result<(), String> {
    let (target, patience) = (&traffic.target, traffic.timeout.min(LONGEST_RECOVERY));
    match Client::new(target.clone())
        .get(&target.api_route("/models"), PROBE_TIMEOUT.min(patience))
        .await
    {
        Ok((head, _)) if head.status >= 500 => return Err(format!("HTTP {}", head.status)),
        Err(failure) if failure.cause != Cause::Timeout => return Err(failure.to_string()),
        _ => {}
    }
    let request = traffic.request(&[Message::new(Message::USER, "Hello".to_owned())], 1);
    match Client::new(target.clone()).fetch(&request, patience).await {
        Err(failure) if failure.cause == Cause::Timeout => {
            Err(format!("it gave no token in {}", humantime::format_duration(patience)))
        }
        _ => Ok(()),
    }
}

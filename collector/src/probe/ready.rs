//! Is a server that was just started ready, and is one that was measured still there?

use std::sync::Arc;

use serde_json::Value;
use servescope_results::measure::Cause;

use super::Backend;
use super::identify::PROBE_TIMEOUT;
use crate::http::{Client, Target};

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
    let owner = model["owned_by"].as_str();
    let backend = Backend::ALL.iter().find(|backend| owner.is_some() && backend.owner == owner);
    match backend.and_then(|backend| backend.ready) {
        Some(route) => {
            client.get(route, PROBE_TIMEOUT).await.is_ok_and(|(head, _)| head.status != 503)
        }
        None => true,
    }
}

/// Says why not. A server that is merely slow still answers.
pub async fn answers(target: &Arc<Target>) -> Result<(), String> {
    match Client::new(target.clone()).get(&target.api_route("/models"), PROBE_TIMEOUT).await {
        Ok((head, _)) if head.status >= 500 => Err(format!("HTTP {}", head.status)),
        Err(failure) if failure.cause != Cause::Timeout => Err(failure.to_string()),
        _ => Ok(()),
    }
}

//! Is a server that was just started ready, and is one that was measured still there?

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use servescope_results::measure::Cause;

use super::identify::PROBE_TIMEOUT;
use super::one_token::request_token;
use crate::backends;
use crate::engine::load::Traffic;
use crate::net::{Fetcher, Target};

/// For a server to drop the requests that a step's end has cancelled.
const LONGEST_RECOVERY: Duration = Duration::from_secs(60);

/// A server that refuses our key counts as ready, since waiting will not help.
pub async fn is_ready(target: Arc<Target>) -> bool {
    let mut fetcher = Fetcher::new(target.clone(), PROBE_TIMEOUT);
    let Ok((head, body)) = fetcher.get(&target.api_route("/models")).await else {
        return false;
    };
    if head.status != 200 {
        return head.status < 500;
    }
    // Routers answer before any worker has joined them.
    let listing: Value = serde_json::from_slice(&body).unwrap_or_default();
    let Some(model) = listing["data"].get(0) else { return false };
    let backend = model["owned_by"].as_str().and_then(backends::owning);
    match backend.and_then(|backend| backend.ready_route) {
        Some(route) => fetcher.get(route).await.is_ok_and(|(head, _)| head.status != 503),
        None => true,
    }
}

/// Checks that a server still works, and returns the reason if it does not. One whose engine hangs
/// may still list its model, so it is also asked for a token.
pub async fn answers(traffic: &Traffic) -> Result<(), String> {
    let (target, patience) = (&traffic.target, traffic.timeout.min(LONGEST_RECOVERY));
    let mut fetcher = Fetcher::new(target.clone(), PROBE_TIMEOUT.min(patience));
    match fetcher.get(&target.api_route("/models")).await {
        Ok((head, _)) if head.status >= 500 => return Err(format!("HTTP {}", head.status)),
        Err(failure) if failure.cause != Cause::Timeout => return Err(failure.to_string()),
        _ => {}
    }
    match request_token(traffic, patience).await {
        Err(failure) if failure.cause == Cause::Timeout => {
            Err(format!("it gave no token in {}", humantime::format_duration(patience)))
        }
        _ => Ok(()),
    }
}

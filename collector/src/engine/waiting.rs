//! Waits for a server that is not ready yet, for a bounded time, and says why it waits.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use serde_json::Value;
use servescope_results::measure::{Cause, Failure};
use tokio::time::{Instant, sleep, timeout};

use super::{Event, Events, probe};
use crate::net::{Access, Fetcher, Reads, Refusal, Target, Unreachable};
use crate::protocol::error_message;

const CHECK_THE_URL: &str = "Check --url, and that the server is running";
const LOOK_EVERY: Duration = Duration::from_millis(500);
const LOOK_TIMEOUT: Duration = Duration::from_secs(10);

/// Why a server is not ready yet.
#[derive(Debug)]
pub enum Obstacle {
    NoConnection,
    /// A request for its models failed in this way. The text holds no secret.
    RequestFailed(String),
    NoModel,
    Unhealthy,
}

/// How long to wait, and for what.
#[derive(Clone, Copy)]
pub struct Patience {
    pub limit: Duration,
    /// Whether to wait also for a server that gives no sign of life. Unless the user asked for
    /// that, a mistyped address is the likelier cause, and should be reported at once.
    pub expects_server: bool,
    /// Gateways serve models that they don't list, so with a name an empty list is no obstacle.
    pub has_model_name: bool,
}

/// Returns the server once it is ready, or once the time is up: the probes that follow then report
/// what is wrong, or find that the server works after all.
pub async fn until_ready(
    url: &str,
    access: &Access,
    reads: Reads,
    patience: Patience,
    events: &Events,
) -> Result<Arc<Target>> {
    let (deadline, mut has_looked) = (Instant::now() + patience.limit, false);
    loop {
        let has_time = Instant::now() < deadline;
        let obstacle = match Target::new(url, access, reads).await.map(Arc::new) {
            Ok(target) => {
                if let Some(proxy) = target.proxy().filter(|_| !has_looked) {
                    let (proxy, host) = (proxy.to_string(), target.host().to_owned());
                    events.report(Event::UsingProxy { proxy, host });
                }
                match obstacle(&target, patience, events).await? {
                    Some(obstacle) if has_time => obstacle,
                    _ => return Ok(target),
                }
            }
            Err(error) if !error.is::<Unreachable>() => return Err(error),
            Err(_) if patience.expects_server && has_time => Obstacle::NoConnection,
            Err(error) if patience.expects_server => bail!("{error}. {CHECK_THE_URL}"),
            Err(error) => {
                bail!("{error}. {CHECK_THE_URL}. To wait for one that is starting, pass --wait 10m")
            }
        };
        if !std::mem::replace(&mut has_looked, true) {
            events.report(Event::WaitingForServer { obstacle, limit: patience.limit });
        }
        sleep(LOOK_EVERY).await;
    }
}

/// Why the server is worth waiting for, or `None` if it is ready or waiting will not help.
async fn obstacle(
    target: &Arc<Target>,
    patience: Patience,
    events: &Events,
) -> Result<Option<Obstacle>> {
    let reply = Fetcher::new(target.clone(), LOOK_TIMEOUT).get(&target.api_route("/models")).await;
    let (status, body) = match reply {
        Ok((head, body)) => (head.status, body),
        Err(failure) => return obstacle_without_reply(target, &failure, patience).await,
    };
    if let Some(proxy) = target.proxy().filter(|_| status == 407) {
        bail!(
            "{proxy} wants another user and password (HTTP 407). Write them as user:password@ in it"
        );
    }
    // tinyproxy answers so to a wrong password, just as a server does to a wrong key.
    if status == 401 && target.sends_proxy_password() {
        events.report(Event::ProxyMayHaveRefused);
    }
    let listing: Value = serde_json::from_slice(&body).unwrap_or_default();
    let model_count = listing["data"].as_array().map(Vec::len);
    let refusal = || Failure::new(Cause::Status(status), target.presentable(&error_message(&body)));
    Ok(match (status, model_count) {
        // llama.cpp answers so while it loads its model. But so does a proxy that finds no server.
        (503, _) if patience.expects_server || target.proxy().is_none() => {
            Some(Obstacle::RequestFailed(refusal().to_string()))
        }
        // A gateway answers so while nothing listens behind it.
        (502 | 504, _) if patience.expects_server => {
            Some(Obstacle::RequestFailed(refusal().to_string()))
        }
        // Routers such as Dynamo's answer before any worker has joined them.
        (200, Some(0)) if patience.expects_server || !patience.has_model_name => {
            Some(Obstacle::NoModel)
        }
        (200, Some(1..)) if patience.expects_server && !probe::is_ready(target.clone()).await => {
            Some(Obstacle::Unhealthy)
        }
        _ => None,
    })
}

/// Fails at once if a certificate or the proxy is the cause, because neither mends itself.
async fn obstacle_without_reply(
    target: &Target,
    failure: &Failure,
    patience: Patience,
) -> Result<Option<Obstacle>> {
    let reason = target.presentable(&failure.to_string());
    let refusal = match failure.cause {
        Cause::Connect => timeout(LOOK_TIMEOUT, target.refusal()).await.ok().flatten(),
        _ => None,
    };
    let remedy = match refusal {
        Some(Refusal::CertificateForOtherName) => "Use a name that the certificate lists",
        Some(Refusal::CertificateOfUnknownIssuer) => {
            "Pass that certificate, or the one of the authority that signed it, with --ca-cert"
        }
        Some(Refusal::CertificateInvalid) => {
            "Check this machine's clock, or give the server a new certificate"
        }
        Some(Refusal::ProxyPassword) => "Check the user and password in that variable",
        _ if patience.expects_server && failure.cause != Cause::Protocol => {
            return Ok(Some(Obstacle::RequestFailed(reason)));
        }
        Some(Refusal::ProxyTunnel) => {
            "Check --url and that variable, or add the server to NO_PROXY"
        }
        None => return Ok(None),
    };
    bail!("cannot connect to {target}: {reason}. {remedy}")
}

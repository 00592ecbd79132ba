//! Asks a server for its model, backend and version.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use servescope_results::measure::{Cause, Failure};
use servescope_results::model::settings;
use servescope_results::{Field, Record};

use super::models::{Listing, checkpoint_name};
use crate::backends::{self, Backend, Workers};
use crate::engine::Events;
use crate::net::{Fetcher, Target};
use crate::protocol::error_message;

pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// What a server says of itself.
pub struct Server {
    pub model: String,
    pub backend: Option<&'static Backend>,
    /// The columns that the server's own replies fill.
    pub facts: Record,
    pub workers: Workers,
    /// Whether it was set to refresh, at every step, the gauges that usually lag.
    pub has_fresh_gauges: bool,
}

impl Server {
    pub fn is_simulator(&self) -> bool {
        self.backend.is_some_and(|backend| backend.is_simulated)
    }

    /// Whether `/metrics` is one worker's of several.
    pub fn forwards_metrics(&self) -> bool {
        let list = self.backend.and_then(|backend| backend.workers.as_ref());
        list.is_some_and(|list| list.forwards_metrics)
            && (self.workers.total > 1 || self.facts.get(Field::Disaggregated) == true.into())
    }
}

pub async fn identify(
    target: &Arc<Target>,
    wanted_model: Option<String>,
    events: &Events,
) -> Result<Server> {
    let mut fetcher = Fetcher::new(target.clone(), PROBE_TIMEOUT);
    let (head, body) = fetcher
        .get(&target.api_route("/models"))
        .await
        .map_err(|failure| unreachable(target, &failure))?;
    // A key may be allowed to generate but not to list, so with a model the preflight decides.
    if head.status != 200 && wanted_model.is_none() {
        let refusal =
            Failure::new(Cause::Status(head.status), target.presentable(&error_message(&body)));
        bail!(
            "{target} did not list its models: {refusal}. {}",
            super::preflight::remedy(target, &refusal)
        );
    }
    let listing = Listing::parse(&body);
    let model = listing.choose(wanted_model, events)?;
    let found = find_backend(&mut fetcher, listing.owner(&model), head.server.as_deref()).await;
    let mut server = Server {
        facts: listing.columns(&model),
        model,
        backend: None,
        workers: Workers::default(),
        has_fresh_gauges: false,
    };
    let Some((backend, details)) = found else { return Ok(server) };

    server.backend = Some(backend);
    server.facts.set(Field::Backend, backend.key);
    let worker = (backend.main_worker)(&details);
    let version = worker.pointer(backend.version).and_then(Value::as_str);
    let version = version.map(|number| format!("{}-{}", backend.name, target.presentable(number)));
    server.facts.set(Field::BackendVersion, version);
    settings::merge(&mut server.facts, (backend.settings)(&details));
    server.has_fresh_gauges =
        backend.metrics.as_ref().is_some_and(|metrics| (metrics.has_fresh_gauges)(worker));
    let checkpoint = backend.checkpoint.and_then(|pointer| worker.pointer(pointer)?.as_str());
    if let Some(path) = checkpoint.filter(|&path| path != server.model) {
        server.facts.set(Field::ModelId, checkpoint_name(path));
    }
    if let Some(list) = &backend.workers {
        server.workers = list.count(&get_json(&mut fetcher, list.route).await.unwrap_or_default());
        settings::merge(&mut server.facts, server.workers.columns());
    }
    Ok(server)
}

fn unreachable(target: &Target, failure: &Failure) -> anyhow::Error {
    anyhow!(
        "no answer from {target}: {failure}. Check --url: its port, and whether it should be \
         http:// or https://"
    )
}

/// Returns the backend and its details. One that gives no known name is found by its signature.
async fn find_backend(
    fetcher: &mut Fetcher,
    owner: Option<&str>,
    server_header: Option<&str>,
) -> Option<(&'static Backend, Value)> {
    let is_named = |backend: &&Backend| {
        let mut names = [owner, server_header].into_iter().flatten();
        names.any(|name| name == backend.key || backend.owners.contains(&name))
    };
    if let Some(backend) = backends::ALL.iter().copied().find(is_named) {
        return Some((backend, details(fetcher, backend).await));
    }
    for &backend in backends::ALL {
        if let Some(signature) = backend.signature {
            let details = details(fetcher, backend).await;
            if details.pointer(signature).is_some() {
                return Some((backend, details));
            }
        }
    }
    None
}

async fn details(fetcher: &mut Fetcher, backend: &Backend) -> Value {
    for route in backend.detail_routes {
        if let Some(reply) = get_json(fetcher, route).await {
            return reply;
        }
    }
    Value::Null
}

/// `None` if the server does not have the route.
pub(super) async fn get_json(fetcher: &mut Fetcher, route: &str) -> Option<Value> {
    let (head, body) = fetcher.get(route).await.ok()?;
    (head.status == 200).then(|| serde_json::from_slice(&body).unwrap_or_default())
}

//! Asks a server for its model, backend and version.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use servescope_results::measure::{Cause, Failure};
use servescope_results::model::settings::{self, sglang};
use servescope_results::{Field, Record};

use super::Backend;
use super::models::{Listing, checkpoint_name};
use super::workers::{WorkerList, Workers};
use crate::net::{Client, Target};
use crate::protocol::error_message;

pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Server {
    pub model: String,
    pub backend: Option<&'static Backend>,
    /// The columns that the server's own replies fill.
    pub facts: Record,
    pub workers: Workers,
    /// Whether it is an SGLang that refreshes its gauges at every step, as by default it does not.
    pub logs_every_step: bool,
}

impl Server {
    pub fn is_simulator(&self) -> bool {
        self.backend == Some(&Backend::SIMULATOR)
    }

    /// Whether `/metrics` is one worker's of several. Dynamo's front end counts for all of its own.
    pub fn forwards_metrics(&self) -> bool {
        let is_router = self.backend.is_some_and(|known| known.workers == Some(WorkerList::Router));
        is_router && (self.workers.total > 1 || self.facts.get(Field::Disaggregated) == true.into())
    }
}

pub async fn identify(target: &Arc<Target>, wanted_model: Option<String>) -> Result<Server> {
    let mut client = Client::new(target.clone());
    let (head, body) = client
        .get(&target.api_route("/models"), PROBE_TIMEOUT)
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
    let model = listing.choose(wanted_model)?;
    let found = find_backend(&mut client, listing.owner(&model), head.server.as_deref()).await;
    let mut server = Server {
        facts: listing.columns(&model),
        model,
        backend: None,
        workers: Workers::default(),
        logs_every_step: false,
    };
    let Some((backend, details)) = found else { return Ok(server) };

    server.backend = Some(backend);
    server.facts.set(Field::Backend, backend.key);
    // This is the reply itself, unless it comes from a router that lists SGLang's workers.
    let worker = sglang::main_worker(&details);
    let version = worker.pointer(backend.version).and_then(Value::as_str);
    let version = version.map(|number| format!("{}-{}", backend.name, target.presentable(number)));
    server.facts.set(Field::BackendVersion, version);
    settings::merge(&mut server.facts, (backend.settings)(&details));
    if backend.key == "sglang" {
        server.logs_every_step = worker["decode_log_interval"] == 1;
        // Its list of models repeats an alias as the `root`.
        if let Some(path) = worker["model_path"].as_str().filter(|&path| path != server.model) {
            server.facts.set(Field::ModelId, checkpoint_name(path));
        }
    }
    if let Some(list) = backend.workers {
        server.workers = list.count(&get_json(&mut client, list.route()).await.unwrap_or_default());
        settings::merge(&mut server.facts, server.workers.columns());
    }
    Ok(server)
}

fn unreachable(target: &Target, failure: &Failure) -> anyhow::Error {
    let remedy = if failure.message.contains("certificate") {
        "If it has a private certificate authority, pass that with --ca-cert"
    } else {
        "Check --url: its port, and whether it should be http:// or https://"
    };
    anyhow!("no answer from {target}: {failure}. {remedy}")
}

/// The backend, and its reply about itself.
async fn find_backend(
    client: &mut Client,
    owner: Option<&str>,
    server_header: Option<&str>,
) -> Option<(&'static Backend, Value)> {
    let is_named = |backend: &&Backend| {
        let mut names = [owner, server_header].into_iter().flatten();
        names.any(|name| name == backend.key || backend.owners.contains(&name))
    };
    if let Some(backend) = Backend::ALL.iter().find(is_named) {
        return Some((backend, details(client, backend).await));
    }
    for backend in &Backend::ALL {
        if let Some(signature) = backend.signature {
            let details = details(client, backend).await;
            if details.pointer(signature).is_some() {
                return Some((backend, details));
            }
        }
    }
    None
}

async fn details(client: &mut Client, backend: &Backend) -> Value {
    for route in backend.routes {
        if let Some(reply) = get_json(client, route).await {
            return reply;
        }
    }
    Value::Null
}

/// `None` if the server does not have the route.
pub(super) async fn get_json(client: &mut Client, route: &str) -> Option<Value> {
    let (head, body) = client.get(route, PROBE_TIMEOUT).await.ok()?;
    (head.status == 200).then(|| serde_json::from_slice(&body).unwrap_or_default())
}

//! Asks a server for its model, backend and version.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use servescope_results::measure::{Cause, Failure};
use servescope_results::{Field, Record, names};

use super::{Backend, Setting, setting};
use crate::http::{Client, Target};
use crate::openai::error_message;
use crate::report;

pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(10);
/// Where a model's entry gives its context: vLLM and SGLang, Dynamo, llama.cpp.
const CONTEXT_POINTERS: [&str; 3] = ["/max_model_len", "/context_window", "/meta/n_ctx"];

pub struct Server {
    pub model: String,
    pub backend: Option<&'static Backend>,
    /// The columns that the server's own replies fill.
    pub facts: Record,
}

impl Server {
    pub fn is_simulator(&self) -> bool {
        self.backend == Some(&Backend::SIMULATOR)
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
    let listing: Value = serde_json::from_slice(&body).unwrap_or_default();
    let models = listing["data"].as_array().map(Vec::as_slice).unwrap_or_default();
    let model = choose_model(models, wanted_model)?;
    let entry = models.iter().find(|entry| entry["id"] == *model);

    let mut facts = Record::default().with(Field::Model, &*model).with(Field::ModelId, &*model);
    let context = entry.and_then(|entry| CONTEXT_POINTERS.iter().find_map(|p| count_at(entry, p)));
    facts.set(Field::MaxSeqLen, context);
    let owner = entry.or(models.first()).and_then(|entry| entry["owned_by"].as_str());
    let found = find_backend(&mut client, owner, head.server.as_deref()).await;
    if let Some((backend, details)) = &found {
        facts.set(Field::Backend, backend.key);
        let version = details.pointer(backend.version).and_then(Value::as_str);
        let version =
            version.map(|number| format!("{}-{}", backend.name, target.presentable(number)));
        facts.set(Field::BackendVersion, version);
        facts.extend(Setting::read_all(backend.settings, |pointer| {
            let value = details.pointer(pointer)?;
            Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        }));
        if details["enable_dp_attention"] == true {
            setting::share_gpus_among_dp(&mut facts);
        }
    }
    Ok(Server { model, backend: found.map(|(backend, _)| backend), facts })
}

fn count_at(json: &Value, pointer: &str) -> Option<i64> {
    json.pointer(pointer)?.as_i64().filter(|&count| count > 0)
}

fn unreachable(target: &Target, failure: &Failure) -> anyhow::Error {
    let remedy = if failure.message.contains("certificate") {
        "If it has a private certificate authority, pass that with --ca-cert"
    } else {
        "Check --url: its port, and whether it should be http:// or https://"
    };
    anyhow!("no answer from {target}: {failure}. {remedy}")
}

fn choose_model(models: &[Value], wanted: Option<String>) -> Result<String> {
    let served: Vec<&str> = models.iter().filter_map(|entry| entry["id"].as_str()).collect();
    match (wanted, served.as_slice()) {
        (Some(wanted), _) => {
            // Only a warning: gateways serve aliases that they don't list.
            if !served.is_empty() && !served.contains(&wanted.as_str()) {
                let nearest = names::suggest(&names::nearest(&wanted, served));
                report::warning(format_args!(
                    "the server does not list the model {wanted}{nearest}"
                ));
            }
            Ok(wanted)
        }
        (None, [only]) => Ok((*only).to_owned()),
        (None, []) => bail!("the server lists no model. Check --url, or name one with --model"),
        (None, several) => {
            let shown = several[..several.len().min(10)].join(", ");
            bail!("the server has {} models. Choose one with --model: {shown}", several.len())
        }
    }
}

/// The backend, and its reply about itself.
async fn find_backend(
    client: &mut Client,
    owner: Option<&str>,
    server_header: Option<&str>,
) -> Option<(&'static Backend, Value)> {
    let is_named = |backend: &&Backend| {
        let is = |name: Option<&str>| {
            name.is_some_and(|name| Some(name) == backend.owner || name == backend.key)
        };
        is(owner) || is(server_header)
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
        if let Ok((head, body)) = client.get(route, PROBE_TIMEOUT).await
            && head.status == 200
        {
            return serde_json::from_slice(&body).unwrap_or_default();
        }
    }
    Value::Null
}

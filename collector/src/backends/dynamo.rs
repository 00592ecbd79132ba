//! NVIDIA Dynamo's front end, which stands before workers of other backends.

use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::{Setting, other};
use servescope_results::{Field, Record};

use super::common::{Backend, Metrics, WorkerList, prometheus};

pub const BACKEND: Backend = Backend {
    key: "dynamo",
    name: "Dynamo",
    owners: &["nvidia"],
    detail_routes: &["/openapi.json"],
    version: "/info/version",
    context: Some("/context_window"),
    workers: Some(WORKERS),
    takes_running_usage: true,
    metrics: Some(METRICS),
    ..Backend::USUAL
};

const WORKERS: WorkerList = WorkerList {
    route: "/health",
    list_key: "instances",
    role_key: "component",
    // It also lists a worker's other endpoints, such as the one for its cache's events.
    is_worker: |entry| entry["endpoint"] == "generate",
    forwards_metrics: false,
};

const METRICS: Metrics = Metrics {
    // Its `queued_requests` is not a queue: it counts a request until its first token, even while a
    // worker is processing its prompt.
    names: &[
        (Signal::CacheHits, "dynamo_frontend_cached_tokens_sum"),
        (Signal::CacheQueries, "dynamo_frontend_input_sequence_tokens_sum"),
        (Signal::OutputTokens, "dynamo_frontend_output_tokens_total"),
        (Signal::PromptTokens, "dynamo_frontend_input_sequence_tokens_sum"),
    ],
    settings: settings_in_metrics,
    always_listed: Some("dynamo_frontend_disconnected_clients"),
    ..Metrics::USUAL
};

/// Each setting is a gauge with a line for each model. Of several, it is not known which is ours.
fn settings_in_metrics(page: &str) -> Record {
    let gauge = |name: &str| match &prometheus::lines_of(
        page,
        &format!("dynamo_frontend_model_{name}"),
    )[..]
    {
        [only] => Some(only.value.to_string()),
        _ => None,
    };
    let mut found = Setting::read_all(&[Setting::new(Field::MaxNumSeqs, "max_num_seqs")], gauge);
    other::add_unusual(&mut found, &[("max_num_batched_tokens", "0")], gauge);
    found
}

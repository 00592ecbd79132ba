//! The settings in a report of vLLM's: what `--metadata` added, and what `vllm bench sweep` varied.

use serde_json::Value as Json;

use super::report::Step;
use super::unused::{plain_text, statistic_of};
use crate::schema::{Field, Role};
use crate::table::Value;

/// The server's flags whose column has another name.
const FLAGS: [(&str, Field); 14] = [
    ("tensor_parallel_size", Field::Tp),
    ("pipeline_parallel_size", Field::Pp),
    ("data_parallel_size", Field::Dp),
    ("prefill_context_parallel_size", Field::Pcp),
    ("max_model_len", Field::MaxSeqLen),
    ("device_memory_utilization", Field::GpuMemoryUtilization),
    ("enable_prefix_caching", Field::PrefixCaching),
    ("enable_chunked_prefill", Field::ChunkedPrefill),
    ("dtype", Field::Precision),
    ("quantization", Field::WeightQuantization),
    ("kv_cache_dtype", Field::KvQuantization),
    ("spec_method", Field::SpecDecoding),
    ("speculative_config.method", Field::SpecDecoding),
    ("speculative_config/method", Field::SpecDecoding),
];
/// Free text that may hold a secret, and what the report itself states.
const NOT_FROM_METADATA: [Field; 6] = [
    Field::ServerArgs,
    Field::ExtraBody,
    Field::OtherSettings,
    Field::WorkloadDetail,
    Field::ModelId,
    Field::RequestType,
];
/// A sweep mixes its parameters in with the client's figures, so those are told by their names.
const FIGURE_ENDINGS: [&str; 10] = [
    "_ms",
    "_throughput",
    "_per_s",
    "_goodput",
    "_goodput:",
    "_times",
    "_lens",
    "_texts",
    "_events",
    "_completed",
];
const FIGURE_BEGINNINGS: [&str; 6] = [
    "spec_decode_",
    "diffusion_c",
    "diffusion_steps",
    "diffusion_denoising",
    "total_",
    "conversations_",
];
const FIGURES: [&str; 11] = [
    "max_concurrent_requests",
    "rtfx",
    "steady_state",
    "ttfts",
    "itls",
    "latencies",
    "server_ttfts",
    "errors",
    "failed_requests",
    "probe_failed",
    "per_turn_metrics",
];
/// Runs that differ in these are repeats of one measurement.
const OF_NO_CONSEQUENCE: [&str; 5] = ["seed", "host", "port", "base_url", "num_warmups"];

pub fn is_figure(key: &str) -> bool {
    let is_config = key.contains("_config");
    !is_config
        && (statistic_of(key).is_some()
            || FIGURES.contains(&key)
            || FIGURE_ENDINGS.iter().any(|ending| key.ends_with(ending))
            || FIGURE_BEGINNINGS.iter().any(|beginning| key.starts_with(beginning)))
}

/// Fills the columns that a field is named after, or whose flag it is named after.
pub fn add_columns(step: &Step) {
    let columns = Field::with_role(Role::Setting).chain(Field::with_role(Role::Workload));
    let columns = columns.filter(|field| !NOT_FROM_METADATA.contains(field));
    let columns = columns.chain([Field::Accelerator, Field::Version]);
    // The Rust client writes its own limit on prompts as `max_model_len`, so only a sweep's counts.
    let flags = FLAGS.into_iter().filter(|&(_, field)| field != Field::MaxSeqLen || is_sweep(step));
    for (path, field) in columns.map(|field| (field.key(), field)).chain(flags) {
        let Some(text) = step.peek(path).map(plain_text) else { continue };
        // A value that the column cannot hold stays unread, and is kept or named further on.
        match Value::parse(&text, field.kind()) {
            _ if text == "auto" => {}
            Some(Value::Integer(1)) if field == Field::Pcp => {}
            Some(value) => step.set(field, value),
            None => continue,
        }
        if !path.contains('/') {
            step.ignore(&[path]);
        }
    }
}

fn is_sweep(step: &Step) -> bool {
    step.get("run_number").is_some()
}

/// In a sweep, whatever is left and is no figure was varied, and so tells deployments apart.
pub fn add_swept(step: &Step) {
    if !is_sweep(step) {
        return;
    }
    step.ignore(&OF_NO_CONSEQUENCE);
    step.set(Field::Notes, step.text("_benchmark_name"));
    if step.peek("model") == step.get("model_id") {
        step.ignore(&["model"]);
    }
    for (key, value) in step.unread(step.json()) {
        if !is_figure(key) {
            step.ignore(&[key]);
            step.other_setting(key, value);
        }
    }
}

/// `--metadata` gives text, and everything that the client measures is a number or a list.
pub fn is_metadata(key: &str, value: &Json) -> bool {
    key == "max_model_len" || (!is_figure(key) && (value.is_string() || value.is_boolean()))
}

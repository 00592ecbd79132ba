//! The settings in a report of vLLM's: what `--metadata` added, and what `vllm bench sweep` varied.

use serde_json::Value as Json;

use super::report::Step;
use super::unused::{is_empty, plain_text, statistic_of};
use crate::formats::import::Topic;
use crate::model::schema::{Field, Role};
use crate::model::table::{Value, group_by};

/// The server's flags, and other usual keys, whose column has another name.
const FLAGS: [(&str, Field); 17] = [
    ("gpu_count", Field::Gpus),
    ("total_gpus", Field::Gpus),
    ("tp_size", Field::Tp),
    ("pp_size", Field::Pp),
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
];
/// The columns that the GPU count is taken from.
const GPU_FACTORS: [Field; 7] = [
    Field::Gpus,
    Field::PrefillGpus,
    Field::DecodeGpus,
    Field::Tp,
    Field::Pp,
    Field::Dp,
    Field::Pcp,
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
/// `--label`, and metadata that is new in every run. As settings, these would leave no repeats.
const NAMES_OF_RUNS: [&str; 8] =
    ["label", "run", "run_id", "repeat", "trial", "iteration", "job_id", "timestamp"];

pub fn is_figure(key: &str) -> bool {
    let is_config = key.contains("_config");
    !is_config
        && (statistic_of(key).is_some()
            || FIGURES.contains(&key)
            || FIGURE_ENDINGS.iter().any(|ending| key.ends_with(ending))
            || FIGURE_BEGINNINGS.iter().any(|beginning| key.starts_with(beginning)))
}

pub fn is_flag(name: &str) -> bool {
    FLAGS.iter().any(|(flag, _)| *flag == name)
}

/// An entry of the report that gives a column's value.
struct Statement<'a> {
    key: &'a str,
    json: &'a Json,
    field: Field,
    value: Value<'static>,
}

/// Fills the columns that a field is named after, or whose flag it is named after.
pub fn add_columns(step: &Step) {
    for statements in group_by(statements(step), |statement| statement.field) {
        let Statement { field, value, .. } = &statements[0];
        let is_conflict = statements.iter().any(|other| other.value != *value);
        if is_conflict && GPU_FACTORS.contains(field) {
            step.set(Field::GpusUnknown, true);
            for statement in &statements {
                step.warn(Topic::GpuConflict, statement.key);
                step.keep_as_setting(statement.key, statement.json);
            }
            continue;
        }
        if (*field, value) != (Field::Pcp, &Value::Integer(1)) {
            step.set(*field, value.clone());
        }
        // Both may be true, as `precision=fp8` and `dtype=bfloat16` are.
        for other in &statements {
            match other.value == *value {
                true => step.mark_read(other.json),
                false => step.keep_as_setting(other.key, other.json),
            }
        }
    }
    step.set(Field::SpecDecoding, step.peek("speculative_config/method").and_then(Json::as_str));
}

/// Those under a column's own name come first. A value that its column cannot hold stays unread,
/// and is kept or named further on.
fn statements<'a>(step: &Step<'a>) -> Vec<Statement<'a>> {
    let columns = Field::with_role(Role::Setting).chain(Field::with_role(Role::Workload));
    let columns = columns.filter(|field| !NOT_FROM_METADATA.contains(field));
    let columns = columns.chain([Field::Accelerator, Field::Version]);
    // The Rust client writes its own limit on prompts as `max_model_len`, and as a number.
    let is_servers_limit =
        is_sweep(step) || step.peek("max_model_len").is_some_and(Json::is_string);
    let flags =
        FLAGS.into_iter().filter(|&(_, field)| field != Field::MaxSeqLen || is_servers_limit);
    let names = Vec::from_iter(columns.map(|field| (field.key(), field)).chain(flags));

    let mut found = Vec::new();
    for (key, json) in step.json().as_object().into_iter().flatten() {
        let name = key.to_lowercase().replace('-', "_");
        let place = names.iter().position(|(known, _)| *known == name);
        let Some(place) = place.filter(|_| !is_empty(json)) else { continue };
        let (field, text) = (names[place].1, plain_text(json));
        if text == "auto" {
            step.mark_read(json);
        } else if let Some(value) = Value::parse(&text, field.kind()).map(Value::into_owned) {
            found.push((place, Statement { key, json, field, value }));
        }
    }
    found.sort_by_key(|(place, _)| *place);
    found.into_iter().map(|(_, statement)| statement).collect()
}

fn is_sweep(step: &Step) -> bool {
    step.get("run_number").is_some()
}

/// Whatever is left and is no figure was swept or given as metadata, and so tells deployments apart.
pub fn add_others(step: &Step) {
    let is_sweep = is_sweep(step);
    if is_sweep {
        step.ignore(&OF_NO_CONSEQUENCE);
        step.set(Field::Notes, step.text("_benchmark_name"));
    }
    if step.peek("model") == step.get("model_id") {
        step.ignore(&["model"]);
    }
    for (key, value) in step.unread(step.json()) {
        let is_setting = match value {
            _ if is_sweep && !is_figure(key) => true,
            _ if OF_NO_CONSEQUENCE.contains(&key) || NAMES_OF_RUNS.contains(&key) => false,
            // Text is metadata even under a name like a figure's, such as `batch_wait_ms`.
            Json::String(_) => statistic_of(key).is_none(),
            Json::Bool(_) => !is_figure(key),
            _ => key.contains("_config"),
        };
        if is_setting {
            step.keep_as_setting(key, value);
        }
    }
}

/// `--metadata` gives text, and everything that the client measures is a number or a list.
pub fn is_metadata(key: &str, value: &Json) -> bool {
    key == "max_model_len" || (!is_figure(key) && (value.is_string() || value.is_boolean()))
}

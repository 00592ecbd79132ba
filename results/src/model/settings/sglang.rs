//! SGLang's `/server_info`, as a server answers it and as its benchmark copies it into a report.
//!
//! Only the fields named here are read, because the reply holds paths, addresses and at times keys.

use serde_json::Value as Json;

use super::{Setting, gpus_needed, json_text, other, set_attention_dp};
use crate::model::schema::Field;
use crate::model::table::Record;

const COLUMNS: [Setting; 12] = [
    Setting::new(Field::Tp, "/tp_size"),
    Setting::new(Field::Pp, "/pp_size"),
    Setting::new(Field::Dp, "/dp_size"),
    Setting::new(Field::Ep, "/ep_size"),
    Setting::new(Field::MaxSeqLen, "/context_length"),
    Setting::new(Field::GpuMemoryUtilization, "/mem_fraction_static"),
    Setting::new(Field::MaxNumSeqs, "/max_running_requests"),
    Setting::opposite(Field::PrefixCaching, "/disable_radix_cache"),
    Setting::size(Field::ChunkedPrefill, "/chunked_prefill_size"),
    Setting::new(Field::KvQuantization, "/kv_cache_dtype"),
    Setting::new(Field::WeightQuantization, "/quantization"),
    Setting::new(Field::SpecDecoding, "/speculative_algorithm"),
];

/// SGLang chooses these by the hardware and the model, so every value is recorded.
const CHOSEN: &str = "";

/// The other settings that change speed, each with the value that is not worth recording.
const OTHERS: &[(&str, &str)] = &[
    // Kernels.
    ("attention_backend", CHOSEN),
    ("prefill_attention_backend", CHOSEN),
    ("decode_attention_backend", CHOSEN),
    ("moe_runner_backend", CHOSEN),
    ("moe_a2a_backend", CHOSEN),
    ("deepep_mode", CHOSEN),
    ("fp8_gemm_runner_backend", CHOSEN),
    ("fp4_gemm_runner_backend", CHOSEN),
    ("dtype", CHOSEN),
    ("disable_cuda_graph", "false"),
    ("disable_decode_cuda_graph", "false"),
    ("disable_prefill_cuda_graph", "false"),
    ("cuda_graph_max_bs", CHOSEN),
    ("cuda_graph_max_bs_decode", CHOSEN),
    ("enable_torch_compile", "false"),
    ("enable_deterministic_inference", "false"),
    // Scheduling.
    ("chunked_prefill_size", CHOSEN),
    ("max_prefill_tokens", "16384"),
    ("schedule_policy", "fcfs"),
    ("schedule_conservativeness", "1.0"),
    ("disable_overlap_schedule", "false"),
    ("enable_mixed_chunk", "false"),
    ("enable_prefill_delayer", "false"),
    ("num_continuous_decode_steps", "1"),
    ("scheduler_recv_interval", "1"),
    ("stream_interval", "1"),
    ("tokenizer_worker_num", "1"),
    // Memory.
    ("page_size", "1"),
    ("max_total_tokens", CHOSEN),
    ("cpu_offload_gb", "0"),
    ("enable_hierarchical_cache", "false"),
    ("enable_lmcache", "false"),
    ("enable_lora", "false"),
    // Parallelism that adds no GPUs, and communication.
    ("nnodes", "1"),
    ("dcp_size", "1"),
    ("attn_cp_size", "1"),
    ("moe_dp_size", "1"),
    ("moe_dense_tp_size", CHOSEN),
    ("enable_dp_lm_head", "false"),
    ("enable_eplb", "false"),
    ("ep_num_redundant_experts", "0"),
    ("enable_two_batch_overlap", "false"),
    ("enable_single_batch_overlap", "false"),
    ("enable_symm_mem", "false"),
    ("disable_custom_all_reduce", "false"),
    // Speculation.
    ("speculative_draft_model_path", CHOSEN),
    ("speculative_num_steps", CHOSEN),
    ("speculative_eagle_topk", CHOSEN),
    ("speculative_num_draft_tokens", CHOSEN),
    ("frontend", "python"),
];

/// The worker whose `version` and `model_path` stand for the deployment's.
///
/// One kind of router lists every worker under `prefill` and `decode`. Any other reply is a
/// worker's own.
pub fn main_worker(server_info: &Json) -> &Json {
    let listed = ["/decode/0", "/prefill/0"].iter().find_map(|list| server_info.pointer(list));
    listed.unwrap_or(server_info)
}

/// Reads the setting columns from a worker's or a router's `server_info`.
pub fn columns(server_info: &Json) -> Record {
    let mut found = worker_columns(main_worker(server_info));
    if let Some((prefill, decode)) =
        server_info["prefill"].as_array().zip(server_info["decode"].as_array())
    {
        found.set(Field::Disaggregated, true);
        found.set(Field::Gpus, None::<i64>);
        found.set(Field::PrefillGpus, gpus_of_all(prefill));
        found.set(Field::DecodeGpus, gpus_of_all(decode));
        if let Some(worker) = prefill.first() {
            add_prefill_differences(&mut found, worker, main_worker(server_info));
        }
    } else if matches!(server_info["disaggregation_mode"].as_str(), Some("prefill" | "decode")) {
        // The usual router passes on one worker's reply, which says nothing of the others.
        found.set(Field::Disaggregated, true);
        found.set(Field::Gpus, None::<i64>);
    } else if server_info["router_manager"] == true {
        found.set(Field::GpusUnknown, true);
    }
    found
}

/// The fields of a worker's `server_info` that no column takes, and that may yet change its speed.
pub fn unread(worker: &Json) -> impl Iterator<Item = (&str, &Json)> {
    const READ_APART: [&str; 5] =
        ["version", "model_path", "attn_dp_size", "enable_dp_attention", "disaggregation_mode"];
    const ADDRESS_AND_KEY_ENDINGS: [&str; 4] = ["_port", "_ports", "_addr", "_key"];
    /// These may change from one start of a server to the next.
    const INCIDENTAL: [&str; 11] = [
        "host",
        "port",
        "random_seed",
        "base_gpu_id",
        "status",
        "startup_time",
        "launch_command",
        "internal_states",
        "last_gen_throughput",
        "max_total_num_tokens",
        "max_req_input_len",
    ];
    let is_read = |name: &str| {
        READ_APART.contains(&name)
            || OTHERS.iter().any(|&(other, _)| other == name)
            || COLUMNS.iter().any(|column| column.name().strip_prefix('/') == Some(name))
    };
    let is_incidental = |name: &str| {
        INCIDENTAL.contains(&name) || ADDRESS_AND_KEY_ENDINGS.iter().any(|end| name.ends_with(end))
    };
    let fields = worker.as_object().into_iter().flatten().map(|(name, value)| (&**name, value));
    fields.filter(move |(name, _)| !is_read(name) && !is_incidental(name))
}

fn worker_columns(worker: &Json) -> Record {
    let mut found = Setting::read_json(&COLUMNS, worker);
    // Before 1.0, a switch turned `dp_size` into the number of attention ranks.
    let older_ranks = || found.number(Field::Dp).filter(|_| worker["enable_dp_attention"] == true);
    let ranks = worker["attn_dp_size"].as_f64().filter(|&ranks| ranks > 1.0).or_else(older_ranks);
    set_attention_dp(&mut found, ranks.unwrap_or(1.0));
    other::add_unusual(&mut found, OTHERS, |name| worker.get(name).map(json_text));
    found
}

fn gpus_of_all(workers: &[Json]) -> Option<i64> {
    let gpus = workers.iter().map(|worker| gpus_needed(&worker_columns(worker)));
    gpus.sum::<Option<f64>>().filter(|&gpus| gpus > 0.0).map(|gpus| gpus as i64)
}

/// The columns describe the decode workers, so what sets the prefill workers apart is listed.
fn add_prefill_differences(found: &mut Record, prefill: &Json, decode: &Json) {
    let layout = ["tp_size", "pp_size", "dp_size", "ep_size", "attn_dp_size"];
    for name in layout.into_iter().chain(OTHERS.iter().map(|&(name, _)| name)) {
        if prefill[name] != decode[name] {
            other::add(found, &format!("prefill.{name}"), &json_text(&prefill[name]));
        }
    }
}

//! vLLM, with either of its front ends, and vllm-router.

use serde_json::Value;
use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::{self, Setting, other};
use servescope_results::{Field, Record};

use super::common::{
    Backend, CacheBypass, Flags, LaunchSyntax, Metrics, Series, WorkerList, prometheus,
    settings_in_labels,
};

pub const BACKEND: Backend = Backend {
    key: "vllm",
    name: "vLLM",
    owners: &["vllm", "vllm-frontend-rs"],
    context: Some("/max_model_len"),
    settings: front_end,
    settings_in_completion: Some(parallelism),
    workers: Some(WorkerList::ROUTER),
    takes_running_usage: true,
    cache_bypass: Some(CacheBypass::by_salt("0.9.0")),
    metrics: Some(METRICS),
    launch: LAUNCH,
    ..Backend::USUAL
};

fn front_end(details: &Value) -> Record {
    let mut found = Record::default();
    if details.get("rust_frontend_version").is_some() {
        other::add(&mut found, "frontend", "rust");
    }
    found
}

/// Reads a completion's fingerprint, such as `vllm-0.35.0-tp8-dp2-ep-1a2b3c4d`. `known` may hold a
/// PCP from the launch command, which the fingerprint leaves out.
fn parallelism(stream: &str, known: &Record) -> Record {
    const DEGREES: [Setting; 3] = [
        Setting::new(Field::Tp, "tp"),
        Setting::new(Field::Pp, "pp"),
        Setting::new(Field::Dp, "dp"),
    ];
    let fingerprint = |line: &str| {
        let event: Value = serde_json::from_str(line.strip_prefix("data:")?).ok()?;
        Some(event["system_fingerprint"].as_str()?.strip_prefix("vllm-")?.to_owned())
    };
    let fingerprint = stream.lines().find_map(fingerprint).unwrap_or_default();
    // A degree of 1 is left out, but so is every degree in one mode, so absence says nothing.
    let mut found = Setting::read_all(&DEGREES, |name| {
        fingerprint.split('-').find_map(|part| part.strip_prefix(name)).map(str::to_owned)
    });
    if fingerprint.split('-').any(|part| part == "ep") {
        // The experts are spread over all ranks of one pipeline stage.
        let degrees = [found.number(Field::Tp), found.number(Field::Dp), known.number(Field::Pcp)];
        let ranks = degrees.into_iter().flatten().reduce(|a, b| a * b);
        found.set(Field::Ep, ranks.map(|ranks| ranks as i64));
    }
    found
}

const METRICS: Metrics = Metrics {
    names: &[
        (Signal::Waiting, "vllm:num_requests_waiting"),
        (Signal::Running, "vllm:num_requests_running"),
        (Signal::KvUse, "vllm:kv_cache_usage_perc"),
        (Signal::KvUse, "vllm:gpu_cache_usage_perc"),
        (Signal::Preemptions, "vllm:num_preemptions_total"),
        (Signal::CacheHits, "vllm:prefix_cache_hits_total"),
        (Signal::CacheQueries, "vllm:prefix_cache_queries_total"),
        (Signal::DraftsAccepted, "vllm:spec_decode_num_accepted_tokens_total"),
        (Signal::Drafts, "vllm:spec_decode_num_draft_tokens_total"),
        (Signal::OutputTokens, "vllm:generation_tokens_total"),
        (Signal::PromptTokens, "vllm:prompt_tokens_total"),
    ],
    settings: cache_settings,
    transferred_tokens: Some(Series {
        metric: "vllm:prompt_tokens_by_source_total",
        label: "source",
        value: "external_kv_transfer",
    }),
    ..Metrics::USUAL
};

/// Reads the labels of the metric that describes the KV cache.
fn cache_settings(page: &str) -> Record {
    const METRIC: &str = "vllm:cache_config_info";
    const COLUMNS: &[Setting] = &[
        Setting::new(Field::GpuMemoryUtilization, "gpu_memory_utilization"),
        Setting::new(Field::PrefixCaching, "enable_prefix_caching"),
        Setting::new(Field::KvQuantization, "cache_dtype"),
    ];
    /// The other labels that change speed, each with the value that is not worth recording.
    const OTHERS: [(&str, &str); 4] = [
        ("num_gpu_blocks_override", "none"),
        ("kv_cache_memory_bytes", "none"),
        ("kv_offloading_size", "none"),
        ("cpu_offload_gb", "0"),
    ];
    let mut found = settings_in_labels(page, &[(METRIC, COLUMNS)]);
    if let Some(cache) = prometheus::lines_of(page, METRIC).first() {
        other::add_unusual(&mut found, &OTHERS, |name| cache.label(name).map(str::to_owned));
        if cache.label("user_specified_block_size") == Some("True") {
            other::add(&mut found, "block_size", cache.label("block_size").unwrap_or_default());
        }
    }
    found
}

const LAUNCH: LaunchSyntax = LaunchSyntax {
    programs: &["vllm", "vllm.entrypoints.openai.api_server"],
    name_parts: &["vllm"],
    key_variable: Some("VLLM_API_KEY"),
    checkpoint_flags: &["--model"],
    alias_flags: &["--served-model-name"],
    names_model_by_path: true,
    settings: &[
        Setting::new(Field::Tp, "--tensor-parallel-size"),
        Setting::new(Field::Pp, "--pipeline-parallel-size"),
        Setting::new(Field::Dp, "--data-parallel-size"),
        Setting::new(Field::Pcp, "--prefill-context-parallel-size"),
        Setting::new(Field::MaxSeqLen, "--max-model-len"),
        Setting::new(Field::GpuMemoryUtilization, "--gpu-memory-utilization"),
        Setting::new(Field::GpuMemoryUtilization, "--device-memory-utilization"),
        Setting::new(Field::MaxNumSeqs, "--max-num-seqs"),
        Setting::new(Field::PrefixCaching, "--enable-prefix-caching"),
        Setting::new(Field::PrefixCaching, "--no-disable-prefix-caching"),
        Setting::opposite(Field::PrefixCaching, "--disable-prefix-caching"),
        Setting::opposite(Field::PrefixCaching, "--no-enable-prefix-caching"),
        Setting::new(Field::ChunkedPrefill, "--enable-chunked-prefill"),
        Setting::opposite(Field::ChunkedPrefill, "--disable-chunked-prefill"),
        Setting::opposite(Field::ChunkedPrefill, "--no-enable-chunked-prefill"),
        Setting::new(Field::Precision, "--dtype"),
        Setting::new(Field::KvQuantization, "--kv-cache-dtype"),
        Setting::new(Field::WeightQuantization, "--quantization"),
        Setting::new(Field::SpecDecoding, "--spec-method"),
    ],
    add_derived_settings,
    short_flags: &[
        ("-tp", "--tensor-parallel-size"),
        ("-pp", "--pipeline-parallel-size"),
        ("-dp", "--data-parallel-size"),
        ("-pcp", "--prefill-context-parallel-size"),
        ("-ep", "--enable-expert-parallel"),
        ("-dpn", "--data-parallel-rank"),
        ("-dpe", "--data-parallel-external-lb"),
        ("-dph", "--data-parallel-hybrid-lb"),
        ("-dpm", "--data-parallel-multi-port-external-lb"),
        ("-sc", "--speculative-config"),
    ],
    // To most other programs, `-q` means quiet.
    ambiguous_short_flags: &[("-q", "--quantization")],
    abbreviated_flags: Some(&[
        &["--model", "--served-model-name", "--port", "--api-key", "--kv-transfer-config"],
        &SPECULATION_FLAGS,
        &EXPERT_SWITCHES,
        &OUTSIDE_BALANCING,
    ]),
};

/// Any of these turns speculative decoding on.
const SPECULATION_FLAGS: [&str; 3] = ["--speculative-config", "--spec-model", "--spec-tokens"];
/// The last of these decides, and only the first turns it on.
const EXPERT_SWITCHES: [&str; 3] =
    ["--enable-expert-parallel", "--disable-expert-parallel", "--no-enable-expert-parallel"];
/// With these, vLLM's data-parallel ranks answer at several addresses. It is not known whether the
/// load goes to one of them or, through a balancer, to all.
const OUTSIDE_BALANCING: [&str; 4] = [
    "--data-parallel-rank",
    "--data-parallel-external-lb",
    "--data-parallel-hybrid-lb",
    "--data-parallel-multi-port-external-lb",
];

fn add_derived_settings(flags: &Flags, found: &mut Record) {
    if flags.has_any(&SPECULATION_FLAGS) && found.get(Field::SpecDecoding).is_null() {
        found.set(Field::SpecDecoding, speculation_method(flags));
    }
    if flags.last_of(&EXPERT_SWITCHES) == Some(EXPERT_SWITCHES[0]) {
        let degrees = [Field::Tp, Field::Dp, Field::Pcp].map(|field| found.number(field));
        let ranks: f64 = degrees.into_iter().flatten().product();
        found.set(Field::Ep, Some(ranks as i64).filter(|&ranks| ranks > 1));
    }
    if flags.all_values("--kv-transfer-config").any(is_disaggregated) {
        found.set(Field::Disaggregated, true);
    }
    if OUTSIDE_BALANCING.iter().any(|flag| flags.has(flag)) {
        found.set(Field::GpusUnknown, true);
    }
}

/// Without a named method, vLLM goes by the draft model, which only it can open.
fn speculation_method(flags: &Flags) -> String {
    let field = |name| speculative_field(flags, name);
    let model = field("model").or(flags.value_of("--spec-model").map(Into::into));
    let method = field("method").or(model.filter(|model| model == "ngram"));
    method.filter(|method| settings::is_word(method)).unwrap_or("draft".into())
}

/// A field of `--speculative-config`, which may also be given as `--flag.field VALUE`.
fn speculative_field(flags: &Flags, field: &str) -> Option<String> {
    let in_json = || {
        let json: Value = serde_json::from_str(flags.value_of("--speculative-config")?).ok()?;
        json[field].as_str().map(str::to_owned)
    };
    flags.value_of(&format!("--speculative-config.{field}")).map(str::to_owned).or_else(in_json)
}

/// Whether a `--kv-transfer-config` is that of a worker that only prefills or only decodes.
fn is_disaggregated(transfer_config: &str) -> bool {
    // Both kinds of worker give the last of these the role `kv_both`, as a mere cache would.
    const WORDS: [&str; 3] = ["kv_producer", "kv_consumer", "NixlConnector"];
    // The words may stand at any depth, because one connector can hold others.
    WORDS.iter().any(|word| transfer_config.contains(word))
}

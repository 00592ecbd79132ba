//! The serving software that servescope recognises, and where each tells about itself.

use servescope_results::Field;

use super::Setting;

#[derive(Debug, PartialEq)]
pub struct Backend {
    /// The `backend` column.
    pub key: &'static str,
    /// Stands before the number in the `version` column.
    pub name: &'static str,
    /// `owned_by` in `/v1/models`. Without a match, a backend is known by its `routes` answering.
    pub owner: Option<&'static str>,
    /// Tried in order. Only routes that change nothing belong here: several servers flush caches
    /// or start profilers on a GET.
    pub routes: &'static [&'static str],
    /// JSON pointers into that route's reply. Only these are kept, as replies may hold secrets.
    pub version: &'static str,
    pub settings: &'static [Setting],
    /// A pointer that only this backend's reply has.
    pub signature: Option<&'static str>,
    /// Answers 503 until the server is ready, where the model is listed before that.
    pub ready: Option<&'static str>,
    pub metrics: Option<Metrics>,
    pub takes_ignore_eos: bool,
    pub takes_running_usage: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Metrics {
    pub route: &'static str,
    /// How to turn them on.
    pub remedy: &'static str,
}

const fn metrics(remedy: &'static str) -> Option<Metrics> {
    Some(Metrics { route: "/metrics", remedy })
}

const USUAL: Backend = Backend {
    key: "",
    name: "",
    owner: None,
    routes: &["/version"],
    version: "/version",
    settings: &[],
    signature: None,
    ready: None,
    metrics: metrics("If they are elsewhere, pass --metrics-url"),
    takes_ignore_eos: true,
    takes_running_usage: false,
};

impl Backend {
    pub const SIMULATOR: Self = Self {
        key: "simulator",
        name: "simulator",
        owner: Some(crate::simulator::IDENTITY),
        settings: &[Setting::new(Field::MaxNumSeqs, "/max_num_seqs")],
        ..USUAL
    };

    pub const VLLM: Self =
        Self { key: "vllm", name: "vLLM", owner: Some("vllm"), takes_running_usage: true, ..USUAL };

    pub const ALL: [Self; 8] = [
        Self::SIMULATOR,
        Self::VLLM,
        Self {
            key: "sglang",
            name: "SGLang",
            owner: Some("sglang"),
            takes_running_usage: true,
            routes: &["/server_info", "/get_server_info"],
            settings: &[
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
            ],
            ready: Some("/ready"),
            metrics: metrics("Start it with --enable-metrics"),
            ..USUAL
        },
        Self {
            key: "tensorrt-llm",
            name: "TensorRT-LLM",
            owner: Some("tensorrt_llm"),
            metrics: Some(Metrics {
                route: "/prometheus/metrics",
                remedy: "Set return_perf_metrics and enable_iter_perf_stats in its --config",
            }),
            ..USUAL
        },
        Self { key: "dynamo", name: "Dynamo", owner: Some("nvidia"), routes: &[], ..USUAL },
        Self {
            key: "llama.cpp",
            name: "llama.cpp",
            owner: Some("llamacpp"),
            routes: &["/props"],
            version: "/build_info",
            settings: &[
                Setting::new(Field::MaxNumSeqs, "/total_slots"),
                Setting::new(Field::MaxSeqLen, "/default_generation_settings/n_ctx"),
            ],
            ready: Some("/health"),
            metrics: metrics("Start it with --metrics"),
            ..USUAL
        },
        Self {
            key: "tgi",
            name: "TGI",
            routes: &["/info"],
            settings: &[Setting::new(Field::MaxSeqLen, "/max_total_tokens")],
            signature: Some("/router"),
            takes_ignore_eos: false,
            ..USUAL
        },
        Self {
            key: "ollama",
            name: "Ollama",
            routes: &["/api/version"],
            signature: Some("/version"),
            metrics: None,
            takes_ignore_eos: false,
            ..USUAL
        },
    ];
}

//! The serving software that servescope recognises, and where each tells about itself.

use serde_json::Value;
use servescope_results::model::settings::{Setting, other, sglang};
use servescope_results::{Field, Record};

use super::workers::WorkerList;

#[derive(Debug)]
pub struct Backend {
    /// The `backend` column.
    pub key: &'static str,
    /// Stands before the number in the `version` column.
    pub name: &'static str,
    /// `owned_by` in `/v1/models`. Without a match, a backend is known by its `routes` answering.
    pub owners: &'static [&'static str],
    /// Tried in order. Only routes that change nothing belong here: several servers flush caches
    /// or start profilers on a GET.
    pub routes: &'static [&'static str],
    /// A JSON pointer into that route's reply.
    pub version: &'static str,
    /// Reads the same reply. It keeps only named fields, as replies may hold secrets.
    pub settings: fn(&Value) -> Record,
    /// How a router in front of it lists its workers.
    pub workers: Option<WorkerList>,
    /// A pointer that only this backend's reply has.
    pub signature: Option<&'static str>,
    /// Answers 503 until the server is ready, where the model is listed before that.
    pub ready: Option<&'static str>,
    pub metrics: Option<Metrics>,
    pub takes_ignore_eos: bool,
    pub takes_running_usage: bool,
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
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
    owners: &[],
    routes: &["/version"],
    version: "/version",
    settings: |_| Record::default(),
    workers: None,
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
        owners: &[crate::simulator::IDENTITY],
        settings: |reply| {
            Setting::read_json(&[Setting::new(Field::MaxNumSeqs, "/max_num_seqs")], reply)
        },
        ..USUAL
    };

    pub const VLLM: Self = Self {
        key: "vllm",
        name: "vLLM",
        owners: &["vllm", "vllm-frontend-rs"],
        settings: |reply| {
            let mut found = Record::default();
            if reply.get("rust_frontend_version").is_some() {
                other::add(&mut found, "frontend", "rust");
            }
            found
        },
        workers: Some(WorkerList::Router),
        takes_running_usage: true,
        ..USUAL
    };

    pub const OLLAMA: Self = Self {
        key: "ollama",
        name: "Ollama",
        routes: &["/api/version"],
        signature: Some("/version"),
        metrics: None,
        takes_ignore_eos: false,
        ..USUAL
    };

    pub const ALL: [Self; 8] = [
        Self::SIMULATOR,
        Self::VLLM,
        Self {
            key: "sglang",
            name: "SGLang",
            owners: &["sglang"],
            takes_running_usage: true,
            routes: &["/server_info", "/get_server_info"],
            settings: sglang::columns,
            workers: Some(WorkerList::Router),
            ready: Some("/ready"),
            metrics: metrics("Start it with --enable-metrics"),
            ..USUAL
        },
        Self {
            key: "tensorrt-llm",
            name: "TensorRT-LLM",
            owners: &["tensorrt_llm"],
            metrics: Some(Metrics {
                route: "/prometheus/metrics",
                remedy: "Set return_perf_metrics and enable_iter_perf_stats in its --config",
            }),
            ..USUAL
        },
        Self {
            key: "dynamo",
            name: "Dynamo",
            owners: &["nvidia"],
            routes: &["/openapi.json"],
            version: "/info/version",
            workers: Some(WorkerList::Dynamo),
            takes_running_usage: true,
            ..USUAL
        },
        Self {
            key: "llama.cpp",
            name: "llama.cpp",
            owners: &["llamacpp"],
            routes: &["/props"],
            version: "/build_info",
            settings: |reply| {
                let slots = Setting::new(Field::MaxNumSeqs, "/total_slots");
                let context = Setting::new(Field::MaxSeqLen, "/default_generation_settings/n_ctx");
                Setting::read_json(&[slots, context], reply)
            },
            ready: Some("/health"),
            metrics: metrics("Start it with --metrics"),
            ..USUAL
        },
        Self {
            key: "tgi",
            name: "TGI",
            routes: &["/info"],
            settings: |reply| {
                Setting::read_json(&[Setting::new(Field::MaxSeqLen, "/max_total_tokens")], reply)
            },
            signature: Some("/router"),
            takes_ignore_eos: false,
            ..USUAL
        },
        Self::OLLAMA,
    ];

    /// The backend that lists its models as `owned_by` this name.
    pub fn owning(owner: &str) -> Option<&'static Self> {
        Self::ALL.iter().find(|backend| backend.owners.contains(&owner))
    }
}

//! The serving software that servescope recognises, and where each tells about itself.

use servescope_results::Field;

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
    pub settings: &'static [(Field, &'static str)],
    /// A pointer that only this backend's reply has.
    pub signature: Option<&'static str>,
    pub takes_ignore_eos: bool,
    pub takes_running_usage: bool,
}

const USUAL: Backend = Backend {
    key: "",
    name: "",
    owner: None,
    routes: &["/version"],
    version: "/version",
    settings: &[],
    signature: None,
    takes_ignore_eos: true,
    takes_running_usage: false,
};

impl Backend {
    pub const SIMULATOR: Self = Self {
        key: "simulator",
        name: "simulator",
        owner: Some(crate::simulator::IDENTITY),
        settings: &[(Field::MaxNumSeqs, "/max_num_seqs")],
        ..USUAL
    };

    pub const ALL: [Self; 8] = [
        Self::SIMULATOR,
        Self { key: "vllm", name: "vLLM", owner: Some("vllm"), takes_running_usage: true, ..USUAL },
        Self {
            key: "sglang",
            name: "SGLang",
            owner: Some("sglang"),
            takes_running_usage: true,
            routes: &["/server_info", "/get_server_info"],
            ..USUAL
        },
        Self { key: "tensorrt-llm", name: "TensorRT-LLM", owner: Some("tensorrt_llm"), ..USUAL },
        Self { key: "dynamo", name: "Dynamo", owner: Some("nvidia"), routes: &[], ..USUAL },
        Self {
            key: "llama.cpp",
            name: "llama.cpp",
            owner: Some("llamacpp"),
            routes: &["/props"],
            version: "/build_info",
            settings: &[
                (Field::MaxNumSeqs, "/total_slots"),
                (Field::MaxSeqLen, "/default_generation_settings/n_ctx"),
            ],
            ..USUAL
        },
        Self {
            key: "tgi",
            name: "TGI",
            routes: &["/info"],
            settings: &[(Field::MaxSeqLen, "/max_total_tokens")],
            signature: Some("/router"),
            takes_ignore_eos: false,
            ..USUAL
        },
        Self {
            key: "ollama",
            name: "Ollama",
            routes: &["/api/version"],
            signature: Some("/version"),
            takes_ignore_eos: false,
            ..USUAL
        },
    ];
}

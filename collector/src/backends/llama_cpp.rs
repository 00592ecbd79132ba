//! llama.cpp's `llama-server`.

use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::Setting;
use servescope_results::{Field, Record};

use super::common::{Backend, CacheBypass, Flags, LaunchSyntax, Metrics};

pub const BACKEND: Backend = Backend {
    key: "llama.cpp",
    name: "llama.cpp",
    owners: &["llamacpp"],
    detail_routes: &["/props"],
    version: "/build_info",
    context: Some("/meta/n_ctx"),
    settings: |details| Setting::read_json(&SETTINGS, details),
    ready_route: Some("/health"),
    cache_bypass: Some(CacheBypass { field: "cache_prompt", value: || false.into(), since: None }),
    metrics: Some(METRICS),
    launch: LAUNCH,
    ..Backend::USUAL
};

const SETTINGS: [Setting; 2] = [
    Setting::new(Field::MaxNumSeqs, "/total_slots"),
    Setting::new(Field::MaxSeqLen, "/default_generation_settings/n_ctx"),
];

const METRICS: Metrics = Metrics {
    remedy: "Start it with --metrics",
    names: &[
        (Signal::Waiting, "llamacpp:requests_deferred"),
        (Signal::Running, "llamacpp:requests_processing"),
        (Signal::DraftsAccepted, "llamacpp:spec_decode_num_accepted_tokens_total"),
        (Signal::Drafts, "llamacpp:spec_decode_num_draft_tokens_total"),
        (Signal::OutputTokens, "llamacpp:tokens_predicted_total"),
        (Signal::PromptTokens, "llamacpp:prompt_tokens_total"),
    ],
    ..Metrics::USUAL
};

const LAUNCH: LaunchSyntax = LaunchSyntax {
    programs: &["llama-server"],
    name_parts: &["llama-server", "llama.cpp"],
    key_variable: Some("LLAMA_API_KEY"),
    checkpoint_flags: &["-m", "-hf", "--hf-repo", "--model"],
    alias_flags: &["--alias", "-a"],
    settings: &[
        Setting::opposite(Field::PrefixCaching, "--no-cache-prompt"),
        Setting::new(Field::KvQuantization, "--cache-type-k"),
    ],
    add_derived_settings: add_speculation,
    short_flags: &[("-ctk", "--cache-type-k"), ("-md", "--model-draft")],
    ..LaunchSyntax::UNKNOWN
};

fn add_speculation(flags: &Flags, found: &mut Record) {
    let has_draft_model = flags.has_any(&["--model-draft", "--spec-draft-model"]);
    if has_draft_model && found.get(Field::SpecDecoding).is_null() {
        found.set(Field::SpecDecoding, "draft");
    }
}

//! servescope's own simulator.

use servescope_results::Field;
use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::{Setting, other};

use super::common::{Backend, Metrics};

/// It is in each of the simulator's replies, so that no row measured there can pass for real hardware.
pub const IDENTITY: &str = "servescope-simulator";

pub const BACKEND: Backend = Backend {
    key: "simulator",
    name: "simulator",
    is_simulated: true,
    owners: &[IDENTITY],
    context: Some("/max_model_len"),
    settings: |details| {
        let mut found =
            Setting::read_json(&[Setting::new(Field::MaxNumSeqs, "/max_num_seqs")], details);
        for (name, value) in details["unusual_settings"].as_object().into_iter().flatten() {
            other::add(&mut found, name, value.as_str().unwrap_or_default());
        }
        found
    },
    metrics: Some(Metrics {
        names: &[
            (Signal::Waiting, "simulator:requests_waiting"),
            (Signal::Running, "simulator:requests_running"),
            (Signal::KvUse, "simulator:kv_cache_usage"),
            (Signal::OutputTokens, "simulator:output_tokens_total"),
            (Signal::PromptTokens, "simulator:prompt_tokens_total"),
        ],
        ..Metrics::USUAL
    }),
    ..Backend::USUAL
};

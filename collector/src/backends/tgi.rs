//! Hugging Face's Text Generation Inference.

use servescope_results::Field;
use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::Setting;

use super::common::{Backend, Metrics};

pub const BACKEND: Backend = Backend {
    key: "tgi",
    name: "TGI",
    signature: Some("/router"),
    detail_routes: &["/info"],
    settings: |details| {
        Setting::read_json(&[Setting::new(Field::MaxSeqLen, "/max_total_tokens")], details)
    },
    takes_ignore_eos: false,
    metrics: Some(Metrics {
        names: &[(Signal::Waiting, "tgi_queue_size"), (Signal::Running, "tgi_batch_current_size")],
        ..Metrics::USUAL
    }),
    ..Backend::USUAL
};

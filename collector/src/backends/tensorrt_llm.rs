//! NVIDIA TensorRT-LLM's `trtllm-serve`.

use servescope_results::Field;
use servescope_results::measure::readings::Signal;
use servescope_results::model::settings::Setting;

use super::common::{Backend, LaunchSyntax, Metrics, settings_in_labels};

pub const BACKEND: Backend = Backend {
    key: "tensorrt-llm",
    name: "TensorRT-LLM",
    owners: &["tensorrt_llm"],
    metrics: Some(METRICS),
    launch: LAUNCH,
    ..Backend::USUAL
};

const METRICS: Metrics = Metrics {
    // It is not `/metrics`, where a GET empties a queue of statistics.
    route: "/prometheus/metrics",
    remedy: "Set return_perf_metrics and enable_iter_perf_stats in its --config",
    names: &[
        (Signal::Waiting, "trtllm_num_requests_waiting"),
        (Signal::Running, "trtllm_num_requests_running"),
        (Signal::KvUse, "trtllm_kv_cache_utilization"),
        (Signal::CacheHits, "trtllm_prompt_cached_tokens_total"),
        (Signal::CacheQueries, "trtllm_prompt_tokens_total"),
        (Signal::DraftsAccepted, "trtllm_spec_decode_num_accepted_tokens_total"),
        (Signal::Drafts, "trtllm_spec_decode_num_draft_tokens_total"),
        (Signal::OutputTokens, "trtllm_generation_tokens_total"),
        (Signal::PromptTokens, "trtllm_prompt_tokens_total"),
    ],
    settings: |page| settings_in_labels(page, SETTINGS_IN_LABELS),
    ..Metrics::USUAL
};

const SETTINGS_IN_LABELS: &[(&str, &[Setting])] = &[
    (
        "trtllm_model_config_info",
        &[
            Setting::new(Field::MaxSeqLen, "max_model_len"),
            Setting::new(Field::WeightQuantization, "quantization"),
        ],
    ),
    (
        "trtllm_parallel_config_info",
        &[
            Setting::new(Field::Tp, "tensor_parallel_size"),
            Setting::new(Field::Pp, "pipeline_parallel_size"),
            Setting::new(Field::Ep, "expert_parallel_size"),
            Setting::new(Field::Gpus, "gpu_count"),
        ],
    ),
    ("trtllm_speculative_config_info", &[Setting::new(Field::SpecDecoding, "spec_method")]),
    (
        "trtllm_kv_cache_config_info",
        &[
            Setting::new(Field::PrefixCaching, "enable_block_reuse"),
            Setting::new(Field::KvQuantization, "cache_dtype"),
        ],
    ),
];

const LAUNCH: LaunchSyntax = LaunchSyntax {
    programs: &["trtllm-serve"],
    name_parts: &["trtllm", "tensorrt-llm"],
    // Its other flags, such as `--tp_size`, are spelt as vLLM's or SGLang's, and are read as theirs.
    settings: &[
        Setting::new(Field::Ep, "--moe-expert-parallel-size"),
        Setting::new(Field::MaxSeqLen, "--max-seq-len"),
        Setting::new(Field::MaxNumSeqs, "--max-batch-size"),
    ],
    ..LaunchSyntax::UNKNOWN
};

#[cfg(test)]
mod tests {
    use servescope_results::Record;

    use super::*;

    #[test]
    fn its_settings_are_read_in_labels() {
        let page = r#"
            trtllm_parallel_config_info{tensor_parallel_size="4",pipeline_parallel_size="1",gpu_count="8"} 1
            trtllm_kv_cache_config_info{enable_block_reuse="False",cache_dtype="auto"} 1"#;
        let expected = Record::default()
            .with(Field::Tp, 4)
            .with(Field::Gpus, 8)
            .with(Field::PrefixCaching, false);
        assert_eq!((METRICS.settings)(page), expected);
    }
}

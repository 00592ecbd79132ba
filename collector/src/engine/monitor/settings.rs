//! The settings that a server tells on its page of metrics.

use servescope_results::model::settings::{Setting, other};
use servescope_results::{Field, Record};

use super::prometheus::{self, Sample};
use super::server::Role;

const VLLM_CACHE: &str = "vllm:cache_config_info";

/// Metrics whose labels are settings.
const IN_LABELS: [(&str, &[Setting]); 5] = [
    (
        VLLM_CACHE,
        &[
            Setting::new(Field::GpuMemoryUtilization, "gpu_memory_utilization"),
            Setting::new(Field::PrefixCaching, "enable_prefix_caching"),
            Setting::new(Field::KvQuantization, "cache_dtype"),
        ],
    ),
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

/// Labels of vLLM's that change speed, each with the value that is not worth recording.
const VLLM_OTHERS: [(&str, &str); 4] = [
    ("num_gpu_blocks_override", "none"),
    ("kv_cache_memory_bytes", "none"),
    ("kv_offloading_size", "none"),
    ("cpu_offload_gb", "0"),
];

pub fn read(page: &str) -> Record {
    let samples = |metric: &str| prometheus::parse(page, |name| name == metric);
    let label = |sample: &Sample, name: &str| sample.label(name).map(str::to_owned);
    let mut found = Record::default();
    for (metric, settings) in IN_LABELS {
        if let Some(sample) = samples(metric).first() {
            found.extend(Setting::read_all(settings, |name| label(sample, name)));
        }
    }
    if let Some(cache) = samples(VLLM_CACHE).first() {
        other::add_unusual(&mut found, &VLLM_OTHERS, |name| label(cache, name));
        if cache.label("user_specified_block_size") == Some("True") {
            other::add(&mut found, "block_size", cache.label("block_size").unwrap_or_default());
        }
    }

    // Dynamo has a gauge for each model. With several models, it is not known which is ours.
    let of_dynamo = |name: &str| match &samples(&format!("dynamo_frontend_model_{name}"))[..] {
        [only] => Some(only.value.to_string()),
        _ => None,
    };
    found.extend(Setting::read_all(&[Setting::new(Field::MaxNumSeqs, "max_num_seqs")], of_dynamo));
    other::add_unusual(&mut found, &[("max_num_batched_tokens", "0")], of_dynamo);
    found.with(Field::Disaggregated, (Role::of_page(page) != Role::Whole).then_some(true))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tensorrt_llm_tells_its_settings_in_labels() {
        let page = r#"
            trtllm_parallel_config_info{tensor_parallel_size="4",pipeline_parallel_size="1",gpu_count="8"} 1
            trtllm_kv_cache_config_info{enable_block_reuse="False",cache_dtype="auto"} 1"#;
        let expected = Record::default()
            .with(Field::Tp, 4)
            .with(Field::Gpus, 8)
            .with(Field::PrefixCaching, false);
        assert_eq!(read(page), expected);
    }
}

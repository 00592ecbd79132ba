//! What each backend calls its metrics, and how the series of several engines make one value.

use servescope_results::measure::readings::{Signal, Values};
use servescope_results::table::group_by;
use servescope_results::{Field, Record};

use super::prometheus::{self, Sample};
use crate::probe::Setting;

/// The first name that a page has is used.
const NAMES: [(Signal, &[&str]); 11] = [
    (
        Signal::Waiting,
        &[
            "vllm:num_requests_waiting",
            "sglang:num_queue_reqs",
            "trtllm_num_requests_waiting",
            "llamacpp:requests_deferred",
            "dynamo_frontend_queued_requests",
            "tgi_queue_size",
            "simulator:requests_waiting",
        ],
    ),
    (
        Signal::Running,
        &[
            "vllm:num_requests_running",
            "sglang:num_running_reqs",
            "trtllm_num_requests_running",
            "llamacpp:requests_processing",
            "tgi_batch_current_size",
            "simulator:requests_running",
        ],
    ),
    (
        Signal::KvUse,
        &[
            "vllm:kv_cache_usage_perc",
            "vllm:gpu_cache_usage_perc",
            "sglang:token_usage",
            "trtllm_kv_cache_utilization",
        ],
    ),
    (Signal::Preemptions, &["vllm:num_preemptions_total", "sglang:num_retracted_requests_total"]),
    (
        Signal::CacheHits,
        &[
            "vllm:prefix_cache_hits_total",
            "sglang:cached_tokens_total",
            "trtllm_prompt_cached_tokens_total",
        ],
    ),
    (
        Signal::CacheQueries,
        &[
            "vllm:prefix_cache_queries_total",
            "sglang:prompt_tokens_total",
            "trtllm_prompt_tokens_total",
        ],
    ),
    (
        Signal::DraftsAccepted,
        &[
            "vllm:spec_decode_num_accepted_tokens_total",
            "trtllm_spec_decode_num_accepted_tokens_total",
            "llamacpp:spec_decode_num_accepted_tokens_total",
        ],
    ),
    (
        Signal::Drafts,
        &[
            "vllm:spec_decode_num_draft_tokens_total",
            "trtllm_spec_decode_num_draft_tokens_total",
            "llamacpp:spec_decode_num_draft_tokens_total",
        ],
    ),
    (Signal::Acceptance, &["sglang:spec_accept_rate"]),
    (
        Signal::OutputTokens,
        &[
            "vllm:generation_tokens_total",
            "sglang:generation_tokens_total",
            "trtllm_generation_tokens_total",
            "llamacpp:tokens_predicted_total",
            "simulator:output_tokens_total",
        ],
    ),
    (
        Signal::PromptTokens,
        &[
            "vllm:prompt_tokens_total",
            "sglang:prompt_tokens_total",
            "trtllm_prompt_tokens_total",
            "llamacpp:prompt_tokens_total",
            "simulator:prompt_tokens_total",
        ],
    ),
];

/// Metrics whose labels are settings.
const SETTINGS: [(&str, &[Setting]); 5] = [
    (
        "vllm:cache_config_info",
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

/// The ranks of one engine all report the same requests.
const RANK_LABELS: [&str; 3] = ["tp_rank", "pp_rank", "moe_ep_rank"];

fn is_known(name: &str) -> bool {
    NAMES.iter().any(|(_, names)| names.contains(&name))
}

pub fn values(page: &str) -> Values {
    let samples = prometheus::parse(page, is_known);
    let mut values = Values::default();
    for (signal, names) in NAMES {
        values[signal] = names.iter().find_map(|name| {
            one_value(signal, samples.iter().filter(|sample| sample.name == *name).collect())
        });
    }
    values
}

fn one_value(signal: Signal, mut series: Vec<&Sample>) -> Option<f64> {
    // Beside a gauge's total, SGLang breaks it down by priority.
    let is_total = |sample: &&Sample| sample.label("priority").is_none();
    if !series.first()?.name.ends_with("_total") && series.iter().any(is_total) {
        series.retain(is_total);
    }
    let engines = group_by(series, |sample| {
        Vec::from_iter(sample.labels.iter().filter(|(name, _)| !RANK_LABELS.contains(name)))
    });
    let highest = |ranks: &Vec<&Sample>| ranks.iter().map(|rank| rank.value).fold(0.0, f64::max);
    let sum: f64 = engines.iter().map(highest).sum();
    Some(if signal.is_share() { 100.0 * sum / engines.len() as f64 } else { sum })
}

pub fn settings(page: &str) -> Record {
    let mut found = Record::default();
    for (metric, settings) in SETTINGS {
        if let Some(sample) = prometheus::parse(page, |name| name == metric).first() {
            found.extend(Setting::read_all(settings, |label| {
                sample.label(label).map(str::to_owned)
            }));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn engines_add_up_and_their_ranks_and_priorities_count_once() {
        let page = r#"
            sglang:num_queue_reqs{dp_rank="0",tp_rank="0",priority=""} 5
            sglang:num_queue_reqs{dp_rank="0",tp_rank="1",priority=""} 5
            sglang:num_queue_reqs{dp_rank="0",tp_rank="0",priority="7"} 4
            sglang:num_queue_reqs{dp_rank="1",tp_rank="2",priority=""} 2
            sglang:token_usage{dp_rank="0"} 0.5
            sglang:token_usage{dp_rank="1"} 1.0
            sglang:generation_tokens_total{is_streaming="true"} 900
            sglang:generation_tokens_total{is_streaming="false"} 100"#;
        let found = values(page);
        let signals = [Signal::Waiting, Signal::KvUse, Signal::OutputTokens, Signal::Running];
        assert_eq!(
            signals.map(|signal| found[signal]),
            [Some(7.0), Some(75.0), Some(1000.0), None]
        );
    }

    #[test]
    fn tensorrt_llm_tells_its_settings_in_labels() {
        let page = r#"
            trtllm_parallel_config_info{tensor_parallel_size="4",pipeline_parallel_size="1",gpu_count="8"} 1
            trtllm_kv_cache_config_info{enable_block_reuse="False",cache_dtype="auto"} 1"#;
        let expected = Record::default()
            .with(Field::Tp, 4)
            .with(Field::Gpus, 8)
            .with(Field::PrefixCaching, false);
        assert_eq!(settings(page), expected);
    }
}

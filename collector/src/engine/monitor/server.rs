//! What each backend calls its metrics, and how the series of several engines make one value.

use servescope_results::measure::readings::{Signal, Values};
use servescope_results::model::table::group_by;

use super::prometheus::{self, Sample};

const SGLANG_QUEUE: &str = "sglang:num_queue_reqs";
const SGLANG_BATCH: &str = "sglang:num_running_reqs";
const DYNAMO_PROMPT_TOKENS: &str = "dynamo_frontend_input_sequence_tokens_sum";
const VLLM_PROMPT_SOURCES: &str = "vllm:prompt_tokens_by_source_total";

/// The first name that a page has is used.
///
/// Dynamo's `queued_requests` is not a queue: it counts a request until its first token, even while
/// a worker is processing its prompt.
const NAMES: [(Signal, &[&str]); 11] = [
    (
        Signal::Waiting,
        &[
            "vllm:num_requests_waiting",
            SGLANG_QUEUE,
            "trtllm_num_requests_waiting",
            "llamacpp:requests_deferred",
            "tgi_queue_size",
            "simulator:requests_waiting",
        ],
    ),
    (
        Signal::Running,
        &[
            "vllm:num_requests_running",
            SGLANG_BATCH,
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
            "dynamo_frontend_cached_tokens_sum",
        ],
    ),
    (
        Signal::CacheQueries,
        &[
            "vllm:prefix_cache_queries_total",
            "sglang:prompt_tokens_total",
            "trtllm_prompt_tokens_total",
            DYNAMO_PROMPT_TOKENS,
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
            "dynamo_frontend_output_tokens_total",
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
            DYNAMO_PROMPT_TOKENS,
            "llamacpp:prompt_tokens_total",
            "simulator:prompt_tokens_total",
        ],
    ),
];

/// The ranks of one engine all report the same requests.
const RANK_LABELS: [&str; 3] = ["tp_rank", "pp_rank", "moe_ep_rank"];

/// The part of a request that a worker handles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Whole,
    Prefill,
    Decode,
}

impl Role {
    pub fn of_page(page: &str) -> Self {
        Self::of(&prometheus::parse(page, is_known))
    }

    /// Only SGLang labels its workers.
    fn of(samples: &[Sample]) -> Self {
        let is_listed = |role| samples.iter().any(|s| s.label("engine_type") == Some(role));
        match (is_listed("prefill"), is_listed("decode")) {
            (true, false) => Self::Prefill,
            (false, true) => Self::Decode,
            _ => Self::Whole,
        }
    }

    /// A request passes through both kinds of worker, and each counts its tokens. The decode worker
    /// sees it end, and only the prefill worker looks for its prompt in a cache.
    fn accounts_for(self, signal: Signal) -> bool {
        use Signal::{Acceptance, Drafts, DraftsAccepted, OutputTokens, PromptTokens};
        match signal {
            OutputTokens | PromptTokens | Drafts | DraftsAccepted | Acceptance => {
                self != Self::Prefill
            }
            Signal::CacheHits | Signal::CacheQueries => self != Self::Decode,
            _ => true,
        }
    }
}

/// What one page says at one time.
pub struct Snapshot {
    pub values: Values,
    role: Role,
    /// Prompt tokens that vLLM did not process itself but was sent.
    transferred_tokens: f64,
    /// When the process that answered started, where it tells.
    process_start: Option<f64>,
}

fn is_known(name: &str) -> bool {
    NAMES.iter().any(|(_, names)| names.contains(&name))
}

impl Snapshot {
    /// Unless SGLang `logs_every_step`, it refreshes its queue and batch only every 40 steps and as
    /// a prompt is processed. That is just when a request has left, so both would read too low.
    pub fn of(page: &str, logs_every_step: bool) -> Self {
        const PROCESS_START: &str = "process_start_time_seconds";
        const DYNAMO_MARK: &str = "dynamo_frontend_disconnected_clients";
        let samples = prometheus::parse(page, |name| {
            is_known(name) || [PROCESS_START, DYNAMO_MARK, VLLM_PROMPT_SOURCES].contains(&name)
        });
        let series = |name: &str| Vec::from_iter(samples.iter().filter(|s| s.name == name));
        let is_fresh =
            |name: &&&str| logs_every_step || ![SGLANG_QUEUE, SGLANG_BATCH].contains(name);

        let mut values = Values::default();
        for (signal, names) in NAMES {
            let mut names = names.iter().filter(is_fresh);
            values[signal] = names.find_map(|name| one_value(signal, series(name)));
        }
        // Dynamo lists no counter until its first request.
        if !series(DYNAMO_MARK).is_empty() {
            for signal in [Signal::OutputTokens, Signal::PromptTokens] {
                values[signal].get_or_insert(0.0);
            }
        }
        let sources = series(VLLM_PROMPT_SOURCES).into_iter();
        let transferred = sources.filter(|s| s.label("source") == Some("external_kv_transfer"));
        Self {
            values,
            role: Role::of(&samples),
            transferred_tokens: transferred.map(|sample| sample.value).sum(),
            process_start: series(PROCESS_START).first().map(|sample| sample.value),
        }
    }

    /// Whether one process can have given this page after `earlier`.
    pub fn can_follow(&self, earlier: &Self) -> bool {
        let has_grown = |signal| self.values[signal] >= earlier.values[signal];
        self.process_start == earlier.process_start
            && has_grown(Signal::OutputTokens)
            && has_grown(Signal::PromptTokens)
    }
}

/// The pages of all workers as one.
pub fn pooled(pages: &[Snapshot]) -> Values {
    let mut pooled = Values::default();
    for (signal, _) in NAMES {
        let accounting = pages.iter().filter(|page| page.role.accounts_for(signal));
        let parts = Vec::from_iter(accounting.map(|page| page.values));
        pooled[signal] = Values::pooled(&parts)[signal];
    }
    // A prompt that one of vLLM's workers was sent has been counted by the worker that sent it.
    if let (Some(prompt_tokens), [_, _, ..]) = (&mut pooled[Signal::PromptTokens], pages) {
        *prompt_tokens -= pages.iter().map(|page| page.transferred_tokens).sum::<f64>();
    }
    pooled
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
        let found = Snapshot::of(page, true).values;
        let signals = [Signal::Waiting, Signal::KvUse, Signal::OutputTokens, Signal::Running];
        assert_eq!(
            signals.map(|signal| found[signal]),
            [Some(7.0), Some(75.0), Some(1000.0), None]
        );
    }

    #[test]
    fn a_request_that_passes_through_two_workers_counts_once() {
        let sglang = |role: &str, output: u32, accepted: f64| {
            let page = format!(
                r#"sglang:prompt_tokens_total{{engine_type="{role}"}} 1000
                sglang:cached_tokens_total{{engine_type="{role}"}} 250
                sglang:generation_tokens_total{{engine_type="{role}"}} {output}
                sglang:spec_accept_rate{{engine_type="{role}"}} {accepted}"#
            );
            Snapshot::of(&page, false)
        };
        let found = pooled(&[sglang("prefill", 10, 0.0), sglang("decode", 80, 0.5)]);
        let signals =
            [Signal::PromptTokens, Signal::OutputTokens, Signal::CacheHits, Signal::Acceptance];
        assert_eq!(signals.map(|signal| found[signal].unwrap()), [1000.0, 80.0, 250.0, 50.0]);

        let vllm = |source: &str| {
            let page = format!(
                "vllm:prompt_tokens_total 1000\n{VLLM_PROMPT_SOURCES}{{source=\"{source}\"}} 1000"
            );
            Snapshot::of(&page, false)
        };
        let found = pooled(&[vllm("local_compute"), vllm("external_kv_transfer")]);
        assert_eq!(found[Signal::PromptTokens], Some(1000.0));
    }
}

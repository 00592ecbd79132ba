//! Reads a server's page of metrics, and makes one value of the series of several engines.

use servescope_results::measure::readings::{Signal, Values};
use servescope_results::model::settings;
use servescope_results::model::table::group_by;
use servescope_results::{Field, Record};

use crate::backends::prometheus::{self, MetricLine};
use crate::backends::{self, Metrics, Role};

/// Prometheus's client libraries add this metric to a page.
const PROCESS_START: &str = "process_start_time_seconds";

/// What one page says at one time.
pub struct Snapshot {
    pub values: Values,
    /// `None` for a worker that handles whole requests.
    role: Option<Role>,
    /// Prompt tokens that the worker did not process itself but was sent.
    transferred_tokens: f64,
    /// When the process that answered started, where it tells.
    process_start: Option<f64>,
}

impl Snapshot {
    /// Gauges that a backend refreshes too seldom are left out, unless it `has_fresh_gauges`.
    pub fn of(page: &str, has_fresh_gauges: bool) -> Self {
        let lines = prometheus::parse(page, |name| {
            name == PROCESS_START || backends::metrics().any(|metrics| is_read(metrics, name))
        });
        let series = |name: &str| Vec::from_iter(lines.iter().filter(|line| line.name == name));

        let mut values = Values::default();
        for metrics in backends::metrics() {
            for &(signal, name) in metrics.names {
                let is_fresh = has_fresh_gauges || !metrics.lagging_gauges.contains(&name);
                if is_fresh && values[signal].is_none() {
                    values[signal] = one_value(signal, series(name));
                }
            }
        }
        let mut always_listed = backends::metrics().filter_map(|metrics| metrics.always_listed);
        if always_listed.any(|name| !series(name).is_empty()) {
            for signal in [Signal::OutputTokens, Signal::PromptTokens] {
                values[signal].get_or_insert(0.0);
            }
        }
        let transfers = backends::metrics().filter_map(|metrics| metrics.transferred_tokens);
        let transferred =
            transfers.flat_map(|wanted| lines.iter().filter(move |line| wanted.has(line)));
        Self {
            values,
            role: backends::metrics().find_map(|metrics| (metrics.role)(&lines)),
            transferred_tokens: transferred.map(|line| line.value).sum(),
            process_start: series(PROCESS_START).first().map(|line| line.value),
        }
    }

    /// Whether one process can have given this page after `earlier`.
    pub fn can_follow(&self, earlier: &Self) -> bool {
        let has_grown = |signal| self.values[signal] >= earlier.values[signal];
        self.process_start == earlier.process_start
            && has_grown(Signal::OutputTokens)
            && has_grown(Signal::PromptTokens)
    }

    /// In a disaggregated deployment, a request passes through both kinds of worker, and each counts
    /// its tokens. The decode worker sees it end, and only the prefill worker looks for its prompt
    /// in a cache.
    fn accounts_for(&self, signal: Signal) -> bool {
        use Signal::{Acceptance, Drafts, DraftsAccepted, OutputTokens, PromptTokens};
        match signal {
            OutputTokens | PromptTokens | Drafts | DraftsAccepted | Acceptance => {
                self.role != Some(Role::Prefill)
            }
            Signal::CacheHits | Signal::CacheQueries => self.role != Some(Role::Decode),
            _ => true,
        }
    }
}

fn is_read(metrics: &Metrics, name: &str) -> bool {
    metrics.names.iter().any(|&(_, known)| known == name)
        || metrics.always_listed == Some(name)
        || metrics.transferred_tokens.is_some_and(|series| series.metric == name)
}

/// The settings that a page tells.
pub fn settings(page: &str) -> Record {
    let mut found = Record::default();
    for metrics in backends::metrics() {
        settings::merge(&mut found, (metrics.settings)(page));
    }
    found.with(Field::Disaggregated, Snapshot::of(page, true).role.map(|_| true))
}

/// The pages of all workers as one.
pub fn pooled(pages: &[Snapshot]) -> Values {
    let mut pooled = Values::default();
    for (signal, _) in Signal::ALL {
        let accounting = pages.iter().filter(|page| page.accounts_for(signal));
        let parts = Vec::from_iter(accounting.map(|page| page.values));
        pooled[signal] = Values::pooled(&parts)[signal];
    }
    // A prompt that a worker was sent has been counted by the worker that sent it.
    if let (Some(prompt_tokens), [_, _, ..]) = (&mut pooled[Signal::PromptTokens], pages) {
        *prompt_tokens -= pages.iter().map(|page| page.transferred_tokens).sum::<f64>();
    }
    pooled
}

/// Adds up the engines on a page, or averages them for a share. The ranks of an engine count once.
fn one_value(signal: Signal, mut series: Vec<&MetricLine>) -> Option<f64> {
    let is_total = |line: &&MetricLine| {
        let mut breakdowns = backends::metrics().filter_map(|metrics| metrics.breakdown_label);
        breakdowns.all(|label| line.label(label).is_none())
    };
    if !series.first()?.name.ends_with("_total") && series.iter().any(is_total) {
        series.retain(is_total);
    }
    let is_rank =
        |label: &str| backends::metrics().any(|metrics| metrics.rank_labels.contains(&label));
    let engines = group_by(series, |line| {
        Vec::from_iter(line.labels.iter().filter(|(label, _)| !is_rank(label)))
    });
    let highest =
        |ranks: &Vec<&MetricLine>| ranks.iter().map(|rank| rank.value).fold(0.0, f64::max);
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
                "vllm:prompt_tokens_total 1000\n\
                 vllm:prompt_tokens_by_source_total{{source=\"{source}\"}} 1000"
            );
            Snapshot::of(&page, false)
        };
        let found = pooled(&[vllm("local_compute"), vllm("external_kv_transfer")]);
        assert_eq!(found[Signal::PromptTokens], Some(1000.0));
    }
}

//! What can be wrong with a row, in words that say what to do about it.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::model::format::{counted, fixed, number, quantity};
use crate::model::schema::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Read the row with this in mind.
    Caution,
    /// The row stays visible, and enters no ranking, frontier or ratio.
    Invalid,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub severity: Severity,
    pub problem: Problem,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    Excluded { reason: String },
    DeploymentFailed { reason: String },
    Superseded,
    Shard { index: f64, count: f64 },
    ShardsMissing { merged: f64, count: f64 },
    PoorOverlap { percent: f64 },
    NoSuccesses { errors: Option<f64> },
    NoMeasurements,
    Pooled,
    HighErrorRate { percent: f64 },
    ErrorsOfUnknownTotal { errors: f64 },
    ClientBound { lag_ms: f64, cpu_percent: Option<f64> },
    Stalled { requests: f64 },
    Bursty { tokens: f64 },
    CacheHits { percent: f64 },
    OtherTraffic { percent: f64 },
    TokensUncounted { percent: f64 },
    RateNotServed { offered: f64, served: f64 },
    TooFewRequests { successes: f64, concurrency: f64 },
    ThinTail { field: Field, samples: f64, needed: f64 },
    PromptLengthOff { asked: f64, achieved: f64 },
    OutputLengthOff { asked: f64, achieved: f64 },
    ConcurrencyOff { asked: f64, achieved: f64 },
    BeyondContext { tokens: f64, context: f64 },
    Impossible { field: Field, value: f64, why: &'static str },
    GpuCountUnknown,
    GpuCountDiffers { observed: f64, count: f64 },
    TokensEstimated,
    Simulated,
    Freeze { seconds: f64, window_s: f64 },
    Drift { percent: f64 },
    ShortWarmup { warmup_s: f64, latency_s: f64 },
    Drained { asked: f64, achieved: f64 },
    HiddenTokens { tokens: f64 },
    UntimedTail { percent: f64 },
    PastTheTurn,
}

impl Problem {
    /// The stable name in JSON output.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Excluded { .. } => "excluded",
            Self::NoSuccesses { .. } => "no_successes",
            Self::HighErrorRate { .. } => "high_error_rate",
            Self::NoMeasurements => "no_measurements",
            Self::Pooled => "pooled_loads",
            Self::DeploymentFailed { .. } => "deployment_failed",
            Self::Superseded => "superseded",
            Self::Shard { .. } => "unmerged_shard",
            Self::ShardsMissing { .. } => "shards_missing",
            Self::PoorOverlap { .. } => "poor_overlap",
            Self::OtherTraffic { .. } => "other_traffic",
            Self::TokensUncounted { .. } => "tokens_uncounted",
            Self::GpuCountDiffers { .. } => "gpu_count_differs",
            Self::ErrorsOfUnknownTotal { .. } => "errors_of_unknown_total",
            Self::ClientBound { .. } => "client_bound",
            Self::Stalled { .. } => "stalled",
            Self::Bursty { .. } => "bursty_stream",
            Self::CacheHits { .. } => "cache_hits",
            Self::RateNotServed { .. } => "rate_not_served",
            Self::TooFewRequests { .. } => "too_few_requests",
            Self::ThinTail { .. } => "thin_tail",
            Self::PromptLengthOff { .. } => "prompt_length_off",
            Self::OutputLengthOff { .. } => "output_length_off",
            Self::ConcurrencyOff { .. } | Self::Drained { .. } => "concurrency_off",
            Self::Freeze { .. } => "freeze",
            Self::Drift { .. } => "drift",
            Self::ShortWarmup { .. } => "short_warmup",
            Self::HiddenTokens { .. } => "hidden_tokens",
            Self::UntimedTail { .. } => "untimed_tail",
            Self::PastTheTurn => "past_the_turn",
            Self::BeyondContext { .. } => "beyond_context",
            Self::Impossible { .. } => "impossible_value",
            Self::GpuCountUnknown => "gpu_count_unknown",
            Self::TokensEstimated => "tokens_estimated",
            Self::Simulated => "simulated",
        }
    }

    /// A few words for a badge or a table cell.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Excluded { .. } => "excluded",
            Self::NoSuccesses { .. } => "no successes",
            Self::HighErrorRate { .. } => "high error rate",
            Self::NoMeasurements => "no measurements",
            Self::Pooled => "loads pooled",
            Self::DeploymentFailed { .. } => "deployment failed",
            Self::Superseded => "superseded",
            Self::Shard { .. } => "unmerged shard",
            Self::ShardsMissing { .. } => "shards missing",
            Self::PoorOverlap { .. } => "poor overlap",
            Self::OtherTraffic { .. } => "other traffic",
            Self::TokensUncounted { .. } => "tokens uncounted",
            Self::GpuCountDiffers { .. } => "GPU count differs",
            Self::ErrorsOfUnknownTotal { .. } => "failed requests",
            Self::ClientBound { .. } => "client too busy",
            Self::Stalled { .. } => "stalled requests",
            Self::Bursty { .. } => "tokens in bursts",
            Self::CacheHits { .. } => "cache hits",
            Self::RateNotServed { .. } => "rate not served",
            Self::TooFewRequests { .. } => "too few requests",
            Self::ThinTail { .. } => "few samples",
            Self::PromptLengthOff { .. } => "prompt length off",
            Self::OutputLengthOff { .. } => "output length off",
            Self::ConcurrencyOff { .. } | Self::Drained { .. } => "concurrency off",
            Self::Freeze { .. } => "server froze",
            Self::Drift { .. } => "speed drifted",
            Self::ShortWarmup { .. } => "short warm-up",
            Self::HiddenTokens { .. } => "hidden tokens",
            Self::UntimedTail { .. } => "untimed tail",
            Self::PastTheTurn => "failed past the turn",
            Self::BeyondContext { .. } => "beyond the context",
            Self::Impossible { .. } => "impossible value",
            Self::GpuCountUnknown => "GPU count unknown",
            Self::TokensEstimated => "tokens estimated",
            Self::Simulated => "simulated",
        }
    }

    pub fn reason(&self) -> String {
        let whole = |value: &f64| fixed(*value, 0);
        let requests = |count: &f64| counted(*count as usize, "request");
        match self {
            Self::Excluded { reason } => format!("Excluded by the maintainer: {reason}"),
            Self::NoSuccesses { errors: Some(errors) } if *errors > 0.0 => {
                format!("No request succeeded; {} failed.", whole(errors))
            }
            Self::NoSuccesses { .. } => "No request finished.".to_owned(),
            Self::HighErrorRate { percent } => format!(
                "{}% of requests failed, and the latencies cover only the rest.",
                fixed(*percent, 1)
            ),
            Self::TooFewRequests { successes, concurrency } => format!(
                "Only {} finished at concurrency {}, so the figures describe the fastest few.",
                requests(successes),
                whole(concurrency)
            ),
            Self::ThinTail { field, samples, needed } => format!(
                "{} rests on {}; below {} it is simply the slowest one.",
                field.label(),
                requests(samples),
                whole(needed)
            ),
            Self::PromptLengthOff { asked, achieved } => {
                format!("Prompts averaged {} tokens, not {}.", whole(achieved), whole(asked))
            }
            Self::OutputLengthOff { asked, achieved } => {
                format!("Outputs averaged {} tokens, not {}.", whole(achieved), whole(asked))
            }
            Self::ConcurrencyOff { asked, achieved } => {
                format!("Measured concurrency was {}, not {}.", number(*achieved), whole(asked))
            }
            Self::Drained { asked, achieved } => format!(
                "Measured concurrency was {}, not {}, because the window includes the end of the \
                 step, when only the last few requests were running.",
                number(*achieved),
                whole(asked)
            ),
            Self::Freeze { seconds, window_s } => format!(
                "The server froze for {} s of the {} s measured, so the figures are not those of a \
                 steady state.",
                fixed(*seconds, 1),
                whole(window_s)
            ),
            Self::Drift { percent } => format!(
                "The time per token drifted {} by {}% during the step, so the figures depend on \
                 when it was stopped.",
                if *percent > 0.0 { "up" } else { "down" },
                whole(&percent.abs())
            ),
            Self::ShortWarmup { warmup_s, latency_s } => format!(
                "The warm-up of {} s was shorter than a request of {} s, so the load was not yet \
                 steady and throughput may be several percent off.",
                fixed(*warmup_s, 1),
                fixed(*latency_s, 1)
            ),
            Self::HiddenTokens { tokens } => format!(
                "TTFT includes the time of about {} hidden tokens, such as reasoning, which the \
                 server generated before it streamed any.",
                whole(tokens)
            ),
            Self::UntimedTail { percent } => format!(
                "Streams stayed open for {}% of their time after the last token that was timed. If \
                 the server was generating tokens without text, ITL reads too low.",
                whole(percent)
            ),
            Self::PastTheTurn => "The server's chat parser failed requests that ignore_eos took \
                 past the end of the model's turn."
                .to_owned(),
            Self::BeyondContext { tokens, context } => format!(
                "Prompt plus output is {} tokens, and the context holds {}.",
                whole(tokens),
                whole(context)
            ),
            Self::Impossible { field, value, why } => {
                format!("{} is {}, which {why}.", field.label(), quantity(*field, *value))
            }
            Self::CacheHits { percent } => format!(
                "{}% of the prompt came from a cache, so TTFT reads too low.",
                whole(percent)
            ),
            Self::RateNotServed { offered, served } => format!(
                "Only {} of the {offered} requests offered each second were served.",
                number(*served)
            ),
            Self::DeploymentFailed { reason } => {
                format!("The deployment failed: {}.", reason.trim_end_matches('.'))
            }
            Self::Superseded => {
                "Its campaign was edited and run again under the same label.".into()
            }
            Self::Shard { index, count } => format!(
                "This is shard {index}/{count}, so its figures cover only a part of the load."
            ),
            Self::ShardsMissing { merged, count } => format!(
                "Only {merged} of {count} shards were merged, so the figures cover only a part of the load."
            ),
            Self::PoorOverlap { percent } => format!(
                "All shards were measuring for only {}% of the time.",
                whole(&percent.floor())
            ),
            Self::OtherTraffic { percent } => format!(
                "At least {}% of the server's tokens were not ours, so the figures read worse than it is.",
                whole(percent)
            ),
            Self::TokensUncounted { percent } => format!(
                "The server's counter lacks {}% of the tokens that we received.",
                whole(percent)
            ),
            Self::GpuCountDiffers { observed, count } => format!(
                "Per-GPU figures assume {}, and the deployment was seen on {observed}.",
                counted(*count as usize, "GPU")
            ),
            Self::Pooled => "The row pools several loads, so it describes none of them.".to_owned(),
            Self::NoMeasurements => "The row holds no throughput and no latency.".to_owned(),
            Self::ErrorsOfUnknownTotal { errors } => {
                format!("{} failed, out of an unknown number.", requests(errors))
            }
            Self::ClientBound { lag_ms, cpu_percent } => format!(
                "The load generator ran up to {} ms late{}, so the figures partly measure it.",
                whole(lag_ms),
                cpu_percent.map(|cpu| format!(" at {}% CPU", whole(&cpu))).unwrap_or_default()
            ),
            Self::Stalled { requests: count } => format!(
                "{} hung until the end of the step, and the latencies leave that out.",
                requests(count)
            ),
            Self::Bursty { tokens } => format!(
                "Tokens arrived about {} at a time, which makes TTFT read too high and ITL too low.",
                whole(tokens)
            ),
            Self::GpuCountUnknown => {
                "The GPU count is unknown, so there are no per-GPU or cost figures.".to_owned()
            }
            Self::TokensEstimated => {
                "The server reported no usage, so each chunk was counted as one token.".to_owned()
            }
            Self::Simulated => {
                "The simulator produced these figures, not an accelerator.".to_owned()
            }
        }
    }

    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Excluded { .. } => "Remove the rule from servescope.toml to use the row.",
            Self::NoSuccesses { errors: Some(errors) } if *errors > 0.0 => {
                "Fix the cause of the failures, then measure again."
            }
            Self::HighErrorRate { .. } => "Fix the cause of the failures or lower the load.",
            Self::NoSuccesses { .. } | Self::TooFewRequests { .. } => {
                "Measure for several times as long as one request takes."
            }
            Self::CacheHits { .. } => "Send fresh prompts, or turn off prefix caching.",
            Self::RateNotServed { .. } => {
                "Lower the rate, or warm up for longer. Past capacity, latency only measures the run's length."
            }
            Self::DeploymentFailed { .. } => "Fix the cause, then run the campaign again.",
            Self::Superseded => {
                "To use it, put its deployment back in the campaign, and give the new one another label."
            }
            Self::Shard { .. } => "Combine the shards with servescope merge.",
            Self::ShardsMissing { .. } => "Merge every shard's file, or measure again.",
            Self::PoorOverlap { .. } => {
                "Give every shard the same --start-at, with time to start, and use --duration."
            }
            Self::OtherTraffic { .. } => "Stop the server's other clients, then measure again.",
            Self::TokensUncounted { .. } => {
                "If there are several replicas, give each a --metrics-url."
            }
            Self::GpuCountDiffers { .. } => {
                "Correct --gpus, or name all its GPUs with --gpu-ids and --dcgm-url."
            }
            Self::Pooled => "Import each stage's own report instead.",
            Self::NoMeasurements => "Measure it again, or remove it.",
            Self::ErrorsOfUnknownTotal { .. } => "Add successful_requests to the row.",
            Self::ClientBound { .. } => {
                "Give the load generator more cores, or a machine that it doesn't share."
            }
            Self::Stalled { .. } => {
                "Look in the server's log for a hang, or for requests that are never scheduled."
            }
            Self::Bursty { .. } => {
                "Turn off buffering in any proxy, or ask for longer outputs. TPOT is not affected."
            }
            Self::ThinTail { .. } => "Use the median, or measure for longer.",
            Self::PromptLengthOff { .. } => {
                "Check that the server does not cut prompts, and what its chat template adds."
            }
            Self::OutputLengthOff { .. } => {
                "Use a server that honours ignore_eos, leave room in the context, and measure for \
                 long enough that long requests finish."
            }
            Self::ConcurrencyOff { .. } => {
                "Warm up, measure for longer, and check that the client can hold that many streams."
            }
            Self::Drained { .. } => {
                "Give a warm-up, which holds the load to the end, or send more requests per stream."
            }
            Self::Freeze { .. } => {
                "Look in the server's log for a pause, such as a compilation, then measure again."
            }
            Self::Drift { .. } => {
                "Warm up until the server settles, or look for throttling, a leak or other traffic."
            }
            Self::ShortWarmup { .. } => {
                "Leave out --warmup, which then lasts until the load is steady, or make it two requests long."
            }
            Self::HiddenTokens { .. } => {
                "Have the server stream every token, or compare by throughput and TPOT, which are not affected."
            }
            Self::UntimedTail { .. } => {
                "Measure again on a server that reports usage, or go by request latency."
            }
            Self::PastTheTurn => "Pass --endpoint completions, which bypasses that parser.",
            Self::BeyondContext { .. } => "Raise the server's context or shorten the workload.",
            Self::Impossible { .. } => "Check the source of the row and its units.",
            Self::GpuCountUnknown => {
                "Pass --gpus to run or --set gpus=N to import, or put the true count in servescope.toml."
            }
            Self::TokensEstimated => "Use a server that honours stream_options.include_usage.",
            Self::Simulated => "Measure a real deployment before deciding anything.",
        }
    }
}

impl Serialize for Finding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Finding", 4)?;
        object.serialize_field("code", self.problem.code())?;
        object.serialize_field("severity", &self.severity)?;
        object.serialize_field("reason", &self.problem.reason())?;
        object.serialize_field("remedy", self.problem.remedy())?;
        object.end()
    }
}

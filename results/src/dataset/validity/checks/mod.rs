//! The validity checks. Each is one file here, and one entry in the list at the end of this file.
//!
//! A check's file has three items, as `freeze.rs` shows:
//!
//! - `CHECK` gives its code, its title and the kinds of row that it applies to.
//! - `find` looks at a row and returns any finding.
//! - `explain` takes the problem's figures, in the entry's order, and returns its reason and remedy.

mod beyond_context;
pub(super) mod broken_answers;
mod bursty_stream;
mod cache_hits;
mod client_bound;
mod concurrency_off;
mod deployment_failed;
mod drained;
mod drift;
mod errors_of_unknown_total;
mod excluded;
mod failing_class;
mod freeze;
mod gpu_count_differs;
mod gpu_count_unknown;
mod hidden_tokens;
pub(super) mod high_error_rate;
pub(super) mod impossible_value;
mod no_measurements;
mod no_successes;
mod other_traffic;
mod output_length_off;
mod past_the_turn;
mod pooled_loads;
mod poor_overlap;
mod prompt_length_off;
pub(super) mod rate_not_served;
mod shards_missing;
mod shared;
mod short_warmup;
mod simulated;
mod stalled;
mod superseded;
pub(super) mod thin_tail;
mod throughput_off;
mod tokens_estimated;
mod tokens_uncounted;
mod too_few_gpus;
mod too_few_requests;
pub(super) mod unanswered;
mod unattached_score;
mod unmerged_shard;
mod untimed_tail;

pub(super) use shared::Subject;

use self::shared::{Check, Explanation, RowKind};
use super::Finding;
use crate::model::schema::Field;

fn kind_of(subject: Subject) -> RowKind {
    if subject.row.is_failed_deployment() {
        RowKind::FailedDeployment
    } else if unmerged_shard::find(subject).is_some() || shards_missing::find(subject).is_some() {
        RowKind::PartOfLoad
    } else if subject.row.number(Field::Successes) == Some(0.0) {
        RowKind::NoSuccesses
    } else {
        RowKind::Measurement
    }
}

/// Makes a variant of [`Problem`] of each entry, and ties it to the check in the file named.
macro_rules! checks {
    ($($(#[$doc:meta])* $file:ident => $variant:ident $({ $($figure:ident: $kind:ty),* })?;)*) => {
        /// What can be wrong with a row, with the figures that show it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Problem {
            $($(#[$doc])* $variant $({
                $(#[doc = "The description of the variant explains this field."] $figure: $kind),*
            })?),*
        }

        impl Problem {
            pub(super) fn check(&self) -> Check {
                match self {
                    $(Self::$variant { .. } => $file::CHECK),*
                }
            }

            pub(super) fn explain(&self) -> Explanation {
                match self.clone() {
                    $(Self::$variant $({ $($figure),* })? => $file::explain($($($figure),*)?)),*
                }
            }
        }

        /// Runs every check that applies to the row, and reports what each finds.
        pub(super) fn run_all(subject: Subject, mut report: impl FnMut(Finding)) {
            let kind = kind_of(subject);
            $(if $file::CHECK.applies_to.contains(&kind) {
                $file::find(subject).into_iter().for_each(&mut report);
            })*
        }
    };
}

// A row's findings of equal severity are listed in this order.
checks! {
    /// A rule in `servescope.toml` excludes the row for this `reason`.
    excluded => Excluded { reason: String };
    /// The row's campaign was edited, and newer rows have the same label.
    superseded => Superseded;
    /// A campaign could not measure the step, for this `reason`.
    deployment_failed => DeploymentFailed { reason: String };
    /// The row is shard number `index` of `count`, and was never merged.
    unmerged_shard => Shard { index: f64, count: f64 };
    /// The row holds only `merged` shards out of `count`.
    shards_missing => ShardsMissing { merged: f64, count: f64 };
    /// No request succeeded. `errors` is how many failed, if that is known.
    no_successes => NoSuccesses { errors: Option<f64> };
    /// The row is an evaluation's score that names no one deployment.
    unattached_score => UnattachedScore;
    /// This `percent` of the graded answers were empty, looping or garbled.
    broken_answers => BrokenAnswers { percent: f64 };
    /// Of the graded questions that were `asked`, this many are `unanswered`.
    unanswered => Unanswered { unanswered: f64, asked: f64 };
    /// The row holds no throughput and no latency.
    no_measurements => NoMeasurements;
    /// This `percent` of the requests failed.
    high_error_rate => HighErrorRate { percent: f64 };
    /// This `percent` of the requests of one `class` of a mix failed.
    failing_class => FailingClass { class: String, percent: f64 };
    /// The row counts `errors` failed requests, but not the successful ones.
    errors_of_unknown_total => ErrorsOfUnknownTotal { errors: f64 };
    /// The load generator ran up to `lag_ms` late, and used `cpu_percent` of its cores.
    client_bound => ClientBound { lag_ms: f64, cpu_percent: Option<f64> };
    /// This many `requests` hung until the step ended.
    stalled => Stalled { requests: f64 };
    /// The server froze for `seconds` of the `window_s` that were measured.
    freeze => Freeze { seconds: f64, window_s: f64 };
    /// The time per token changed by this `percent` during the step.
    drift => Drift { percent: f64 };
    /// The warm-up took `warmup_s`, which is less than the `latency_s` of a request.
    short_warmup => ShortWarmup { warmup_s: f64, latency_s: f64 };
    /// The server generated about this many `tokens` before it streamed any.
    hidden_tokens => HiddenTokens { tokens: f64 };
    /// Streams stayed open for this `percent` of their time after the last timed token.
    untimed_tail => UntimedTail { percent: f64 };
    /// About this many `tokens` arrived at a time.
    bursty_stream => Bursty { tokens: f64 };
    /// This `percent` of the prompt came from the server's cache.
    cache_hits => CacheHits { percent: f64 };
    /// Of the requests `offered` each second, only `served` were finished.
    rate_not_served => RateNotServed { offered: f64, served: f64 };
    /// Only `successes` requests finished, which is too few for this `concurrency`.
    too_few_requests => TooFewRequests { successes: f64, concurrency: f64 };
    /// The percentile in `field` rests on `samples` requests, where `needed` are the least.
    thin_tail => ThinTail { field: Field, samples: f64, needed: f64 };
    /// No real run can have this `value` in `field`. `why` completes "…, which …".
    impossible_value => Impossible { field: Field, value: f64, why: &'static str };
    /// Prompts averaged `achieved` tokens, where `asked` were wanted.
    prompt_length_off => PromptLengthOff { asked: f64, achieved: f64 };
    /// Outputs averaged `achieved` tokens, where `asked` were wanted.
    output_length_off => OutputLengthOff { asked: f64, achieved: f64 };
    /// The measured concurrency was `achieved`, where `asked` was wanted.
    concurrency_off => ConcurrencyOff { asked: f64, achieved: f64 };
    /// The `output` throughput is far from what is `expected` of the row's streams and latencies.
    throughput_off => ThroughputOff { output: f64, expected: f64 };
    /// Concurrency was `achieved`, not `asked`, because the window includes the step's end.
    drained => Drained { asked: f64, achieved: f64 };
    /// All the shards were measuring together for only this `percent` of the time.
    poor_overlap => PoorOverlap { percent: f64 };
    /// At least this `percent` of the server's tokens were for other clients.
    other_traffic => OtherTraffic { percent: f64 };
    /// The server's counter lacks this `percent` of the tokens that were received.
    tokens_uncounted => TokensUncounted { percent: f64 };
    /// The deployment was seen on `observed` GPUs, but its figures assume `count`.
    gpu_count_differs => GpuCountDiffers { observed: f64, count: f64 };
    /// The row states `count` GPUs, and its parallelism takes as many as are `needed`.
    too_few_gpus => TooFewGpus { count: f64, needed: f64 };
    /// The row sums up several loads.
    pooled_loads => Pooled;
    /// The server failed requests that went on past the end of the model's turn.
    past_the_turn => PastTheTurn;
    /// A request has this many `tokens`, which is more than the server's `context`.
    beyond_context => BeyondContext { tokens: f64, context: f64 };
    /// The GPU count that the row's columns suggest cannot be trusted.
    gpu_count_unknown => GpuCountUnknown;
    /// The server reported no usage, so each chunk was counted as one token.
    tokens_estimated => TokensEstimated;
    /// The simulator produced the figures.
    simulated => Simulated;
}

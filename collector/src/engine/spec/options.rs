//! The options of a run. Each is both a flag of `run` and a key of a campaign.

use std::fmt::Display;

/// What an option is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    /// Where the server is.
    Address,
    /// What is asked of it.
    Workload,
    /// How hard and how long.
    Load,
    /// Whether its answers are graded.
    Quality,
    /// How to talk to it.
    Server,
    /// Where to read its metrics and its GPUs.
    Monitoring,
    /// What the rows should say that the server doesn't tell.
    Labels,
}

/// How an option's value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// On or off.
    Switch,
    /// One value.
    Single,
    /// The path of one file.
    File,
    /// Any number of values, which may also be joined by commas.
    List,
    /// Any number of values, each of which may hold commas.
    Repeated,
}

macro_rules! options {
    ($($option:ident: $key:literal, $topic:ident, $form:ident;)*) => {
        /// One thing that a user can say about a run.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum RunOption {
            $($option,)*
        }

        impl RunOption {
            /// In the order in which help lists them.
            pub const ALL: &[Self] = &[$(Self::$option,)*];

            /// Its name in a campaign. Its flag has `-` for `_`.
            pub fn key(self) -> &'static str {
                match self {
                    $(Self::$option => $key,)*
                }
            }

            pub fn topic(self) -> Topic {
                match self {
                    $(Self::$option => Topic::$topic,)*
                }
            }

            pub fn form(self) -> Form {
                match self {
                    $(Self::$option => Form::$form,)*
                }
            }
        }
    };
}

options! {
    Url: "url", Address, Single;

    Isl: "isl", Workload, Single;
    Osl: "osl", Workload, Single;
    Prompts: "prompts", Workload, File;
    Trace: "trace", Workload, File;
    Mix: "mix", Workload, File;
    Batch: "batch", Workload, Single;
    Images: "images", Workload, Single;
    ImageSize: "image_size", Workload, Single;
    NoStream: "no_stream", Workload, Switch;
    TraceUnit: "trace_unit", Workload, Single;
    Column: "column", Workload, Repeated;
    PrefixTokens: "prefix_tokens", Workload, Single;
    PrefixCount: "prefix_count", Workload, Single;
    Turns: "turns", Workload, Single;
    Tokenizer: "tokenizer", Workload, Single;
    Seed: "seed", Workload, Single;
    ReusePrompts: "reuse_prompts", Workload, Switch;

    Concurrency: "concurrency", Load, List;
    Rate: "rate", Load, List;
    Arrivals: "arrivals", Load, Single;
    Speed: "speed", Load, List;
    Slo: "slo", Load, List;
    UntilSaturated: "until_saturated", Load, Switch;
    Repeat: "repeat", Load, Single;
    Duration: "duration", Load, Single;
    Requests: "requests", Load, Single;
    UntilWithin: "until_within", Load, Single;
    Warmup: "warmup", Load, Single;

    Quality: "quality", Quality, Switch;
    Questions: "questions", Quality, File;

    Model: "model", Server, Single;
    Endpoint: "endpoint", Server, Single;
    ApiKeyEnv: "api_key_env", Server, Single;
    CaCert: "ca_cert", Server, File;
    Header: "header", Server, Repeated;
    ExtraBody: "extra_body", Server, Repeated;
    Timeout: "timeout", Server, Single;
    Wait: "wait", Server, Single;
    Reads: "reads", Server, Single;

    MetricsUrl: "metrics_url", Monitoring, Repeated;
    DcgmUrl: "dcgm_url", Monitoring, Repeated;
    GpuIds: "gpu_ids", Monitoring, List;
    NoMonitor: "no_monitor", Monitoring, Switch;

    Label: "label", Labels, Single;
    Accelerator: "accelerator", Labels, Single;
    Tp: "tp", Labels, Single;
    Gpus: "gpus", Labels, Single;
    Set: "set", Labels, Repeated;
}

impl RunOption {
    pub fn with_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|option| option.key() == key)
    }

    /// Its name on the command line, such as `--api-key-env`.
    pub fn flag(self) -> String {
        format!("--{}", self.key().replace('_', "-"))
    }

    /// Makes an error that this option's value is to blame for.
    pub fn error(self, reason: impl Display) -> OptionError {
        OptionError { option: self, reason: format!("{reason:#}") }
    }
}

/// An error that knows which option caused it, so that a campaign can point to that key's line.
#[derive(Debug, thiserror::Error)]
#[error("{reason}")]
pub struct OptionError {
    pub option: RunOption,
    reason: String,
}

//! Puts the value of each option in its place in a [`RunSpec`].

use std::ffi::OsStr;

use super::values::{self, ValueError, choice, names, parsed, whole};
use super::{Form, RunOption, RunSpec};
use crate::engine::load::Arrivals;
use crate::engine::workload::{MAX_TOKENS, TimeUnit};
use crate::net::Reads;
use crate::protocol::Endpoint;

const MAX_CONCURRENCY: u32 = 1_000_000;
const MAX_TURNS: u32 = 1000;
const MAX_BATCH: u32 = 10_000;
const MAX_IMAGES: u32 = 100;
const MAX_REPEATS: u32 = 65_535;

const TIME_UNITS: &[(&str, TimeUnit)] =
    &[("s", TimeUnit::S), ("ms", TimeUnit::Ms), ("us", TimeUnit::Us), ("ns", TimeUnit::Ns)];
const ARRIVALS: &[(&str, Arrivals)] = &[
    ("poisson", Arrivals::Poisson),
    ("constant", Arrivals::Constant),
    ("bursty", Arrivals::Bursty),
];
const READS: &[(&str, Reads)] =
    &[("batched", Reads::Batched), ("exact", Reads::Exact), ("portable", Reads::Portable)];

fn endpoint_names() -> Vec<&'static str> {
    Endpoint::ALL.iter().map(|endpoint| endpoint.name).collect()
}

fn endpoint(name: &str) -> Result<Endpoint, ValueError> {
    Endpoint::named(name).ok_or_else(|| values::not_one_of(&endpoint_names()))
}

impl RunOption {
    /// The names of its values, if it takes one of a few.
    pub fn choices(self) -> Option<Vec<&'static str>> {
        match self {
            Self::TraceUnit => Some(names(TIME_UNITS)),
            Self::Arrivals => Some(names(ARRIVALS)),
            Self::Endpoint => Some(endpoint_names()),
            Self::Reads => Some(names(READS)),
            _ => None,
        }
    }

    /// The separate values in a text that was given for this option.
    pub fn split(self, text: &str) -> Vec<&str> {
        if self.form() == Form::List { text.split(',').collect() } else { vec![text] }
    }
}

impl RunSpec {
    /// Gives an option one value, or one more if it takes several. A switch is turned on, whatever
    /// the value. Only a file's path need not be Unicode.
    pub fn set(&mut self, option: RunOption, value: impl AsRef<OsStr>) -> Result<(), ValueError> {
        use RunOption::*;

        let Self { url, workload, load, quality, server, monitor, labels, .. } = self;
        let path = value.as_ref();
        let text = &*path.to_string_lossy();
        match option {
            Url => *url = text.into(),

            Isl => workload.isl = Some(parsed(text)?),
            Osl => workload.osl = Some(parsed(text)?),
            Prompts => workload.prompts = Some(path.into()),
            Trace => workload.trace = Some(path.into()),
            Mix => workload.mix = Some(path.into()),
            Batch => workload.batch = Some(whole(text, 1..=MAX_BATCH)?),
            Images => workload.images = Some(whole(text, 1..=MAX_IMAGES)?),
            ImageSize => workload.image_size = Some(parsed(text)?),
            NoStream => workload.is_streamed = false,
            TraceUnit => workload.trace_unit = Some(choice(text, TIME_UNITS)?),
            Column => workload.columns.push(parsed(text)?),
            PrefixTokens => workload.prefix_tokens = Some(whole(text, 1..=MAX_TOKENS)?),
            PrefixCount => workload.prefix_count = whole(text, 1..=u32::MAX)?,
            Turns => workload.turns = whole(text, 1..=MAX_TURNS)?,
            Tokenizer => workload.tokenizer = Some(text.into()),
            Seed => workload.seed = Some(whole(text, 0..=u32::MAX)?),
            ReusePrompts => workload.reuse_prompts = true,

            Concurrency => load.concurrency.push(whole(text, 1..=MAX_CONCURRENCY)?),
            Rate => load.rate.push(values::rate(text)?),
            Arrivals => load.arrivals = choice(text, ARRIVALS)?,
            Speed => load.speed.push(values::rate(text)?),
            Slo => load.limits.push(parsed(text)?),
            UntilSaturated => load.until_saturated = true,
            Repeat => load.repeat = whole(text, 1..=MAX_REPEATS)? as usize,
            Duration => load.duration = Some(values::positive_duration(text)?),
            Requests => load.requests = Some(whole(text, 1..=u32::MAX)?),
            UntilWithin => load.until_within = Some(values::tolerance(text)?),
            Warmup => load.warmup = Some(values::duration(text)?),

            Quality => quality.is_asked_for = true,
            Questions => quality.questions = Some(path.into()),

            Model => server.model = Some(text.into()),
            Endpoint => server.endpoint = endpoint(text)?,
            ApiKeyEnv => server.api_key_env = Some(text.into()),
            CaCert => server.ca_cert = Some(path.into()),
            Header => server.headers.push(text.into()),
            ExtraBody => server.extra_body.push(text.into()),
            Timeout => server.timeout = values::positive_duration(text)?,
            Wait => server.wait = Some(values::duration(text)?),
            Reads => server.reads = choice(text, READS)?,

            MetricsUrl => monitor.metrics_urls.push(text.into()),
            DcgmUrl => monitor.dcgm_urls.push(text.into()),
            GpuIds => monitor.gpu_ids.push(parsed(text)?),
            NoMonitor => monitor.is_off = true,

            Label => labels.label = Some(text.into()),
            Accelerator => labels.accelerator = Some(text.into()),
            Tp => labels.tp = Some(whole(text, 1..=u32::MAX)?),
            Gpus => labels.gpus = Some(whole(text, 1..=u32::MAX)?),
            Set => labels.overrides.push(values::column_override(text)?),
        }
        Ok(())
    }
}

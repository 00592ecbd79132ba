//! `servescope run`

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use servescope_results::import::Override;
use servescope_results::schema::Role;
use servescope_results::{Config, Dataset, Field, Table};

use super::Exit;
use super::arguments::{self, ResultOutput};
use crate::http::Target;
use crate::load::{Arrivals, Labels, Length, Load, Sweep, Workload};
use crate::openai::Endpoint;
use crate::{probe, report};

/// Looked for in this order when `--api-key-env` is not given.
const KEY_VARIABLES: [&str; 2] = ["SERVESCOPE_API_KEY", "OPENAI_API_KEY"];
const MAX_TOKENS: i64 = 10_000_000;
const MAX_CONCURRENCY: i64 = 1_000_000;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("length").required(true))]
pub struct Args {
    /// The server's address, with or without /v1
    #[arg(long)]
    url: String,

    /// Prompt length in tokens as the server counts them, chat template included
    #[arg(long, value_name = "TOKENS", value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    isl: u32,

    /// Output length in tokens
    #[arg(long, value_name = "TOKENS", value_parser = value_parser!(u32).range(1..=MAX_TOKENS))]
    osl: u32,

    /// Requests kept in flight, one step each: 1,50,100. With --rate, one number: the most at once
    #[arg(long, required_unless_present = "rate", value_name = "N,...", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u32).range(1..=MAX_CONCURRENCY))]
    concurrency: Vec<u32>,

    /// Requests sent per second whatever the server does, one step each: 1,2,4
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = request_rate)]
    rate: Vec<f64>,

    /// How the requests of a --rate are spaced
    #[arg(long, default_value = "poisson", requires = "rate")]
    arrivals: Arrivals,

    /// Run the whole sweep this many times, so that comparisons know the noise
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    repeat: u16,

    /// Measure each step for this long, after its warm-up
    #[arg(long, group = "length", value_name = "TIME", value_parser = arguments::positive_duration)]
    duration: Option<Duration>,

    /// Measure this many requests in each step, after its warm-up
    #[arg(long, group = "length", value_name = "N", value_parser = value_parser!(u32).range(1..))]
    requests: Option<u32>,

    /// Unmeasured time under load before each step; 0s for none
    #[arg(long, default_value = "10s", value_name = "TIME", value_parser = arguments::duration)]
    warmup: Duration,

    #[command(flatten)]
    output: ResultOutput,

    /// [default: the one served]
    #[arg(long, help_heading = "Server")]
    model: Option<String>,

    #[arg(long, default_value = "chat", help_heading = "Server")]
    endpoint: Endpoint,

    /// The variable that holds the API key [default: SERVESCOPE_API_KEY, then OPENAI_API_KEY]
    #[arg(long, value_name = "NAME", help_heading = "Server")]
    api_key_env: Option<String>,

    /// Also trust the certificates in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Server")]
    ca_cert: Option<PathBuf>,

    /// Fail a request that waits this long for its first or next token
    #[arg(long, default_value = "10m", value_name = "TIME", help_heading = "Server")]
    #[arg(value_parser = arguments::positive_duration)]
    timeout: Duration,

    /// The version column [default: detected]
    #[arg(long, help_heading = "Labels")]
    label: Option<String>,

    /// Such as H200
    #[arg(long, help_heading = "Labels")]
    accelerator: Option<String>,

    /// Tensor parallelism
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Labels")]
    tp: Option<u32>,

    /// GPUs in the whole deployment, where that is not --tp
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = "Labels")]
    gpus: Option<u32>,

    /// Give every row this value: precision=fp8
    #[arg(long = "set", value_name = "COLUMN=VALUE", help_heading = "Labels")]
    #[arg(value_parser = arguments::column_override)]
    overrides: Vec<Override>,
}

impl Args {
    /// Whole sweeps follow one another, so that a slow spell doesn't fall on one load's repeats.
    fn loads(&self) -> Result<Vec<Load>> {
        let cap = self.concurrency.first().copied();
        let sweep: Vec<Load> = match self.concurrency.len() {
            _ if self.rate.is_empty() => {
                self.concurrency.iter().map(|&streams| Load::Streams(streams)).collect()
            }
            0 | 1 => self
                .rate
                .iter()
                .map(|&per_second| Load::Rate { per_second, arrivals: self.arrivals, cap })
                .collect(),
            _ => bail!("with --rate, --concurrency is the most requests at once. Give one number"),
        };
        Ok(sweep.repeat(self.repeat.into()))
    }
}

fn request_rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=100_000.0).contains(rate))
        .ok_or("write a number from 0.001 to 100000")
}

pub async fn execute(args: Args) -> Result<Exit> {
    let is_ours = |field: &Field| matches!(field.role(), Role::Load | Role::Workload);
    if let Some(field) = args.overrides.iter().filter_map(Override::field).find(is_ours) {
        bail!("--set: {} records what the run does, and cannot be set", field.key());
    }
    let loads = args.loads()?;
    let mut output = args.output.open()?;
    let api_key = api_key(args.api_key_env.as_deref())?;
    let target = Arc::new(Target::new(&args.url, api_key, args.ca_cert.as_deref()).await?);
    let server = probe::identify(&target, args.model).await?;
    let workload =
        Workload { endpoint: args.endpoint, isl: args.isl, osl: args.osl, timeout: args.timeout };
    let traffic = probe::preflight(target, &server, workload).await?;
    let labels = Labels {
        version: args.label,
        accelerator: args.accelerator,
        tp: args.tp,
        gpus: args.gpus,
        overrides: args.overrides,
    };
    let length = match (args.duration, args.requests) {
        (Some(duration), _) => Length::Time(duration),
        (None, requests) => Length::Requests(requests.context("give --duration or --requests")?),
    };
    let sweep = Sweep::new(traffic, &server, labels, loads, args.warmup, length);

    let mut steps = Vec::new();
    let save = |step: Table| {
        steps.push(step.clone());
        output.add(&step)
    };
    let ending = tokio::select! {
        finished = sweep.run(save) => finished.map(|()| Exit::Done),
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Interrupted),
    };

    let steps = Dataset::new(Table::concat(&steps), Config::default());
    if !steps.is_empty() {
        report::note("");
        report::print(&report::steps::summary(&steps))?;
    }
    let ending = ending?;
    if ending == Exit::Interrupted {
        report::note("\nInterrupted: the step in flight is dropped.");
    }
    if !steps.is_empty() {
        let path = output.path().display();
        report::note(format_args!("Saved to {path}. See it with: servescope view {path}"));
    }
    let all_valid = steps.table().row_ids().all(|row| steps.is_valid(row));
    Ok(if ending == Exit::Done && !all_valid { Exit::BadAnswer } else { ending })
}

fn api_key(variable: Option<&str>) -> Result<Option<String>> {
    let read = |name: &str| std::env::var(name).ok().filter(|key| !key.trim().is_empty());
    match variable {
        // The argument is not repeated: people paste the key itself here by mistake.
        Some(name) => read(name).map(Some).context(
            "--api-key-env: that variable is not set. Give the variable's name, and export it",
        ),
        None => Ok(KEY_VARIABLES.into_iter().find_map(read)),
    }
}

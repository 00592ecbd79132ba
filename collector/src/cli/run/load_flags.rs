//! The flags of `run` that say how hard and how long.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::value_parser;
use servescope_results::analysis::plan::search::Search;
use servescope_results::analysis::plan::{Limit, Relation};
use servescope_results::measure::Precision;
use servescope_results::model::schema::{Better, Unit};

use crate::cli::arguments;
use crate::engine::load::{Arrivals, Extent, Length, Load, Schedule};
use crate::engine::workload::{PromptFile, Source, Workload};
use crate::net::most_connections;

const MAX_CONCURRENCY: i64 = 1_000_000;
/// At a second each, this many would take more than a day.
const MOST_STEPS: usize = 100_000;
/// It is part of a campaign's resume keys, so a change would run finished steps again.
const SHORTEST_DEFAULT_WARMUP: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(next_help_heading = "Load")]
pub struct LoadFlags {
    /// Requests kept in flight, one step each: 1,50,100. With --rate or --trace, one number: the
    /// most at once
    #[arg(long, required_unless_present_any = ["rate", "trace", "limits", "campaign"], value_name = "N,...")]
    #[arg(value_delimiter = ',', value_parser = value_parser!(u32).range(1..=MAX_CONCURRENCY))]
    concurrency: Vec<u32>,

    /// Requests sent per second whatever the server does, one step each: 1,2,4
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = rate)]
    rate: Vec<f64>,

    /// How the requests of a --rate are spaced
    #[arg(long, default_value = "poisson", requires = "rate")]
    arrivals: Arrivals,

    /// Replay a --trace this many times as fast, one step each: 1,2,4 [default: 1]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = rate)]
    #[arg(conflicts_with_all = ["isl", "prompts"])]
    speed: Vec<f64>,

    /// Search for the highest load within a limit, up to the highest given: 'ttft_p95<=2s'
    #[arg(long = "slo", value_name = "LIMIT", value_delimiter = ',')]
    limits: Vec<Limit>,

    /// Skip the loads above one at which the server is failing or has no more to give
    #[arg(long)]
    until_saturated: bool,

    /// Run the whole sweep this many times, so that comparisons know the noise
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    repeat: u16,

    /// Measure each step for this long, after its warm-up
    #[arg(long, required_unless_present_any = ["requests", "trace", "campaign"], value_name = "TIME")]
    #[arg(value_parser = arguments::positive_duration)]
    duration: Option<Duration>,

    /// Measure this many requests in each step, after its warm-up
    #[arg(long, conflicts_with = "duration", value_name = "N", value_parser = value_parser!(u32).range(1..))]
    requests: Option<u32>,

    /// End a step before its --duration once throughput, TTFT and ITL are known this well: 2%
    #[arg(long, conflicts_with = "requests", value_name = "PERCENT", value_parser = tolerance)]
    until_within: Option<f64>,

    /// Unmeasured time under load before each step; 0s for none [default: until the load is steady, and
    /// at least 10s; none for a trace]
    #[arg(long, value_name = "TIME", value_parser = arguments::duration)]
    warmup: Option<Duration>,
}

impl LoadFlags {
    /// What can be refused before the server is asked anything.
    pub fn check(&self, knows_gpus: bool, shards: u32) -> Result<()> {
        for limit in &self.limits {
            let is_floor = matches!(limit.relation, Relation::AtLeast | Relation::Above);
            ensure!(
                !is_floor || limit.field.better() != Better::Lower,
                "--slo {limit} asks for a worse figure. Write <="
            );
            ensure!(
                knows_gpus || limit.field.unit() != Unit::TokensPerSecondPerGpu,
                "--slo {limit} needs the number of GPUs. Pass --tp or --gpus"
            );
        }
        let loads = self.concurrency.len().max(self.rate.len()).max(self.speed.len());
        let steps = loads * if self.limits.is_empty() { self.repeat.into() } else { 1 };
        ensure!(
            steps <= MOST_STEPS,
            "--repeat {} with {loads} loads makes {steps} steps, and the most is {MOST_STEPS}. Lower it, \
             or give fewer loads",
            self.repeat
        );
        let (streams, allowed) =
            (self.concurrency.iter().copied().max().unwrap_or(0), most_connections());
        ensure!(
            streams.div_ceil(shards) <= allowed,
            "--concurrency {streams} needs that many open files, and this system allows {allowed}. \
             Raise the hard limit (ulimit -Hn)"
        );
        Ok(())
    }

    pub fn cut_trace(&self, workload: &mut Workload) {
        if let Source::File { file, .. } = &mut workload.source
            && file.is_trace()
        {
            file.cut(self.warmup.unwrap_or_default(), self.duration, self.requests);
        }
    }

    pub fn plan(&self, workload: &Workload) -> Result<(Schedule, Extent)> {
        let (loads, extent) = match &workload.source {
            Source::File { file, .. } if file.is_trace() => self.replay(file)?,
            _ => (self.loads()?, self.extent()?),
        };
        let repeats = self.repeat.into();
        let schedule = if self.limits.is_empty() {
            // Whole sweeps follow one another, so that a slow spell doesn't fall on one load's repeats.
            Schedule::List {
                loads: loads.repeat(repeats),
                stops_when_saturated: self.until_saturated,
            }
        } else {
            let example = loads.first().copied().unwrap_or(Load::Streams(1));
            let mut rungs: Vec<f64> = loads.iter().map(|load| load.level()).collect();
            if rungs.is_empty() {
                rungs = Search::default_rungs();
                rungs.retain(|&streams| streams <= most_connections().into());
            }
            let search =
                Search { limits: self.limits.clone(), load: example.field(), rungs, repeats };
            Schedule::Search { search, example }
        };
        Ok((schedule, extent))
    }

    fn cap(&self) -> Result<Option<u32>> {
        ensure!(
            self.concurrency.len() <= 1,
            "with --rate or --trace, --concurrency is the most requests at once. Give one number"
        );
        Ok(self.concurrency.first().copied())
    }

    fn loads(&self) -> Result<Vec<Load>> {
        if self.rate.is_empty() {
            return Ok(self.concurrency.iter().map(|&streams| Load::Streams(streams)).collect());
        }
        let (arrivals, cap) = (self.arrivals, self.cap()?);
        Ok(self.rate.iter().map(|&per_second| Load::Rate { per_second, arrivals, cap }).collect())
    }

    fn extent(&self) -> Result<Extent> {
        let length = self.duration.map(Length::Time).or(self.requests.map(Length::Requests));
        Ok(Extent {
            warmup: self.warmup.unwrap_or(SHORTEST_DEFAULT_WARMUP),
            warms_until_steady: self.warmup.is_none(),
            length: length.context("give --duration or --requests")?,
            precision: self.until_within.map(|tolerance| Precision::new(tolerance, &self.limits)),
        })
    }

    fn replay(&self, trace: &PromptFile) -> Result<(Vec<Load>, Extent)> {
        let warmup = self.warmup.unwrap_or_default();
        let measured: Vec<Duration> = trace.due_times().filter(|&due| due >= warmup).collect();
        let span = measured.last().zip(measured.first()).map(|(last, first)| *last - *first);
        let span = span.filter(|span| !span.is_zero()).context(
            "--trace: after any warm-up, it needs requests at two different times at least. Replay \
             more of it, or pass the file as --prompts",
        )?;
        let (recorded_rate, cap) = ((measured.len() - 1) as f64 / span.as_secs_f64(), self.cap()?);
        let speeds = if self.speed.is_empty() { &[1.0][..] } else { &self.speed };
        let loads = speeds.iter().map(|&speed| Load::Trace { speed, recorded_rate, cap }).collect();
        Ok((
            loads,
            Extent {
                warmup,
                warms_until_steady: false,
                length: Length::Requests(measured.len() as u32),
                precision: None,
            },
        ))
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=100_000.0).contains(rate))
        .ok_or("write a number from 0.001 to 100000")
}

/// The sign is required, since a bare 0.5 could be a share or a percentage.
fn tolerance(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    percent
        .filter(|percent| (0.1..=50.0).contains(percent))
        .map(|percent| percent / 100.0)
        .ok_or("write a percentage from 0.1% to 50%")
}

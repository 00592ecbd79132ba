//! How hard and how long to drive the server.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use servescope_results::analysis::plan::search::Search;
use servescope_results::measure::Precision;
use servescope_results::model::limit::{Limit, Relation};
use servescope_results::model::schema::{Better, Unit};

use super::RunOption;
use crate::engine::load::{Arrivals, Extent, Length, Load, Schedule};
use crate::engine::workload::{PromptFile, PromptSource, Workload};
use crate::net::most_connections;

/// At a second each, this many would take more than a day.
const MOST_STEPS: usize = 100_000;
/// It is part of a campaign's resume keys, so a change would run finished steps again.
const SHORTEST_DEFAULT_WARMUP: Duration = Duration::from_secs(10);

/// The loads to measure, and the length of each step.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadSpec {
    /// Requests kept in flight, one step each. Beside a rate or a trace, the most at once.
    pub concurrency: Vec<u32>,
    /// Requests per second, one step each.
    pub rate: Vec<f64>,
    pub arrivals: Arrivals,
    /// How many times as fast to replay a trace, one step each.
    pub speed: Vec<f64>,
    /// With any of these, the run searches for the highest load within them.
    pub limits: Vec<Limit>,
    pub until_saturated: bool,
    pub repeat: usize,
    pub duration: Option<Duration>,
    /// Whether nobody chose the duration, so that a step may last longer where requests do.
    pub may_lengthen: bool,
    pub requests: Option<u32>,
    /// A step ends early once its figures are known to within this fraction.
    pub until_within: Option<f64>,
    /// `None` warms up until the load is steady.
    pub warmup: Option<Duration>,
}

impl Default for LoadSpec {
    fn default() -> Self {
        Self {
            concurrency: Vec::new(),
            rate: Vec::new(),
            arrivals: Arrivals::Poisson,
            speed: Vec::new(),
            limits: Vec::new(),
            until_saturated: false,
            repeat: 1,
            duration: None,
            may_lengthen: false,
            requests: None,
            until_within: None,
            warmup: None,
        }
    }
}

impl LoadSpec {
    /// Refuses limits that cannot be judged, and loads that cannot be made.
    pub fn check(&self, knows_gpus: bool, shards: u32) -> Result<()> {
        for limit in &self.limits {
            let is_floor = matches!(limit.relation, Relation::AtLeast | Relation::Above);
            ensure!(
                !is_floor || limit.field.better() != Better::Lower,
                RunOption::Slo.error(format!("--slo {limit} asks for a worse figure. Write <="))
            );
            ensure!(
                knows_gpus || limit.field.unit() != Unit::TokensPerSecondPerGpu,
                RunOption::Slo
                    .error(format!("--slo {limit} needs the number of GPUs. Pass --tp or --gpus"))
            );
        }
        let loads = self.concurrency.len().max(self.rate.len()).max(self.speed.len());
        let steps = loads * if self.limits.is_empty() { self.repeat } else { 1 };
        ensure!(
            steps <= MOST_STEPS,
            RunOption::Repeat.error(format!(
                "--repeat {} with {loads} loads makes {steps} steps, and the most is {MOST_STEPS}. \
                 Lower it, or give fewer loads",
                self.repeat
            ))
        );
        let (streams, allowed) =
            (self.concurrency.iter().copied().max().unwrap_or(0), most_connections());
        ensure!(
            streams.div_ceil(shards) <= allowed,
            RunOption::Concurrency.error(format!(
                "--concurrency {streams} needs that many open files, and this system allows \
                 {allowed}. Raise the hard limit (ulimit -Hn)"
            ))
        );
        Ok(())
    }

    /// Drops the requests of a trace that come after the step would end.
    pub fn cut_trace(&self, workload: &mut Workload) {
        if let PromptSource::File { file, .. } = &mut workload.source
            && file.is_trace()
        {
            file.cut(self.warmup.unwrap_or_default(), self.duration, self.requests);
        }
    }

    /// Returns which loads to measure, and how long each step lasts.
    pub fn plan(&self, workload: &Workload) -> Result<(Schedule, Extent)> {
        let (loads, extent) = match &workload.source {
            PromptSource::File { file, .. } if file.is_trace() => self.replay(file)?,
            _ => (self.loads()?, self.extent()?),
        };
        let repeats = self.repeat;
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

    /// The most requests in flight beside a rate or a trace, if the user set that.
    fn cap(&self) -> Result<Option<u32>> {
        ensure!(
            self.concurrency.len() <= 1,
            RunOption::Concurrency.error(
                "with --rate or --trace, --concurrency is the most requests at once. Give one number"
            )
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
        let mut measured = trace.request_times();
        measured.retain(|&due| due >= warmup);
        let span = measured.last().zip(measured.first()).map(|(last, first)| *last - *first);
        let span = span.filter(|span| !span.is_zero()).ok_or_else(|| {
            RunOption::Trace.error(
                "--trace: after any warm-up, it needs requests at two different times at least. \
                 Replay more of it, or pass the file as --prompts",
            )
        })?;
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

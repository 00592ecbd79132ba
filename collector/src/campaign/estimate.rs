//! The steps of a campaign, and how much time and how many GPU-hours those still due will take.

use std::time::Duration;

use servescope_results::Dataset;

use super::Campaign;
use super::plan::Job;
use super::progress::Progress;
use crate::engine::load::{Extent, Length, Load, Schedule, State};

/// Halving a gap of 4× until it is within 10% takes about this many steps.
const SEARCH_HALVINGS: usize = 4;

/// What a dry run shows.
#[derive(Default)]
pub struct Estimate {
    pub lines: Vec<Line>,
    pub cost: Cost,
}

/// One step of a list of loads, or a whole search.
pub struct Line {
    pub deployment: String,
    pub workload: String,
    pub work: Work,
    pub state: State,
    /// `None` where it depends on the server.
    pub time: Option<Duration>,
    pub gpus: Option<f64>,
    pub gpu_hours: Option<f64>,
}

/// What a line stands for.
#[derive(Clone, Copy)]
pub enum Work {
    Step(Load),
    /// About how many steps are left, or how many a finished search took.
    Search {
        steps: usize,
    },
}

/// What the steps that are still due will cost.
#[derive(Default)]
pub struct Cost {
    pub steps: usize,
    pub time: Duration,
    pub gpu_hours: f64,
    /// Steps of a fixed number of requests, of which only the warm-up is counted.
    pub untimed_steps: usize,
    /// Steps on an unknown number of GPUs, which add no GPU-hours.
    pub steps_without_gpus: usize,
    /// Whether a warm-up goes on until the load is steady.
    pub may_warm_up_longer: bool,
    /// Whether a step may end early or be skipped.
    pub may_end_early: bool,
    pub has_search: bool,
}

impl Estimate {
    pub(super) fn of(campaign: &Campaign, progress: &Progress) -> Self {
        let mut estimate = Self::default();
        for (deployment, job) in campaign.jobs() {
            let gpus = job.spec.gpus_planned(&job.known);
            for (work, load, state) in outlook(&job.outline.schedule, &progress.finished(job)) {
                let steps = match work {
                    Work::Step(_) => 1,
                    Work::Search { steps } => steps,
                };
                let time = step_time(job.outline.extent, load)
                    .map(|time| time.saturating_mul(steps as u32));
                if state == State::Due {
                    estimate.cost.add(job, steps, time, gpus);
                }
                estimate.lines.push(Line {
                    deployment: deployment.name.clone(),
                    workload: job.outline.name.clone(),
                    work,
                    state,
                    time,
                    gpus,
                    gpu_hours: gpus.zip(time).map(|(gpus, time)| gpus * hours(time)),
                });
            }
        }
        estimate
    }
}

impl Cost {
    /// Adds some steps of a job, which take `time` in all.
    fn add(&mut self, job: &Job, steps: usize, time: Option<Duration>, gpus: Option<f64>) {
        let (schedule, extent) = (&job.outline.schedule, job.outline.extent);
        let counted = time.unwrap_or(extent.warmup.saturating_mul(steps as u32));
        let runs_every_load =
            matches!(schedule, Schedule::List { stops_when_saturated: false, .. });
        self.steps += steps;
        self.time = self.time.saturating_add(counted);
        self.gpu_hours += gpus.unwrap_or(0.0) * hours(counted);
        self.untimed_steps += if time.is_none() { steps } else { 0 };
        self.steps_without_gpus += if gpus.is_none() { steps } else { 0 };
        self.may_warm_up_longer |= extent.warms_until_steady;
        self.has_search |= schedule.search().is_some();
        self.may_end_early |= !runs_every_load || extent.precision.is_some();
    }
}

fn hours(time: Duration) -> f64 {
    time.as_secs_f64() / 3600.0
}

/// `None` where it depends on the server.
fn step_time(extent: Extent, load: Load) -> Option<Duration> {
    match (extent.length, load) {
        (Length::Time(_), _) | (_, Load::Streams(_)) => extent.time(),
        (Length::Requests(requests), Load::Rate { .. }) => {
            Some(extent.warmup + Duration::from_secs_f64(f64::from(requests) / load.level()))
        }
        (Length::Requests(requests), Load::Trace { speed, recorded_rate, .. }) => {
            Duration::try_from_secs_f64(
                (extent.warmup.as_secs_f64() + f64::from(requests) / recorded_rate) / speed,
            )
            .ok()
        }
    }
}

/// The work of each line of a job, a load to time its steps by, and whether it is still due.
fn outlook(schedule: &Schedule, finished: &Dataset) -> Vec<(Work, Load, State)> {
    let loads = schedule.outlook(finished);
    let Schedule::Search { search, example } = schedule else {
        return loads.into_iter().map(|(load, state)| (Work::Step(load), load, state)).collect();
    };
    if loads.is_empty() {
        return vec![(Work::Search { steps: finished.len() }, *example, State::Done)];
    }
    let most = search.rungs.len() + SEARCH_HALVINGS + search.repeats - 1;
    let steps = most.saturating_sub(finished.len()).max(1);
    vec![(Work::Search { steps }, *example, State::Due)]
}

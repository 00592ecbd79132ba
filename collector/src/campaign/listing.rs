//! A campaign as tables: the steps to come with their cost, and at the end, how each job went.

use std::time::Duration;

use servescope_results::model::format::{self, MISSING};
use servescope_results::{Dataset, Field};

use super::plan::{Deployment, Job};
use super::progress::Progress;
use crate::cli::report::{TextTable, one_line};
use crate::cli::run::outcome;
use crate::engine::load::{Length, Load, Schedule, State};

/// Halving a gap of 4× until it is within 10% takes about this many steps.
const SEARCH_HALVINGS: usize = 4;

/// What the steps that are still due will cost.
#[derive(Default)]
pub struct Cost {
    steps: usize,
    time: Duration,
    gpu_hours: f64,
    untimed_steps: usize,
    may_warm_up_longer: bool,
    uncounted_steps: usize,
    may_end_early: bool,
    has_search: bool,
}

fn hours(time: Duration) -> f64 {
    time.as_secs_f64() / 3600.0
}

fn describe_time(time: Duration) -> String {
    let seconds = time.as_secs_f64().round() as u64;
    match (seconds / 3600, seconds / 60 % 60, seconds % 60) {
        (0, 0, _) => format!("{} s", format::exact((time.as_secs_f64() * 10.0).round() / 10.0)),
        (0, minutes, 0) => format!("{minutes} min"),
        (0, minutes, seconds) => format!("{minutes} min {seconds} s"),
        (hours, minutes, _) => format!("{hours} h {minutes} min"),
    }
}

impl Cost {
    pub fn describe(&self) -> String {
        if self.steps == 0 {
            return "Every step is done.".to_owned();
        }
        let may_take_longer = self.untimed_steps > 0 || self.may_warm_up_longer;
        let bound = match (may_take_longer, self.may_end_early) {
            _ if self.has_search => "about ",
            (true, true) => "about ",
            (true, false) => "at least ",
            (false, true) => "up to ",
            (false, false) => "",
        };
        let steps = format::counted(self.steps, "step");
        if self.untimed_steps == self.steps {
            return format!(
                "{steps} to run. A fixed number of requests takes as long as the server needs."
            );
        }
        let mut text = format!("{steps} to run: {bound}{}", describe_time(self.time));
        if self.uncounted_steps < self.steps {
            text += &format!(" and {} GPU-hours", format::fixed(self.gpu_hours, 2));
        }
        text += ", without the servers' start-up.";
        if self.untimed_steps > 0 {
            text += &format!(
                " Only the warm-up is counted for {} of a fixed number of requests.",
                format::counted(self.untimed_steps, "step")
            );
        }
        if self.uncounted_steps > 0 {
            text += &format!(
                " No GPU-hours are counted for {}: give their deployments tp or gpus.",
                format::counted(self.uncounted_steps, "step")
            );
        }
        text
    }
}

/// `None` where it depends on the server.
fn step_time(job: &Job, load: Load) -> Option<Duration> {
    let extent = job.outline.extent;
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

/// Each line's load, how many steps it stands for, and its words.
fn lines(job: &Job, finished: &Dataset) -> Vec<(Load, usize, String, State)> {
    let (schedule, outlook) = (&job.outline.schedule, job.outline.schedule.outlook(finished));
    let Schedule::Search { search, example } = schedule else {
        return outlook
            .into_iter()
            .map(|(load, state)| (load, 1, load.to_string(), state))
            .collect();
    };
    let most = search.rungs.len() + SEARCH_HALVINGS + search.repeats - 1;
    let left = most.saturating_sub(finished.len()).max(1);
    match outlook.is_empty() {
        true => vec![(*example, finished.len(), "search".into(), State::Done)],
        false => vec![(*example, left, format!("search, about {left} steps"), State::Due)],
    }
}

fn jobs(deployments: &[Deployment]) -> impl Iterator<Item = (&Deployment, &Job)> {
    deployments
        .iter()
        .flat_map(|deployment| deployment.jobs.iter().map(move |job| (deployment, job)))
}

pub fn steps(deployments: &[Deployment], progress: &Progress) -> (TextTable, Cost) {
    let mut table =
        TextTable::new(["Deployment", "Workload", "Load", "Time", "GPUs", "GPU-hours", "State"]);
    let mut cost = Cost::default();
    for (deployment, job) in jobs(deployments) {
        let (gpus, extent) = (job.measurement.gpus_planned(&job.known), job.outline.extent);
        let is_flexible =
            !matches!(job.outline.schedule, Schedule::List { stops_when_saturated: false, .. });
        for (load, steps, words, state) in lines(job, &progress.finished(job)) {
            let time = step_time(job, load).map(|time| time.saturating_mul(steps as u32));
            let counted = time.unwrap_or(extent.warmup.saturating_mul(steps as u32));
            if state == State::Due {
                cost.steps += steps;
                cost.time = cost.time.saturating_add(counted);
                cost.gpu_hours += gpus.unwrap_or(0.0) * hours(counted);
                cost.untimed_steps += if time.is_none() { steps } else { 0 };
                cost.uncounted_steps += if gpus.is_none() { steps } else { 0 };
                cost.may_warm_up_longer |= extent.warms_until_steady;
                cost.has_search |= job.outline.schedule.search().is_some();
                cost.may_end_early |= is_flexible || extent.precision.is_some();
            }
            let figures = [
                time.map(describe_time),
                gpus.map(|gpus| format::fixed(gpus, 0)),
                gpus.zip(time).map(|(gpus, time)| format::fixed(gpus * hours(time), 2)),
            ];
            let state = match state {
                State::Due => "to run",
                State::Done => "done",
                State::Pointless(_) => "skipped",
            };
            let names = [deployment.name.clone(), job.outline.name.clone(), words];
            table.push(
                names
                    .into_iter()
                    .chain(figures.map(|figure| figure.unwrap_or(MISSING.into())))
                    .chain([state.into()]),
            );
        }
    }
    (table, cost)
}

/// Returns the summary table, and whether every job succeeded.
pub fn results(deployments: &[Deployment], progress: &Progress) -> (String, bool) {
    let mut table = TextTable::new([
        "Deployment",
        "Workload",
        "Steps",
        "Valid",
        "Peak output\ntokens/s",
        "State",
    ]);
    let (mut failures, mut is_good) = (Vec::new(), true);
    for (deployment, job) in jobs(deployments) {
        let steps = progress.finished(job);
        let valid = steps.valid(&Vec::from_iter(steps.table().row_ids()));
        let peak = valid
            .iter()
            .filter_map(|&row| steps.row(row).number(Field::OutputThroughput))
            .reduce(f64::max);
        // A load that broke the server may since have been taken off the list.
        let failure = progress
            .failure(job)
            .filter(|_| progress.next_load(job).is_some())
            .and_then(|row| row.text(Field::DeploymentFailure));
        let state = match failure {
            Some(_) => "failed",
            None if !outcome::is_good(&job.outline.schedule, &steps) => "bad answer",
            None => "done",
        };
        is_good &= state == "done";
        failures.extend(failure.map(|reason| one_line(&format!("{}: {reason}", deployment.name))));
        table.push([
            deployment.name.clone(),
            job.outline.name.clone(),
            steps.len().to_string(),
            valid.len().to_string(),
            peak.map_or(MISSING.into(), format::number),
            state.into(),
        ]);
    }
    failures.dedup();
    (format!("{table}\n{}", failures.join("\n")), is_good)
}

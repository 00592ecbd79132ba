//! Words a campaign: its events, the steps to come with their cost, and how each job went.

use std::time::Duration;

use servescope_results::model::format::{self, MISSING};

use super::{TextTable, error, note, notices, one_line, steps, warning};
use crate::campaign::{Cost, Estimate, Event, Events, JobResult, Verdict, Work};
use crate::engine::load::State;

/// A sink that prints each event as it comes.
pub fn events() -> Events {
    let engine = super::events();
    Events::new(move |event| match event {
        Event::Engine(event) => engine.report(event),
        Event::Launch(notice) => notices::launch(notice),
        Event::Files(notice) => notices::files(notice),
        Event::Doubts(doubts) => doubts.lines().for_each(warning),
        Event::RowsLeftBehind(rows) => warning(format_args!(
            "the result file has {} of deployments or workloads that this campaign no longer has \
             in that form. They count in answers until new rows have their label and workload. \
             Campaigns that share a file must each be run with --append",
            format::counted(rows, "row")
        )),
        Event::Planned(cost) => note(describe_cost(&cost)),
        Event::JobBegun { deployment, number, total, workload } => {
            note(format_args!("\n== {deployment} ({number} of {total}), {workload}"));
        }
        Event::ServerStarting { program, log } => {
            note(format_args!("Starting {program}. Its log is {}", log.display()));
        }
        Event::ServerStopping => note("Stopping the server."),
        Event::ServerChanged { field, before, now } => warning(format_args!(
            "{} was {} in the finished steps, and is now {now}. For one whole sweep, give it a \
             new label",
            field.key(),
            before.as_deref().unwrap_or("not recorded")
        )),
        Event::StepSaved { place, row } => steps::note_saved(place, row.row(0)),
        Event::JobFailed { deployment, reason } => {
            warning(format_args!("{deployment} failed: {reason}"));
        }
        Event::JobDone { schedule, steps: measured } => {
            // The rows are saved, so output that cannot be written need not stop the campaign.
            steps::print_summary(&measured)
                .and_then(|()| steps::print_conclusion(&schedule, &measured))
                .unwrap_or_else(error);
        }
    })
}

/// The table of a dry run, and the cost below it.
pub fn estimate(estimate: &Estimate) -> String {
    let mut table =
        TextTable::new(["Deployment", "Workload", "Load", "Time", "GPUs", "GPU-hours", "State"]);
    for line in &estimate.lines {
        let load = match (line.work, &line.state) {
            (Work::Step(load), _) => load.to_string(),
            (Work::Search { steps }, State::Due) => format!("search, about {steps} steps"),
            (Work::Search { .. }, _) => "search".into(),
        };
        let state = match line.state {
            State::Due => "to run",
            State::Done => "done",
            State::Pointless(_) => "skipped",
        };
        table.push([
            line.deployment.clone(),
            line.workload.clone(),
            load,
            line.time.map_or(MISSING.into(), describe_time),
            line.gpus.map_or(MISSING.into(), |gpus| format::fixed(gpus, 0)),
            line.gpu_hours.map_or(MISSING.into(), |hours| format::fixed(hours, 2)),
            state.into(),
        ]);
    }
    format!("{table}\n{}", describe_cost(&estimate.cost))
}

/// The table that ends a campaign, and the reasons for its failures.
pub fn results(jobs: &[JobResult]) -> String {
    let mut table =
        TextTable::new(["Deployment", "Workload", "Steps", "Usable", "Peak\ntokens/s", "State"]);
    let mut failures = Vec::new();
    for job in jobs {
        let state = match &job.verdict {
            Verdict::Done => "done",
            Verdict::BadAnswer => "bad answer",
            Verdict::Failed(reason) => {
                failures.push(one_line(&format!("{}: {reason}", job.deployment)));
                "failed"
            }
        };
        table.push([
            job.deployment.clone(),
            job.workload.clone(),
            job.steps.to_string(),
            job.valid_steps.to_string(),
            job.peak_throughput.map_or(MISSING.into(), format::number),
            state.into(),
        ]);
    }
    failures.dedup();
    format!("{table}\n{}", failures.join("\n"))
}

fn describe_cost(cost: &Cost) -> String {
    if cost.steps == 0 {
        return "Every step is done.".to_owned();
    }
    let may_take_longer = cost.untimed_steps > 0 || cost.may_warm_up_longer;
    let bound = match (may_take_longer, cost.may_end_early) {
        _ if cost.has_search => "about ",
        (true, true) => "about ",
        (true, false) => "at least ",
        (false, true) => "up to ",
        (false, false) => "",
    };
    let steps = format::counted(cost.steps, "step");
    if cost.untimed_steps == cost.steps {
        return format!(
            "{steps} to run. A fixed number of requests takes as long as the server needs."
        );
    }
    let mut text = format!("{steps} to run: {bound}{}", describe_time(cost.time));
    if cost.steps_without_gpus < cost.steps {
        text += &format!(" and {} GPU-hours", format::fixed(cost.gpu_hours, 2));
    }
    text += ", without the servers' start-up.";
    if cost.untimed_steps > 0 {
        text += &format!(
            " Only the warm-up is counted for {} of a fixed number of requests.",
            format::counted(cost.untimed_steps, "step")
        );
    }
    if cost.steps_without_gpus > 0 {
        text += &format!(
            " No GPU-hours are counted for {}: give their deployments tp or gpus.",
            format::counted(cost.steps_without_gpus, "step")
        );
    }
    text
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

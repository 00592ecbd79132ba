//! `servescope run --url …`: one workload on one server.

use std::future::pending;

use anyhow::{Result, ensure};
use servescope_results::Dataset;
use servescope_results::analysis::outline::Outline;

use super::interrupt;
use crate::cli::arguments::ResultOutput;
use crate::cli::{Exit, report};
use crate::engine::load::{LiveExecutor, Schedule, Sweep};
use crate::engine::{self, Event, Events, RunSpec};
use crate::files::{self, ResultFile};

const SHARD_IN_NAME: &str = "{shard}";

pub async fn execute(spec: &RunSpec, output: ResultOutput) -> Result<Exit> {
    sweep_and_conclude(spec, output, conclude_as_asked).await
}

fn conclude_as_asked(schedule: &Schedule, steps: &Dataset) -> Result<bool> {
    report::steps::print_conclusion(schedule, steps)?;
    Ok(!steps.is_empty() && schedule.has_good_answer(steps))
}

/// Chooses what `spec` leaves open, and ends with an outline of the sweep.
pub async fn execute_with_defaults(mut spec: RunSpec, output: ResultOutput) -> Result<Exit> {
    ensure!(
        spec.shard.is_none(),
        "shards must agree on every flag. Give --url, the workload and the load"
    );
    let (events, had_loads) = (report::events(), !spec.load.concurrency.is_empty());
    // The sweep itself will say all else that the trial finds.
    let waits_only = Events::new(move |event| {
        if matches!(event, Event::WaitingForServer { .. }) {
            events.report(event);
        }
    });
    engine::defaults::fill_in(&mut spec, &waits_only).await?;
    sweep_and_conclude(&spec, output, |schedule, steps| {
        let Some(outline) = Outline::of(steps).filter(|_| schedule.search().is_none()) else {
            return conclude_as_asked(schedule, steps);
        };
        report::print(&format!("\n{}", outline.describe(steps).join("\n")))?;
        // Loads that were chosen here are meant to go too high.
        Ok(!had_loads || schedule.has_good_answer(steps))
    })
    .await
}

/// `conclude` prints what the finished steps show, and returns whether that is good.
async fn sweep_and_conclude(
    spec: &RunSpec,
    mut output: ResultOutput,
    conclude: impl FnOnce(&Schedule, &Dataset) -> Result<bool>,
) -> Result<Exit> {
    spec.check()?;
    // A missing key is told before the output is touched.
    spec.access()?;
    if let Some((shard, name)) = spec.shard.zip(output.out.to_str()) {
        output.out = name.replace(SHARD_IN_NAME, &shard.index.to_string()).into();
    }
    files::check_not_input(&output.out, spec.input_files())?;
    let mut file = output.open()?;
    let mut known = spec.known_beforehand()?;
    let mut sweep = engine::prepare(spec, None, &mut known, &report::events()).await?;

    let saved = tokio::select! {
        saved = measure(&mut sweep, &mut file) => Some(saved),
        () = interrupt() => None,
    };
    let steps = sweep.steps();
    report::steps::print_summary(&steps)?;
    let exit = if saved.transpose()?.is_none() {
        report::note("\nInterrupted: the step in flight is dropped.");
        Exit::Interrupted
    } else if conclude(&sweep.schedule, &steps)? {
        Exit::Done
    } else {
        Exit::BadAnswer
    };
    match spec.shard {
        _ if steps.is_empty() => {}
        Some(_) => report::note(format_args!("Saved to {}.", file.path().display())),
        None => report::saved(file.path()),
    }
    Ok(exit)
}

/// Measures every step, and saves each as it ends.
async fn measure(sweep: &mut Sweep<LiveExecutor>, file: &mut ResultFile) -> Result<()> {
    while let Some(step) = sweep.next(pending()).await {
        // If the row had to be saved elsewhere, its records follow it there.
        let saved = file.add_step(&step.rows(), &report::notices::files);
        step.save_records(file.path(), &report::notices::files);
        saved?;
        report::steps::note_saved(step.place, step.row.row(0));
    }
    Ok(())
}

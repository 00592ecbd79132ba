//! `servescope run --url …`: one workload on one server.

use std::future::pending;

use anyhow::Result;

use super::interrupt;
use crate::cli::arguments::ResultOutput;
use crate::cli::{Exit, report};
use crate::engine::load::{LiveExecutor, Sweep};
use crate::engine::{self, RunSpec};
use crate::files::{self, ResultFile};

const SHARD_IN_NAME: &str = "{shard}";

pub async fn execute(spec: &RunSpec, mut output: ResultOutput) -> Result<Exit> {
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
    } else {
        report::steps::print_conclusion(&sweep.schedule, &steps)?;
        let is_good = !steps.is_empty() && sweep.schedule.has_good_answer(&steps);
        if is_good { Exit::Done } else { Exit::BadAnswer }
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

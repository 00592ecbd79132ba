//! `servescope run`

pub mod label_flags;
pub mod load_flags;
pub mod measurement;
pub mod monitor_flags;
pub mod outcome;
pub mod server_flags;
pub mod shard_flags;
pub mod waiting;
pub mod workload_flags;

use std::future::pending;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Exit;
use super::arguments::ResultOutput;
use crate::campaign;
use crate::cli::report;
use crate::engine::load::Sweep;
use crate::files::{self, ResultFile};
pub use measurement::{Measurement, Setup};
use shard_flags::ShardFlags;

const SHARD_IN_NAME: &str = "{shard}";
const USAGE: &str = "servescope run --url <URL> <WORKLOAD> <LOAD> --out <FILE.arrow> [OPTIONS]
       servescope run <CAMPAIGN.toml> (--out <FILE.arrow> | --dry-run)";
/// A campaign has these in its file.
const FLAG_GROUPS: [&str; 6] =
    ["WorkloadFlags", "LoadFlags", "ServerFlags", "MonitorFlags", "LabelFlags", "ShardFlags"];

#[derive(clap::Args)]
#[command(override_usage = USAGE)]
#[command(mut_arg("out", |out| out.required(false).required_unless_present("dry_run")))]
pub struct Args {
    /// Deployments and workloads to measure; its keys are these flags' names. Run it again to resume
    #[arg(value_name = "CAMPAIGN.toml", group = "source", conflicts_with_all = FLAG_GROUPS)]
    campaign: Option<PathBuf>,

    /// Check the campaign, and print its steps with their time and GPU-hours
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    output: Option<ResultOutput>,

    #[command(flatten)]
    pub measurement: Measurement,

    #[command(flatten)]
    shards: ShardFlags,
}

pub async fn execute(args: Args) -> Result<Exit> {
    if let Some(path) = &args.campaign {
        return campaign::execute(path, args.output.as_ref(), args.dry_run).await;
    }
    ensure!(!args.dry_run, "--dry-run checks a campaign file. Give one, or leave it out");
    let setup = Setup { shard: args.shards.shard()?, ..Setup::default() };
    args.measurement.check(setup)?;
    // A missing key is told before the output is touched.
    args.measurement.access(None)?;
    let mut output = args.output.context("give --out")?;
    if let Some((shard, name)) = setup.shard.zip(output.out.to_str()) {
        output.out = name.replace(SHARD_IN_NAME, &shard.index.to_string()).into();
    }
    files::check_not_input(&output.out, args.measurement.input_files())?;
    let output = output.open()?;
    let mut known = args.measurement.known_beforehand(setup)?;
    measure(args.measurement.prepare(setup, &mut known).await?, output).await
}

async fn measure(mut sweep: Sweep, mut output: ResultFile) -> Result<Exit> {
    let every_step = async {
        while let Some(step) = sweep.next(pending()).await {
            // If the row had to be saved elsewhere, its records follow it there.
            let saved = output.add(&step.row, &report::notices::files);
            outcome::add_records(&output, &step);
            saved?;
            report::note(outcome::summary(&step));
        }
        anyhow::Ok(Exit::Done)
    };
    let ending = tokio::select! {
        ending = every_step => ending,
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Interrupted),
    };

    let steps = sweep.steps();
    outcome::print_steps(&steps)?;
    let exit = match ending? {
        Exit::Interrupted => {
            report::note("\nInterrupted: the step in flight is dropped.");
            Exit::Interrupted
        }
        _ => {
            outcome::print_conclusion(&sweep.schedule, &steps)?;
            if !steps.is_empty() && outcome::is_good(&sweep.schedule, &steps) {
                Exit::Done
            } else {
                Exit::BadAnswer
            }
        }
    };
    match sweep.shard {
        _ if steps.is_empty() => {}
        Some(_) => report::note(format_args!("Saved to {}.", output.path().display())),
        None => report::saved(output.path()),
    }
    Ok(exit)
}

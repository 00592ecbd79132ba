//! `servescope run`

mod load_flags;
mod server_flags;
mod workload_flags;

use std::sync::Arc;

use anyhow::{Result, bail};
use clap::value_parser;
use servescope_results::Field;
use servescope_results::import::Override;
use servescope_results::schema::Role;

use super::Exit;
use super::arguments::{self, ResultOutput};
use crate::files::{ResultFile, requests};
use crate::load::{Labels, Sweep, Traffic};
use crate::openai::RequestShape;
use crate::{probe, report};
use load_flags::LoadFlags;
use server_flags::ServerFlags;
use workload_flags::WorkloadFlags;

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, with or without /v1
    #[arg(long)]
    url: String,

    #[command(flatten)]
    output: ResultOutput,

    #[command(flatten)]
    workload: WorkloadFlags,

    #[command(flatten)]
    load: LoadFlags,

    #[command(flatten)]
    server: ServerFlags,

    #[command(flatten)]
    labels: LabelFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Labels")]
struct LabelFlags {
    /// The version column [default: detected]
    #[arg(long)]
    label: Option<String>,

    /// Such as H200
    #[arg(long)]
    accelerator: Option<String>,

    /// Tensor parallelism
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    tp: Option<u32>,

    /// GPUs in the whole deployment, where that is not --tp
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    gpus: Option<u32>,

    /// Give every row this value: precision=fp8
    #[arg(long = "set", value_name = "COLUMN=VALUE", value_parser = arguments::column_override)]
    overrides: Vec<Override>,
}

impl LabelFlags {
    fn labels(self) -> Result<Labels> {
        let Self { label: version, accelerator, tp, gpus, overrides } = self;
        let is_ours = |field: &Field| {
            matches!(field.role(), Role::Load | Role::Workload) || *field == Field::Step
        };
        if let Some(field) = overrides.iter().filter_map(Override::field).find(is_ours) {
            bail!("--set: {} records what the run does, and cannot be set", field.key());
        }
        Ok(Labels { version, accelerator, tp, gpus, overrides })
    }
}

pub async fn execute(args: Args) -> Result<Exit> {
    let labels = args.labels.labels()?;
    let sets_gpus = |field| matches!(field, Field::Tp | Field::Gpus | Field::DecodeGpus);
    let knows_gpus = labels.tp.or(labels.gpus).is_some()
        || labels.overrides.iter().filter_map(Override::field).any(sets_gpus);
    args.load.check(knows_gpus)?;
    let (extra, access) = args.server.access()?;
    let output = args.output.open()?;
    let mut workload = args.workload.workload()?;
    args.load.cut_trace(&mut workload);

    let target = Arc::new(crate::http::Target::new(&args.url, &access, args.server.reads).await?);
    let server = probe::identify(&target, args.server.model).await?;
    let (model, dialect) = (server.model.clone(), probe::likely_dialect(&server));
    let shape = RequestShape { endpoint: args.server.endpoint, model, dialect, extra };
    let mut traffic = Traffic { target, shape, timeout: args.server.timeout };
    probe::preflight(&mut traffic, &mut workload, &server).await?;

    let (schedule, extent) = args.load.plan(&workload)?;
    measure(Sweep::new(traffic, workload, &server, labels, schedule, extent), output).await
}

async fn measure(mut sweep: Sweep, mut output: ResultFile) -> Result<Exit> {
    let finished = sweep.run(|row, step| {
        let replaces_earlier = output.will_replace();
        output.add(row)?;
        // The row is what matters, so the run goes on.
        if let Err(error) = requests::add_beside(output.path(), step, replaces_earlier) {
            report::warning(format_args!("{error:#}. This step's request records are not saved"));
        }
        Ok(())
    });
    let ending = tokio::select! {
        finished = finished => finished.map(|()| Exit::Done),
        Ok(()) = tokio::signal::ctrl_c() => Ok(Exit::Interrupted),
    };

    let steps = sweep.steps();
    if !steps.is_empty() {
        report::note("");
        report::print(&report::steps::summary(&steps))?;
    }
    let ending = ending?;
    let is_good = match sweep.schedule.search() {
        _ if ending == Exit::Interrupted => {
            report::note("\nInterrupted: the step in flight is dropped.");
            true
        }
        // A search has to try loads that are too high.
        Some(search) => {
            report::print(&format!("\n{}", report::steps::conclusion(search, &steps)))?;
            if let Some(speed) = sweep.schedule.speed_found(&steps) {
                report::print(&format!("  That is the trace at --speed {speed}."))?;
            }
            search.answer(&steps).is_ok()
        }
        None => {
            if let Some(hint) = report::steps::wasted_steps(&steps) {
                report::note(hint);
            }
            steps.table().row_ids().all(|row| steps.is_valid(row))
        }
    };
    if !steps.is_empty() {
        let path = output.path().display();
        report::note(format_args!("Saved to {path}. See it with: servescope view {path}"));
    }
    Ok(if is_good { ending } else { Exit::BadAnswer })
}

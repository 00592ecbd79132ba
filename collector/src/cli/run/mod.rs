//! `servescope run`

pub mod bare_address;
mod campaign;
mod help;
mod shard_flags;
mod single;
mod spec_flags;
#[cfg(test)]
mod tests;

use std::future::pending;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::Exit;
use super::arguments::ResultOutput;
use crate::campaign::Output;
use crate::engine::RunSpec;
pub use campaign::conclude as conclude_campaign;
use shard_flags::ShardFlags;
use spec_flags::SpecFlags;

const USAGE: &str = "servescope run <URL> [OPTIONS]
       servescope run --url <URL> <WORKLOAD> <LOAD> --out <FILE.arrow> [OPTIONS]
       servescope run <CAMPAIGN.toml> (--out <FILE.arrow> | --dry-run)";

#[derive(clap::Args)]
#[command(override_usage = USAGE)]
#[command(mut_arg("out", |out| out.required(false).required_unless_present("dry_run")))]
pub struct Args {
    /// Deployments and workloads to measure; its keys are these flags' names. Run it again to resume.
    /// Or a server's address, for a sweep of about three minutes that needs no flag
    #[arg(value_name = "CAMPAIGN.toml", group = spec_flags::SOURCE_GROUP)]
    #[arg(conflicts_with_all = spec_flags::groups().chain(["ShardFlags"]))]
    campaign: Option<PathBuf>,

    /// Check the campaign, and print its steps with their time and GPU-hours
    #[arg(long)]
    dry_run: bool,

    /// Measure every step of the campaign anew, and keep the earlier rows
    #[arg(long, conflicts_with = "overwrite")]
    again: bool,

    #[command(flatten)]
    output: Option<ResultOutput>,

    #[command(flatten)]
    spec: SpecFlags,

    #[command(flatten)]
    shards: ShardFlags,

    /// Whether the address was given without `--url`, so that whatever is left open gets a default.
    #[arg(skip)]
    pub has_bare_address: bool,
}

pub async fn execute(args: Args) -> Result<Exit> {
    if let Some(path) = &args.campaign {
        let output = args.output.as_ref().map(|output| Output {
            path: &output.out,
            existing: output.existing(),
            is_again: args.again,
        });
        return campaign::execute(path, output, args.dry_run).await;
    }
    ensure!(!args.dry_run, "--dry-run checks a campaign file. Give one, or leave it out");
    ensure!(
        !args.again,
        "--again measures a campaign file anew. To add a single run to a file, use --append"
    );
    let spec = RunSpec { shard: args.shards.shard()?, ..args.spec.0 };
    if args.has_bare_address {
        let output =
            args.output.unwrap_or_else(|| ResultOutput::new(bare_address::new_file_name()));
        return single::execute_with_defaults(spec, output).await;
    }
    single::execute(&spec, args.output.context("give --out")?).await
}

/// Completes at the next Ctrl-C, or never on a system that cannot tell.
pub async fn interrupt() {
    if tokio::signal::ctrl_c().await.is_err() {
        pending().await
    }
}

//! `servescope tune`

use std::path::PathBuf;

use anyhow::Result;
use servescope_results::analysis::plan::Limit;

use super::Exit;
use super::answer::AnswerFormat;
use super::arguments::ResultOutput;
use super::run::{conclude_campaign, interrupt};
use crate::campaign::{Campaign, LiveHost, Output};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    /// The deployments to choose from, and the workloads to judge them by. Run it again to resume
    #[arg(value_name = "CAMPAIGN.toml")]
    campaign: PathBuf,

    /// A limit to meet: 'ttft_p95<=2s', 'itl_p95<=50ms'
    #[arg(long = "slo", required = true, value_name = "LIMIT", value_delimiter = ',', num_args = 1..)]
    limits: Vec<Limit>,

    /// Tune anew, and keep the earlier rows
    #[arg(long, conflicts_with = "overwrite")]
    again: bool,

    #[command(flatten)]
    output: ResultOutput,

    #[command(flatten)]
    format: AnswerFormat,
}

pub async fn execute(args: Args) -> Result<Exit> {
    let events = report::campaign::events();
    let campaign = Campaign::read(&args.campaign, &args.limits, &events)?;
    let output =
        Output { path: &args.output.out, existing: args.output.existing(), is_again: args.again };
    let outcome = campaign.tune(output, &mut LiveHost::new(&events), interrupt, &events).await?;
    conclude_campaign(outcome, output, |tuned| {
        args.format
            .print(|| report::tuning::document(&tuned), || report::tuning::to_json(&tuned))?;
        Ok(tuned.iter().all(|each| each.tuning.leader().is_some()))
    })
}

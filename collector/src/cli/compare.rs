//! `servescope compare`

use anyhow::{Context, Result};
use servescope_results::Field;
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::DEFAULT_THRESHOLD;
use servescope_results::analysis::history::{NEWEST, Request, runs_before};
use servescope_results::analysis::plan;
use servescope_results::present;

use super::Exit;
use super::answer::AnswerFormat;
use super::arguments::{Selected, Selection, percentage};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// The value to compare against, or last:7 for the seven runs before the candidate [default: for each model, workload, accelerator and load, the
    /// last release before the candidate that ran it]
    #[arg(long, value_name = "VERSION")]
    baseline: Option<String>,

    /// The value under test [default with last:N: the newest run]
    #[arg(long, value_name = "VERSION", required_unless_present = "baseline")]
    candidate: Option<String>,

    /// The column that holds those values, such as backend or accelerator. With started_at, each
    /// is a day or a period such as 2026-03-01..2026-03-07
    #[arg(long, default_value = "version", value_name = "COLUMN")]
    by: String,

    /// Let this metric decide too, beside throughput and ITL: ttft_p95
    #[arg(long = "metric", value_name = "METRIC", value_delimiter = ',', value_parser = plan::metric_named)]
    metrics: Vec<Field>,

    /// The smallest change that counts, however real [default: 2%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,

    /// Exit 1 if anything got worse, if the candidate fails where the baseline worked, or if
    /// there is nothing to compare
    #[arg(long)]
    fail_on_regression: bool,

    #[command(flatten)]
    format: AnswerFormat,
}

pub fn execute(args: Args) -> Result<Exit> {
    let newest = args.baseline.as_deref().and_then(runs_before).map(|_| NEWEST);
    let candidate = args
        .candidate
        .as_deref()
        .or(newest)
        .context("give --candidate, or a --baseline such as last:7")?;
    let Selected { dataset, rows, .. } = args.selection.load()?;
    let request = Request {
        metrics: args.metrics,
        threshold: args.threshold.unwrap_or(DEFAULT_THRESHOLD),
        ..Request::new(&args.by, args.baseline.as_deref(), candidate)
    };
    let comparison = request.answer(&dataset, &rows)?;
    args.format.print(
        || report::comparison::document(&dataset, &comparison, args.fail_on_regression),
        || present::comparison::to_json(&dataset, &comparison),
    )?;
    Ok(if args.fail_on_regression && !comparison.passes_gate() {
        Exit::BadAnswer
    } else {
        Exit::Done
    })
}

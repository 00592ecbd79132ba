//! `servescope history`

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use servescope_results::analysis::timeline::TimelineQuery;
use servescope_results::analysis::{Query, compare, plan};
use servescope_results::{Field, present};

use super::answer::AnswerFormat;
use super::arguments::{Selected, Selection, percentage};
use super::{Exit, report};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// Watch this metric too, beside throughput, ITL and median TTFT: ttft_p95
    #[arg(long = "metric", value_name = "METRIC", value_delimiter = ',', value_parser = plan::metric_named)]
    metrics: Vec<Field>,

    /// The smallest change of throughput or ITL to report. TTFT needs five times as much [default: 2%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    threshold: Option<f64>,

    /// A change raises an alert while it is among this many of the newest runs [default: 14]
    #[arg(long, value_name = "RUNS")]
    recent: Option<NonZeroUsize>,

    /// Exit 1 if something got worse lately, and servescope.toml does not acknowledge it
    #[arg(long)]
    fail_on_regression: bool,

    #[command(flatten)]
    format: AnswerFormat,
}

pub fn execute(args: Args) -> Result<Exit> {
    compare::check_metrics(&args.metrics)?;
    let Selected { dataset, rows, .. } = args.selection.load()?;
    let usual = TimelineQuery::default();
    let query = TimelineQuery {
        metrics: args.metrics,
        threshold: args.threshold.unwrap_or(usual.threshold),
        recent_runs: args.recent.map_or(usual.recent_runs, NonZeroUsize::get),
    };
    let timelines = query.answer(&dataset, &rows);
    ensure!(
        !timelines.all.is_empty(),
        "no row has a started_at, so there is no history. Add that column to the table, or give \
         each file its day with: servescope import --set started_at=2026-03-01"
    );
    for &metric in &query.metrics {
        let is_measured = rows.iter().any(|&row| dataset.row(row).number(metric).is_some());
        ensure!(is_measured, "--metric: no row has {}. Leave it out", metric.key());
    }
    args.format.print(
        || report::history::document(&dataset, &timelines),
        || present::timeline::to_json(&dataset, &timelines),
    )?;
    Ok(if args.fail_on_regression && timelines.has_alerts() { Exit::BadAnswer } else { Exit::Done })
}

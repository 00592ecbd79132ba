//! `servescope predict`

use std::num::NonZeroU32;

use anyhow::Result;
use servescope_results::analysis::Query;
use servescope_results::analysis::predict::{Lengths, PredictQuery};
use servescope_results::present;

use super::Exit;
use super::answer::AnswerFormat;
use super::arguments::{Selected, Selection, whole_amount};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// The mean length of a prompt
    #[arg(long, value_name = "TOKENS", value_parser = whole_amount)]
    isl: NonZeroU32,

    /// The mean length of an answer
    #[arg(long, value_name = "TOKENS", value_parser = whole_amount)]
    osl: NonZeroU32,

    /// Requests in flight: 8,64
    #[arg(long, required = true, value_name = "N,...", value_delimiter = ',', value_parser = whole_amount)]
    concurrency: Vec<NonZeroU32>,

    #[command(flatten)]
    format: AnswerFormat,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Selected { dataset, rows, .. } = args.selection.load()?;
    let query = PredictQuery {
        lengths: Lengths::new(args.isl, args.osl),
        concurrencies: args.concurrency.iter().map(|streams| streams.get()).collect(),
    };
    let predictions = query.answer(&dataset, &rows);
    args.format.print(
        || report::prediction::document(&dataset, query.lengths, &predictions),
        || present::prediction::to_json(&dataset, &predictions),
    )?;
    let has_a_figure = predictions.iter().any(|prediction| !prediction.figures.is_empty());
    Ok(if has_a_figure { Exit::Done } else { Exit::BadAnswer })
}

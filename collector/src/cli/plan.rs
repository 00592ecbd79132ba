//! `servescope plan`

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use anyhow::Result;
use servescope_results::analysis::Query;
use servescope_results::analysis::advice::{ApiPrice, Headroom, Question};
use servescope_results::analysis::plan::{Demand, Limit, Requirements};
use servescope_results::analysis::predict::Lengths;
use servescope_results::dataset::config::Price;
use servescope_results::model::names;
use servescope_results::{Dataset, Field, present};

use super::Exit;
use super::answer::AnswerFormat;
use super::arguments::{self, Selected, Selection};
use crate::cli::report;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,

    /// A limit to meet: 'ttft_p95<=5s', 'itl_p95<=65ms', 'interactivity>=20', 'error_rate<=1%'
    #[arg(long = "slo", value_name = "LIMIT", value_delimiter = ',')]
    limits: Vec<Limit>,

    /// US dollars per GPU-hour: H200=5.20
    #[arg(long = "price", value_name = "ACCELERATOR=USD", value_parser = price)]
    prices: Vec<(String, Price)>,

    /// Size a fleet for this load: 50000tok/s, 20rps or 500users
    #[arg(long, alias = "target", value_name = "LOAD")]
    load: Option<Demand>,

    /// Plan for prompts of this mean length, whether or not it was measured
    #[arg(long, value_name = "TOKENS", requires = "osl", value_parser = arguments::whole_amount)]
    isl: Option<NonZeroU32>,

    /// Plan for answers of this mean length
    #[arg(long, value_name = "TOKENS", requires = "isl", value_parser = arguments::whole_amount)]
    osl: Option<NonZeroU32>,

    /// Spare capacity on top of --load: 20%
    #[arg(long, value_name = "PERCENT")]
    headroom: Option<Headroom>,

    /// Show the break-even with an API, whose US dollars per million tokens are these: 0.60,2.40
    #[arg(long, value_name = "IN,OUT")]
    api_price: Option<ApiPrice>,

    /// Deployments to list per model and workload. JSON always has them all
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,

    #[command(flatten)]
    format: AnswerFormat,
}

pub fn execute(args: Args) -> Result<Exit> {
    let Selected { dataset, rows, .. } = args.selection.load()?;
    let mut prices = BTreeMap::<String, Price>::new();
    for (accelerator, price) in args.prices {
        prices.retain(|earlier, _| !earlier.eq_ignore_ascii_case(&accelerator));
        prices.insert(accelerator, price);
    }
    if args.headroom.is_some() && args.load.is_none() {
        report::warning("--headroom has no effect without --load");
    }
    let question = Question {
        requirements: Requirements { limits: args.limits, prices, demand: args.load },
        lengths: args.isl.zip(args.osl).map(|(isl, osl)| Lengths::new(isl, osl)),
        headroom: args.headroom.unwrap_or_default(),
        api_price: args.api_price,
        most: None,
    };
    let answer = question.answer(&dataset, &rows);
    warn_of_unused_prices(&dataset, &answer.unused_prices);
    args.format.print(
        || report::plan::document(&dataset, &answer.scenarios, &question, args.top),
        || present::advice::to_json(&dataset, &answer, &question),
    )?;
    Ok(if answer.is_settled { Exit::Done } else { Exit::BadAnswer })
}

fn price(text: &str) -> Result<(String, Price), String> {
    let (accelerator, usd) = arguments::assignment(text)?;
    Ok((accelerator, usd.parse::<Price>().map_err(|error| error.to_string())?))
}

fn warn_of_unused_prices(dataset: &Dataset, unused: &[String]) {
    let accelerators = dataset.labels_of(Field::Accelerator);
    for name in unused {
        let known = accelerators.names().iter().map(String::as_str);
        let nearest = names::suggest(&names::nearest(name, known));
        report::warning(format_args!("--price: no row has the accelerator {name}{nearest}"));
    }
}

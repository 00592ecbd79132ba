//! Spare capacity, the cost of all tokens, and the comparison with an API's prices.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Advice, Estimate, Question};
use crate::analysis::plan::{DemandUnit, HOURS_PER_MONTH};
use crate::model::replies::Replies;
use crate::model::schema::Field;

const SECONDS_PER_MONTH: f64 = HOURS_PER_MONTH * 3600.0;
/// More headroom than this is surely a slip of the hand.
const MOST_HEADROOM: f64 = 100.0;

/// Spare capacity on top of a load, as a fraction of it. It is written like `20%`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Headroom(pub f64);

/// The error for text that is not a [`Headroom`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("write a percentage from 0% to 10000%, such as 20%")]
pub struct BadHeadroom;

impl FromStr for Headroom {
    type Err = BadHeadroom;

    /// A bare number other than 0 is refused, because 0.5 could mean 50% or 0.5%.
    fn from_str(text: &str) -> Result<Self, BadHeadroom> {
        let percent = text.trim().strip_suffix('%').or((text.trim() == "0").then_some("0"));
        let fraction = percent
            .and_then(|percent| percent.trim().parse::<f64>().ok())
            .map(|percent| percent / 100.0);
        fraction
            .filter(|fraction| (0.0..=MOST_HEADROOM).contains(fraction))
            .map(Self)
            .ok_or(BadHeadroom)
    }
}

impl fmt::Display for Headroom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1e8).round() / 1e6)
    }
}

/// What a hosted API charges, in US dollars per million tokens. It is written like `0.60,2.40`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApiPrice {
    /// The price of prompt tokens.
    pub input: f64,
    /// The price of output tokens.
    pub output: f64,
}

/// The error for text that is not an [`ApiPrice`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "write the US dollars per million input tokens and per million output tokens, such as 0.60,2.40"
)]
pub struct BadApiPrice;

impl ApiPrice {
    /// Makes a price. Either kind of token may be free, but not both.
    pub fn new(input: f64, output: f64) -> Result<Self, BadApiPrice> {
        let is_sound =
            [input, output].iter().all(|usd| (0.0..1e9).contains(usd)) && input + output > 0.0;
        is_sound.then_some(Self { input, output }).ok_or(BadApiPrice)
    }
}

impl FromStr for ApiPrice {
    type Err = BadApiPrice;

    fn from_str(text: &str) -> Result<Self, BadApiPrice> {
        let usd = |text: &str| text.trim().trim_start_matches('$').parse().map_err(|_| BadApiPrice);
        let (input, output) = text.split_once(',').ok_or(BadApiPrice)?;
        Self::new(usd(input)?, usd(output)?)
    }
}

/// A fleet beside an API. Without a load to serve, the fleet is one replica.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BreakEven {
    /// What the fleet costs in a month.
    pub fleet_usd_per_month: f64,
    /// What the API costs in a month at the load, if there is one. The load counts as the average,
    /// and the headroom is not paid for.
    pub api_usd_per_month: Option<f64>,
    /// The average request rate at which the two cost the same.
    pub requests_per_second: f64,
    /// That rate as a share of what the fleet can serve. Above 1, the API is always cheaper.
    pub utilisation: f64,
}

impl Advice {
    /// The prompt tokens that go with each output token.
    fn prompt_share(&self, estimate: &Estimate) -> Option<f64> {
        let measured =
            estimate.figure(Field::TotalThroughput).zip(estimate.figure(Field::OutputThroughput));
        let measured = measured.map(|(total, output)| total.value / output.value - 1.0);
        measured
            .filter(|&share| share > 0.0)
            .or(self.lengths.map(|lengths| lengths.isl / lengths.osl))
    }

    /// Returns the cost of a million tokens, with prompts and output counted together.
    pub fn usd_per_million_tokens(&self, estimate: &Estimate) -> Option<f64> {
        let cost = estimate.choice.usd_per_million_output_tokens?;
        match self.replies {
            Replies::Encodings => Some(cost),
            _ => Some(cost / (1.0 + self.prompt_share(estimate)?)),
        }
    }

    /// Compares an estimate with the question's API. That takes a price and the workload's lengths.
    pub fn break_even(&self, question: &Question, estimate: &Estimate) -> Option<BreakEven> {
        let (api, choice) = (question.api_price?, &estimate.choice);
        let answer = estimate.tokens_per_answer?;
        let usd_per_million = match self.replies {
            Replies::Encodings => Some(api.input).filter(|&usd| usd > 0.0)?,
            _ => self.prompt_share(estimate)? * api.input + api.output,
        };
        let usd_per_request = answer * usd_per_million / 1e6;
        let usd_per_replica =
            choice.usd_per_million_output_tokens? * choice.throughput / 1e6 * SECONDS_PER_MONTH;
        let replicas = choice.fleet.map_or(1.0, |fleet| fleet.replicas as f64);
        let rate_per_replica = choice.throughput / answer;
        let average_rate = question.requirements.demand.map(|demand| match demand.unit {
            DemandUnit::RequestsPerSecond => demand.amount,
            DemandUnit::OutputTokensPerSecond => demand.amount / answer,
            DemandUnit::Users => demand.amount / estimate.streams * rate_per_replica,
        });
        let fleet_usd_per_month = usd_per_replica * replicas;
        let requests_per_second = fleet_usd_per_month / (usd_per_request * SECONDS_PER_MONTH);
        Some(BreakEven {
            fleet_usd_per_month,
            api_usd_per_month: average_rate.map(|rate| rate * usd_per_request * SECONDS_PER_MONTH),
            requests_per_second,
            utilisation: requests_per_second / (replicas * rate_per_replica),
        })
    }
}

//! The load to be served, and what serving it takes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::Row;

/// The hours in a twelfth of a year.
pub const HOURS_PER_MONTH: f64 = 730.0;

/// A load to be served. It is written like `50000tok/s`, `20rps` or `500users`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    /// The size of the load, which is finite and above zero.
    pub amount: f64,
    /// What the amount counts.
    pub unit: DemandUnit,
}

/// What a [`Demand`] counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DemandUnit {
    /// The tokens generated each second, for all users together.
    #[default]
    OutputTokensPerSecond,
    /// The requests completed each second.
    RequestsPerSecond,
    /// The requests in flight at once.
    Users,
}

impl DemandUnit {
    /// Every unit, in the order in which to offer them.
    pub const ALL: [Self; 3] = [Self::OutputTokensPerSecond, Self::RequestsPerSecond, Self::Users];

    /// Returns the unit as it is written after a number, such as `rps`.
    pub fn key(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => "tok/s",
            Self::RequestsPerSecond => "rps",
            Self::Users => "users",
        }
    }

    pub(crate) fn capacity(self, row: Row) -> Option<f64> {
        let throughput = row.throughput();
        match self {
            Self::OutputTokensPerSecond => throughput,
            // The measured request rate leaves out unfinished requests, so short runs understate it.
            Self::RequestsPerSecond => {
                let length = row.number(Field::OutputTokensMean).or(row.number(Field::Osl));
                throughput
                    .zip(length)
                    .filter(|&(_, length)| length > 0.0)
                    .map(|(tokens, length)| tokens / length)
                    .or(row.number(Field::MeasuredRps))
            }
            Self::Users if row.number(Field::RequestRate).is_some() => {
                row.number(Field::MeasuredConcurrency)
            }
            Self::Users => row.number(Field::Concurrency),
        }
    }
}

/// What it takes to serve a [`Demand`] with one deployment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fleet {
    /// How many copies of the deployment are needed.
    pub replicas: u64,
    /// The GPUs of all copies together, if the deployment's GPU count is known.
    pub gpus_needed: Option<u64>,
    /// What those GPUs cost in a month, if they have a price.
    pub usd_per_month: Option<f64>,
}

impl Demand {
    /// Whole replicas of the row's deployment, each of which serves `capacity`.
    pub(super) fn fleet(
        self,
        row: Row,
        capacity: f64,
        usd_per_gpu_hour: Option<f64>,
    ) -> Option<Fleet> {
        let capacity = Some(capacity).filter(|capacity| capacity.is_finite() && *capacity > 0.0)?;
        let replicas = (self.amount / capacity - 1e-9).ceil().max(1.0);
        let gpus = row.number(Field::GpuCount).map(|each| each * replicas);
        Some(Fleet {
            replicas: replicas as u64,
            gpus_needed: gpus.map(|gpus| gpus as u64),
            usd_per_month: gpus
                .zip(usd_per_gpu_hour)
                .map(|(gpus, price)| gpus * price * HOURS_PER_MONTH),
        })
    }
}

/// The error for text that is not a [`Demand`].
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("write a number above 0 and its unit: 50000tok/s, 20rps or 500users")]
pub struct BadDemand;

impl FromStr for Demand {
    type Err = BadDemand;

    fn from_str(text: &str) -> Result<Self, BadDemand> {
        let text = text
            .trim()
            .replace("tokens/s", "tok/s")
            .replace("requests/s", "rps")
            .replace("req/s", "rps");
        let read = |unit: DemandUnit| {
            Some(Self { amount: format::parse_amount(text.strip_suffix(unit.key())?)?, unit })
        };
        let demand = DemandUnit::ALL.into_iter().find_map(read);
        demand.filter(|demand| demand.amount > 0.0 && demand.amount < 1e15).ok_or(BadDemand)
    }
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.amount, self.unit.key())
    }
}

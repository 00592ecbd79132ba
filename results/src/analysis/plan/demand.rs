//! The load to be served, and what serving it takes.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::model::schema::Field;
use crate::model::table::Row;

/// A twelfth of a year.
pub const HOURS_PER_MONTH: f64 = 730.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Demand {
    /// Finite and above zero.
    pub amount: f64,
    pub unit: DemandUnit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DemandUnit {
    #[default]
    OutputTokensPerSecond,
    RequestsPerSecond,
    /// Requests in flight at once.
    Users,
}

impl DemandUnit {
    pub const ALL: [Self; 3] = [Self::OutputTokensPerSecond, Self::RequestsPerSecond, Self::Users];

    /// As written after the number.
    pub fn key(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => "tok/s",
            Self::RequestsPerSecond => "rps",
            Self::Users => "users",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => "output tokens/s",
            Self::RequestsPerSecond => "requests/s",
            Self::Users => "concurrent users",
        }
    }

    /// Why a row may have no capacity in this unit, and what to do about it.
    pub(super) fn missing_figure(self) -> &'static str {
        match self {
            Self::OutputTokensPerSecond => {
                "no output throughput above zero is recorded. Measure again"
            }
            Self::RequestsPerSecond => {
                "neither an output length nor a request throughput is recorded. Add an osl column, or give the load in output tokens/s"
            }
            Self::Users => {
                "the number of requests in flight is not recorded. Add it, or give the load in output tokens/s"
            }
        }
    }

    fn capacity(self, row: Row) -> Option<f64> {
        let throughput = row.number(Field::OutputThroughput);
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

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fleet {
    pub replicas: u64,
    pub gpus_needed: Option<u64>,
    pub usd_per_month: Option<f64>,
}

impl Demand {
    /// Whole replicas, each at this row's load, with no headroom.
    pub(super) fn fleet(self, row: Row, usd_per_gpu_hour: Option<f64>) -> Option<Fleet> {
        let capacity =
            self.unit.capacity(row).filter(|capacity| capacity.is_finite() && *capacity > 0.0)?;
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

    /// "50,000 output tokens/s".
    pub fn describe(self) -> String {
        format!("{} {}", crate::model::format::exact(self.amount), self.unit.label())
    }
}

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
            Some(Self { amount: text.strip_suffix(unit.key())?.trim().parse().ok()?, unit })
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

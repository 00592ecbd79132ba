//! How hard a deployment was driven.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::schema::Field;
use crate::model::table::Row;

/// A number of concurrent requests, a request rate, or a rate with a cap on concurrency.
///
/// Loads can be compared and hashed, so that rows can be paired by them. They sort by rate and
/// then by concurrency, and those without a rate come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "Numbers", into = "Numbers")]
pub struct Load {
    // Both hold the bits of a positive float, which sort as the float does.
    request_rate: Option<u64>,
    concurrency: Option<u64>,
}

impl Load {
    /// The load with this concurrency and this rate in requests per second.
    #[inline]
    pub fn new(concurrency: Option<f64>, request_rate: Option<f64>) -> Self {
        Self {
            request_rate: request_rate.map(f64::to_bits),
            concurrency: concurrency.map(f64::to_bits),
        }
    }

    /// The load under which a row was measured.
    #[inline]
    pub fn of_row(row: Row) -> Self {
        Self::new(row.number(Field::Concurrency), row.number(Field::RequestRate))
    }

    /// How many requests the client kept in flight. Together with a rate, it is an upper limit.
    pub fn concurrency(self) -> Option<f64> {
        self.concurrency.map(f64::from_bits)
    }

    /// How many requests the client offered each second.
    pub fn request_rate(self) -> Option<f64> {
        self.request_rate.map(f64::from_bits)
    }

    /// Whether requests were sent at a rate, however many were still in flight.
    pub fn is_rate(self) -> bool {
        self.request_rate.is_some()
    }
}

/// Writes "concurrency 50", "4 requests/s", or "4 requests/s, at most 50 at once".
impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.concurrency(), self.request_rate()) {
            (Some(streams), None) => write!(f, "concurrency {streams}"),
            (None, Some(rate)) => write!(f, "{rate} requests/s"),
            (Some(streams), Some(rate)) => {
                write!(f, "{rate} requests/s, at most {streams} at once")
            }
            (None, None) => f.write_str("unknown load"),
        }
    }
}

/// The form in which a load is serialised.
#[derive(Serialize, Deserialize)]
struct Numbers {
    concurrency: Option<f64>,
    request_rate: Option<f64>,
}

impl From<Numbers> for Load {
    fn from(numbers: Numbers) -> Self {
        Self::new(numbers.concurrency, numbers.request_rate)
    }
}

impl From<Load> for Numbers {
    fn from(load: Load) -> Self {
        Self { concurrency: load.concurrency(), request_rate: load.request_rate() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loads_sort_by_size_with_rates_last() {
        let ascending =
            [(Some(8.0), None), (Some(64.0), None), (None, Some(0.5)), (None, Some(4.0))];
        assert!(ascending.map(|(concurrency, rate)| Load::new(concurrency, rate)).is_sorted());
    }

    #[test]
    fn a_load_is_serialised_as_its_numbers() {
        let load = Load::new(None, Some(2.5));
        let json = serde_json::to_string(&load).unwrap();
        assert_eq!(json, r#"{"concurrency":null,"request_rate":2.5}"#);
        assert_eq!(serde_json::from_str::<Load>(&json).unwrap(), load);
    }
}

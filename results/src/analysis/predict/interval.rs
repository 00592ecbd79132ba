//! An estimated figure.

use serde::{Deserialize, Serialize};

use crate::model::limit::{Limit, Relation};

/// The likeliest value, and the range in which nine in ten measurements of it would fall.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The likeliest value.
    pub value: f64,
    /// The lower end of the 90% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// Which figure of an interval to go by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outlook {
    Cautious,
    Likely,
    Hopeful,
}

impl Interval {
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { value: self.value * factor, low: self.low * factor, high: self.high * factor }
    }

    /// The interval of `numerator` over this figure.
    pub(crate) fn under(self, numerator: f64) -> Self {
        let Self { value, low, high } = self;
        Self { value: numerator / value, low: numerator / high, high: numerator / low }
    }

    /// The figure to judge, where more is better.
    pub(crate) fn of_gain(self, outlook: Outlook) -> f64 {
        match outlook {
            Outlook::Cautious => self.low,
            Outlook::Likely => self.value,
            Outlook::Hopeful => self.high,
        }
    }

    /// The figure to hold against a limit.
    pub(crate) fn against(self, limit: Limit, outlook: Outlook) -> f64 {
        match limit.relation {
            Relation::AtLeast | Relation::Above => self.of_gain(outlook),
            Relation::AtMost | Relation::Below => {
                Self { low: self.high, high: self.low, ..self }.of_gain(outlook)
            }
        }
    }
}

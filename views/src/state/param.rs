//! How values are written in a link.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use servescope_results::Field;
use servescope_results::analysis::advice::Headroom;
use servescope_results::analysis::explore::CostAxis;
use servescope_results::analysis::plan::Demand;
use servescope_results::dataset::RunKey;
use servescope_results::dataset::config::Price;
use servescope_results::model::format;
use servescope_results::model::limit::Limit;

/// A value that is one piece of text in a link.
pub trait Text: Sized {
    fn parse(text: &str) -> Option<Self>;
    fn print(&self) -> String;
}

/// A setting, which may repeat its key.
pub trait Param {
    /// Takes in one occurrence of the key. `None` if the text is unreadable.
    fn read(&mut self, text: &str) -> Option<()>;
    fn write(&self) -> Vec<String>;
}

impl<T: Text> Param for T {
    fn read(&mut self, text: &str) -> Option<()> {
        T::parse(text).map(|value| *self = value)
    }

    fn write(&self) -> Vec<String> {
        vec![self.print()]
    }
}

impl<T: Text> Param for Option<T> {
    fn read(&mut self, text: &str) -> Option<()> {
        T::parse(text).map(|value| *self = Some(value))
    }

    fn write(&self) -> Vec<String> {
        self.iter().map(T::print).collect()
    }
}

impl<T: Text> Param for Vec<T> {
    fn read(&mut self, text: &str) -> Option<()> {
        T::parse(text).map(|value| self.push(value))
    }

    fn write(&self) -> Vec<String> {
        self.iter().map(T::print).collect()
    }
}

impl Param for BTreeSet<String> {
    fn read(&mut self, text: &str) -> Option<()> {
        self.insert(text.to_owned());
        Some(())
    }

    fn write(&self) -> Vec<String> {
        self.iter().cloned().collect()
    }
}

impl Text for String {
    fn parse(text: &str) -> Option<Self> {
        Some(text.to_owned())
    }

    fn print(&self) -> String {
        self.clone()
    }
}

impl Text for bool {
    fn parse(text: &str) -> Option<Self> {
        [("0", false), ("1", true)]
            .into_iter()
            .find(|(word, _)| *word == text)
            .map(|(_, flag)| flag)
    }

    fn print(&self) -> String {
        u8::from(*self).to_string()
    }
}

/// How many to show.
impl Text for usize {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|count| (1..1_000_000).contains(count))
    }

    fn print(&self) -> String {
        self.to_string()
    }
}

/// Only fields that can go on an axis.
impl Text for Field {
    fn parse(text: &str) -> Option<Self> {
        Self::from_key(text).filter(|field| field.is_plottable())
    }

    fn print(&self) -> String {
        self.key().to_owned()
    }
}

/// A column, with `-` in front for descending order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sort {
    pub column: String,
    pub descending: bool,
}

impl Text for Sort {
    fn parse(text: &str) -> Option<Self> {
        let column = text.strip_prefix('-');
        Some(Self { column: column.unwrap_or(text).to_owned(), descending: column.is_some() })
    }

    fn print(&self) -> String {
        format!("{}{}", if self.descending { "-" } else { "" }, self.column)
    }
}

impl Text for RunKey {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn print(&self) -> String {
        self.to_string()
    }
}

/// The part of a chart on show: `x0_x1_y0_y1_CHART`.
#[derive(Clone, Debug, PartialEq)]
pub struct Zoom {
    pub chart: String,
    pub x: (f64, f64),
    pub y: (f64, f64),
}

impl Text for Zoom {
    fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(5, '_');
        let mut range = || {
            let (low, high): (f64, f64) =
                (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
            ((high - low).is_finite() && low < high).then_some((low, high))
        };
        Some(Self { x: range()?, y: range()?, chart: parts.next()?.to_owned() })
    }

    fn print(&self) -> String {
        format!("{}_{}_{}_{}_{}", self.x.0, self.x.1, self.y.0, self.y.1, self.chart)
    }
}

/// Tokens per second per user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed(pub f64);

impl Text for Speed {
    fn parse(text: &str) -> Option<Self> {
        format::parse_amount(text).filter(|&speed| speed > 0.0 && speed < 1e12).map(Self)
    }

    fn print(&self) -> String {
        self.0.to_string()
    }
}

/// The length of a prompt or an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tokens(pub NonZeroU32);

impl Text for Tokens {
    fn parse(text: &str) -> Option<Self> {
        format::parse_count(text).map(Self)
    }

    fn print(&self) -> String {
        self.0.to_string()
    }
}

/// An API's US dollars per million tokens, which may be none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usd(pub f64);

impl Text for Usd {
    fn parse(text: &str) -> Option<Self> {
        text.trim_start_matches('$').parse().ok().filter(|usd| (0.0..1e9).contains(usd)).map(Self)
    }

    fn print(&self) -> String {
        self.0.to_string()
    }
}

impl Text for Headroom {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn print(&self) -> String {
        self.to_string()
    }
}

impl Text for CostAxis {
    fn parse(text: &str) -> Option<Self> {
        [Self::X, Self::Y].into_iter().find(|axis| axis.print() == text)
    }

    fn print(&self) -> String {
        if *self == Self::X { "x" } else { "y" }.to_owned()
    }
}

/// As `plan --slo` takes them, joined by commas.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits(pub Vec<Limit>);

impl Text for Limits {
    fn parse(text: &str) -> Option<Self> {
        text.split_terminator(',').map(|limit| limit.parse().ok()).collect::<Option<_>>().map(Self)
    }

    fn print(&self) -> String {
        self.0.iter().map(Limit::to_string).collect::<Vec<_>>().join(",")
    }
}

impl Text for Demand {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }

    fn print(&self) -> String {
        self.to_string()
    }
}

/// `ACCELERATOR=USD`.
impl Param for BTreeMap<String, Price> {
    fn read(&mut self, text: &str) -> Option<()> {
        let (accelerator, usd) = text.rsplit_once('=')?;
        self.insert(accelerator.to_owned(), usd.parse().ok()?);
        Some(())
    }

    fn write(&self) -> Vec<String> {
        self.iter().map(|(name, price)| format!("{name}={}", price.usd_per_gpu_hour())).collect()
    }
}

//! `servescope.toml`: what only the results' maintainer can know.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::dataset::filter::Filter;
use crate::model::period::Period;

/// The contents of `servescope.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The dashboard's heading.
    pub title: Option<String>,
    /// Text that is shown with the results, such as credits and caveats.
    pub notes: Option<String>,
    /// What the dashboard opens with: a view's name, or the part of a link after `#`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_view: Option<String>,
    /// US dollars per GPU-hour, by accelerator.
    pub prices: BTreeMap<String, Price>,
    /// A version, and the labels under which the same software was measured again.
    pub reruns: BTreeMap<String, Vec<String>>,
    /// A model's name, and the checkpoints that count as that model.
    pub models: BTreeMap<String, Vec<String>>,
    /// Notes, exclusions and corrections for particular rows.
    pub rows: Vec<RowRule>,
    /// Changes over time that are known, and should raise no alert.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub acknowledged: Vec<Acknowledgement>,
}

impl Config {
    /// Adds another file's settings. Where both set one thing, this one's stays.
    pub fn merge(&mut self, other: Self) {
        self.title = self.title.take().or(other.title);
        self.default_view = self.default_view.take().or(other.default_view);
        self.notes = match (self.notes.take(), other.notes) {
            (Some(first), Some(second)) => Some(format!("{first}\n\n{second}")),
            (first, second) => first.or(second),
        };
        for (accelerator, price) in other.prices {
            self.prices.entry(accelerator).or_insert(price);
        }
        for (ours, theirs) in [(&mut self.reruns, other.reruns), (&mut self.models, other.models)] {
            theirs.into_iter().for_each(|(name, more)| ours.entry(name).or_default().extend(more));
        }
        self.rows.extend(other.rows);
        self.acknowledged.extend(other.acknowledged);
    }

    /// Returns the name under which a checkpoint is shown.
    pub fn model_name<'a>(&'a self, checkpoint: &'a str) -> &'a str {
        canonical(&self.models, checkpoint)
    }

    /// Returns the version that a label is a rerun of, or else the label itself.
    pub fn original_version<'a>(&'a self, label: &'a str) -> &'a str {
        canonical(&self.reruns, label)
    }
}

fn canonical<'a>(aliases: &'a BTreeMap<String, Vec<String>>, name: &'a str) -> &'a str {
    let entry = aliases.iter().find(|(_, members)| members.iter().any(|member| member == name));
    entry.map_or(name, |(canonical, _)| canonical)
}

/// Something known about the rows that match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowRule {
    /// Selects the rows that the rule is about.
    #[serde(rename = "where")]
    pub filter: Filter,
    /// A remark that is shown with the rows.
    pub note: Option<String>,
    /// The reason for leaving the rows out of every answer.
    pub exclude: Option<String>,
    /// Replaces the rows' GPU count.
    pub gpus: Option<GpuCorrection>,
}

/// Says that a change over time is known.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Acknowledgement {
    /// The day of the first run after the change, or another period that holds that run.
    pub date: Period,
    /// Selects the series that changed, by any row of that run. Without it, all are meant.
    #[serde(rename = "where", default)]
    pub filter: Filter,
    /// Why the change is accepted.
    pub note: Option<String>,
}

/// The true GPU count of some rows, written as `gpus = 8` or `gpus = "unknown"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GpuCorrection {
    /// The rows used this many GPUs.
    Count(u32),
    /// The rows' count is wrong, and nobody knows the right one.
    Unknown,
}

impl Serialize for GpuCorrection {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Count(count) => serializer.serialize_u32(*count),
            Self::Unknown => serializer.serialize_str("unknown"),
        }
    }
}

impl<'de> Deserialize<'de> for GpuCorrection {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        match value.as_u64().map(u32::try_from) {
            Some(Ok(count @ 1..)) => Ok(Self::Count(count)),
            _ if value == "unknown" => Ok(Self::Unknown),
            _ => Err(de::Error::custom("gpus must be a whole number above 0, or \"unknown\"")),
        }
    }
}

/// US dollars per GPU-hour: finite and above zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Price(f64);

/// The error for a price that is not a finite number above zero.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("a price must be a number above 0, in US dollars per GPU-hour, such as 5.20")]
pub struct BadPrice;

impl Price {
    /// Returns the price as a number.
    pub fn usd_per_gpu_hour(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Price {
    type Error = BadPrice;

    fn try_from(usd: f64) -> Result<Self, BadPrice> {
        if usd.is_finite() && usd > 0.0 { Ok(Self(usd)) } else { Err(BadPrice) }
    }
}

impl std::str::FromStr for Price {
    type Err = BadPrice;

    fn from_str(text: &str) -> Result<Self, BadPrice> {
        text.trim().trim_start_matches('$').parse::<f64>().map_err(|_| BadPrice)?.try_into()
    }
}

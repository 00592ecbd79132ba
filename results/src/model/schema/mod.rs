//! The columns of a result. One row is one deployment under one workload at one load.

mod fields;

pub use fields::Field;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// How a column's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    Integer,
    Float,
    Flag,
    /// Milliseconds since the Unix epoch, UTC.
    Time,
}

impl Kind {
    /// Completes "… is not …" in an error.
    pub fn expectation(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Integer => "a whole number",
            Self::Float => "a number",
            Self::Flag => "yes or no",
            Self::Time => "a time such as 2026-03-01T14:00:00Z",
        }
    }
}

/// What a column says about a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Names what was measured.
    Identity,
    /// A setting of the deployment. Rows that differ in one are never joined by a line.
    Setting,
    /// The shape of the requests.
    Workload,
    /// How hard the deployment was driven.
    Load,
    Metric(Better),
    /// Where the row came from and how it was measured.
    Provenance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    Higher,
    Lower,
    Neither,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    None,
    Milliseconds,
    Seconds,
    Tokens,
    TokensPerSecond,
    TokensPerSecondPerGpu,
    TokensPerSecondPerUser,
    Requests,
    RequestsPerSecond,
    Percent,
    Watts,
    Joules,
    JoulesPerToken,
    Gibibytes,
}

impl Unit {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Milliseconds => "ms",
            Self::Seconds => "s",
            Self::Tokens => "tokens",
            Self::TokensPerSecond => "tokens/s",
            Self::TokensPerSecondPerGpu => "tokens/s per GPU",
            Self::TokensPerSecondPerUser => "tokens/s per user",
            Self::Requests => "requests",
            Self::RequestsPerSecond => "requests/s",
            Self::Percent => "%",
            Self::Watts => "W",
            Self::Joules => "J",
            Self::JoulesPerToken => "J/token",
            Self::Gibibytes => "GiB",
        }
    }
}

/// One line of the column table.
#[derive(Debug)]
pub struct Spec {
    /// The name in files, flags and links.
    pub key: &'static str,
    pub label: &'static str,
    pub kind: Kind,
    pub role: Role,
    pub unit: Unit,
    pub definition: &'static str,
}

impl Field {
    pub fn key(self) -> &'static str {
        self.spec().key
    }

    pub fn label(self) -> &'static str {
        self.spec().label
    }

    pub fn kind(self) -> Kind {
        self.spec().kind
    }

    pub fn role(self) -> Role {
        self.spec().role
    }

    pub fn unit(self) -> Unit {
        self.spec().unit
    }

    pub fn better(self) -> Better {
        match self.role() {
            Role::Metric(better) => better,
            _ => Better::Neither,
        }
    }

    /// Derived fields are computed when results are opened, and never written to a file.
    pub fn is_derived(self) -> bool {
        self >= Self::FIRST_DERIVED
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|field| field.key() == key)
    }

    /// The columns of a result file, in file order.
    pub fn stored() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|field| !field.is_derived())
    }

    pub fn stored_with_key(key: &str) -> Option<Self> {
        Self::from_key(key).filter(|field| !field.is_derived())
    }

    pub fn with_role(role: Role) -> impl Iterator<Item = Self> {
        Self::stored().filter(move |field| field.role() == role)
    }

    /// Everything that can go on an axis.
    pub fn plottable() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|field| field.is_plottable())
    }

    pub fn is_metric(self) -> bool {
        matches!(self.role(), Role::Metric(_))
    }

    pub fn is_plottable(self) -> bool {
        self.is_metric() || self.role() == Role::Load
    }

    /// "TTFT p95 (ms)".
    pub fn label_with_unit(self) -> String {
        match self.unit() {
            Unit::None | Unit::Requests => self.label().to_owned(),
            // The label already says "per GPU".
            Unit::TokensPerSecondPerGpu => format!("{} (tokens/s)", self.label()),
            unit => format!("{} ({})", self.label(), unit.symbol()),
        }
    }
}

/// A field is serialised as its key.
impl Serialize for Field {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.key())
    }
}

impl<'de> Deserialize<'de> for Field {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let key = String::deserialize(deserializer)?;
        Self::from_key(&key).ok_or_else(|| de::Error::custom(format!("there is no column {key:?}")))
    }
}

/// The statistics of one per-request measurement.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    pub label: &'static str,
    pub mean: Field,
    /// Ascending. Quantile 0 is the minimum and 1 the maximum.
    pub quantiles: &'static [(f64, Field)],
}

impl Family {
    pub const TTFT: Self = Self {
        label: "Time to first token",
        mean: Field::TtftMean,
        quantiles: &[
            (0.01, Field::TtftP1),
            (0.5, Field::TtftMedian),
            (0.95, Field::TtftP95),
            (0.99, Field::TtftP99),
            (0.999, Field::TtftP999),
        ],
    };
    pub const ITL: Self = Self {
        label: "Inter-token latency",
        mean: Field::ItlMean,
        quantiles: &[
            (0.01, Field::ItlP1),
            (0.5, Field::ItlMedian),
            (0.95, Field::ItlP95),
            (0.99, Field::ItlP99),
            (0.999, Field::ItlP999),
        ],
    };
    pub const TPOT: Self = Self {
        label: "Time per output token",
        mean: Field::TpotMean,
        quantiles: &[
            (0.01, Field::TpotP1),
            (0.5, Field::TpotMedian),
            (0.95, Field::TpotP95),
            (0.99, Field::TpotP99),
            (0.999, Field::TpotP999),
        ],
    };
    pub const REQUEST_LATENCY: Self = Self {
        label: "Request latency",
        mean: Field::LatencyMean,
        quantiles: &[
            (0.0, Field::LatencyMin),
            (0.5, Field::LatencyMedian),
            (0.95, Field::LatencyP95),
            (0.99, Field::LatencyP99),
            (1.0, Field::LatencyMax),
        ],
    };
    pub const PROMPT_TOKENS: Self = Self {
        label: "Prompt length",
        mean: Field::PromptTokensMean,
        quantiles: &[(0.99, Field::PromptTokensP99)],
    };
    pub const OUTPUT_TOKENS: Self = Self {
        label: "Output length",
        mean: Field::OutputTokensMean,
        quantiles: &[(0.99, Field::OutputTokensP99)],
    };
    pub const LATENCIES: [Self; 4] = [Self::TTFT, Self::ITL, Self::TPOT, Self::REQUEST_LATENCY];

    pub const ALL: [Self; 6] = [
        Self::TTFT,
        Self::ITL,
        Self::TPOT,
        Self::REQUEST_LATENCY,
        Self::PROMPT_TOKENS,
        Self::OUTPUT_TOKENS,
    ];

    pub fn fields(self) -> impl Iterator<Item = Field> {
        self.quantiles.iter().map(|&(_, field)| field).chain([self.mean])
    }

    /// The quantile that a latency field reports, if it reports one.
    pub fn quantile_of(field: Field) -> Option<f64> {
        let mut quantiles = Self::LATENCIES.iter().flat_map(|family| family.quantiles);
        quantiles.find(|(_, candidate)| *candidate == field).map(|(quantile, _)| *quantile)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_finds_its_own_field() {
        for &field in Field::ALL {
            assert_eq!(Field::from_key(field.key()), Some(field));
        }
    }

    #[test]
    fn a_family_shares_one_unit() {
        for family in Family::LATENCIES {
            assert!(family.fields().all(|field| field.unit() == family.mean.unit()));
        }
    }
}

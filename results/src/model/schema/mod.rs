//! The columns of a result. One row is one deployment under one workload at one load.

mod fields;

pub use fields::Field;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The `method` of an imported row that describes one of a run's several loads.
pub(crate) const METHOD_ONE_STAGE: &str = "one stage";
/// The `method` of an imported row that sums up all of a run's loads.
pub(crate) const METHOD_POOLED: &str = "all stages pooled";

/// How a column's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or free text.
    Text,
    /// A whole number.
    Integer,
    /// A number that may have decimals.
    Float,
    /// Yes or no.
    Flag,
    /// Milliseconds since the Unix epoch, UTC.
    Time,
}

impl Kind {
    /// Whether its values are numbers, whole or not.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Float)
    }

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
    /// A measurement, with the direction in which it improves.
    Metric(Better),
    /// Where the row came from and how it was measured.
    Provenance,
}

/// The direction in which a metric improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// More is better, as for throughput.
    Higher,
    /// Less is better, as for latency.
    Lower,
    /// The metric only describes a run, as the prompt length does.
    Neither,
}

/// The unit in which a column's numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The column holds a plain count, a share from 0 to 1, or no number.
    None,
    /// A time in milliseconds.
    Milliseconds,
    /// A time in seconds.
    Seconds,
    /// A number of tokens.
    Tokens,
    /// Tokens per second, for the whole deployment.
    TokensPerSecond,
    /// Tokens per second, divided by the GPU count.
    TokensPerSecondPerGpu,
    /// Tokens per second in one user's stream.
    TokensPerSecondPerUser,
    /// A number of requests.
    Requests,
    /// Requests per second.
    RequestsPerSecond,
    /// A share from 0 to 100.
    Percent,
    /// Power in watts.
    Watts,
    /// Energy in joules.
    Joules,
    /// Energy in joules for each output token.
    JoulesPerToken,
    /// Memory in units of 2³⁰ bytes.
    Gibibytes,
    /// Texts embedded or documents reranked per second.
    InputsPerSecond,
}

impl Unit {
    /// Returns what is printed after a figure, such as "ms". It is empty for [`Unit::None`].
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
            Self::InputsPerSecond => "inputs/s",
        }
    }
}

/// One line of the column table.
#[derive(Debug)]
pub struct Spec {
    /// The name in files, flags and links.
    pub key: &'static str,
    /// The name that people see on axes and in tables.
    pub label: &'static str,
    /// How the values are stored.
    pub kind: Kind,
    /// What the column says about a row.
    pub role: Role,
    /// The unit of its numbers.
    pub unit: Unit,
    /// What it means, in a sentence or two for tooltips and the manual.
    pub definition: &'static str,
}

impl Field {
    /// Returns the column's name in files, flags and links.
    pub fn key(self) -> &'static str {
        self.spec().key
    }

    /// Returns the name that people see on axes and in tables.
    pub fn label(self) -> &'static str {
        self.spec().label
    }

    /// Returns how the column's values are stored.
    pub fn kind(self) -> Kind {
        self.spec().kind
    }

    /// Returns what the column says about a row.
    pub fn role(self) -> Role {
        self.spec().role
    }

    /// Returns the unit of the column's numbers.
    pub fn unit(self) -> Unit {
        self.spec().unit
    }

    /// Returns the direction in which the column improves. Only metrics have one.
    pub fn better(self) -> Better {
        match self.role() {
            Role::Metric(better) => better,
            _ => Better::Neither,
        }
    }

    /// Returns how much the metric usually varies between runs, as a fraction. In the example
    /// results' rerun, throughput and ITL stay under 2%. TTFT varies far more.
    pub(crate) fn usual_noise(self) -> f64 {
        let is_tail = Family::quantile_of(self).is_some_and(|quantile| quantile != 0.5);
        match self {
            _ if Family::TTFT.has(self) => 0.10,
            Self::MeasuredRps => 0.05,
            _ if is_tail => 0.05,
            _ => 0.02,
        }
    }

    /// Whether the field is computed when results are opened, and so never written to a file.
    pub fn is_derived(self) -> bool {
        self >= Self::FIRST_DERIVED
    }

    /// Finds the field with exactly this key.
    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|field| field.key() == key)
    }

    /// Lists the columns of a result file, in the file's order.
    pub fn stored() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|field| !field.is_derived())
    }

    /// Finds the field with exactly this key, unless it is a derived one.
    pub fn stored_with_key(key: &str) -> Option<Self> {
        Self::from_key(key).filter(|field| !field.is_derived())
    }

    /// Lists the stored fields that have this role.
    pub fn with_role(role: Role) -> impl Iterator<Item = Self> {
        Self::stored().filter(move |field| field.role() == role)
    }

    /// Lists every field that can go on an axis.
    pub fn plottable() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|field| field.is_plottable())
    }

    /// Whether the field is a measurement.
    pub fn is_metric(self) -> bool {
        matches!(self.role(), Role::Metric(_))
    }

    /// Whether the field is a share of right answers.
    pub fn is_score(self) -> bool {
        matches!(self, Self::QualityScore | Self::EvalScore)
    }

    /// Whether the field can go on an axis, as metrics and loads can.
    pub fn is_plottable(self) -> bool {
        self.is_metric() || self.role() == Role::Load
    }

    /// Returns the title of an axis: "TTFT p95 (ms)".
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

/// The columns that hold the statistics of one per-request measurement.
#[derive(Clone, Copy, Debug)]
pub struct Family {
    /// The measurement's name in full.
    pub label: &'static str,
    /// The column of the mean.
    pub mean: Field,
    /// Each quantile and its column, in ascending order. Quantile 0 is the minimum and 1 the
    /// maximum.
    pub quantiles: &'static [(f64, Field)],
}

impl Family {
    /// The time from sending a request to its first token.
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
    /// The mean time between a request's tokens, from the first one on.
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
    /// A request's time per output token, including the wait for the first.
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
    /// The time from sending a request to the end of its stream.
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
    /// The number of tokens in a request's prompt.
    pub const PROMPT_TOKENS: Self = Self {
        label: "Prompt length",
        mean: Field::PromptTokensMean,
        quantiles: &[(0.99, Field::PromptTokensP99)],
    };
    /// The number of tokens in a request's answer.
    pub const OUTPUT_TOKENS: Self = Self {
        label: "Output length",
        mean: Field::OutputTokensMean,
        quantiles: &[(0.99, Field::OutputTokensP99)],
    };
    /// The families that measure a time.
    pub const LATENCIES: [Self; 4] = [Self::TTFT, Self::ITL, Self::TPOT, Self::REQUEST_LATENCY];

    /// Every family.
    pub const ALL: [Self; 6] = [
        Self::TTFT,
        Self::ITL,
        Self::TPOT,
        Self::REQUEST_LATENCY,
        Self::PROMPT_TOKENS,
        Self::OUTPUT_TOKENS,
    ];

    /// Lists the family's columns: the quantiles, then the mean.
    pub fn fields(self) -> impl Iterator<Item = Field> {
        self.quantiles.iter().map(|&(_, field)| field).chain([self.mean])
    }

    /// Whether the field is one of the family's columns.
    pub fn has(self, field: Field) -> bool {
        self.fields().any(|member| member == field)
    }

    /// Returns the quantile that a latency field reports, if it reports one.
    pub fn quantile_of(field: Field) -> Option<f64> {
        let mut quantiles = Self::LATENCIES.iter().flat_map(|family| family.quantiles);
        quantiles.find(|(_, candidate)| *candidate == field).map(|(quantile, _)| *quantile)
    }
}

/// Returns how many samples a quantile needs. With fewer, it is simply the largest of them.
pub(crate) const fn samples_needed(quantile: f64) -> f64 {
    (1.0 / (1.0 - quantile)).round()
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

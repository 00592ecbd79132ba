//! One service-level limit, such as `ttft_p95<=5s`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::model::names;
use crate::model::schema::{Family, Field, Unit};
use crate::model::table::Row;

/// Past this error rate, the requests that failed would have set p95.
pub const INVALID_ERROR_PERCENT: f64 = 5.0;

/// Longer spellings first, so that `<=` is not read as `<`.
const OPERATORS: [(&str, Relation); 6] = [
    ("<=", Relation::AtMost),
    (">=", Relation::AtLeast),
    ("≤", Relation::AtMost),
    ("≥", Relation::AtLeast),
    ("<", Relation::Below),
    (">", Relation::Above),
];
/// A bare error rate up to this is a fraction. Above it, 0.5 could as well mean 0.5%.
const LARGEST_BARE_FRACTION: f64 = 0.05;

/// How a measurement must compare with a limit's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// It may reach the value, but not exceed it.
    AtMost,
    /// It must stay under the value.
    Below,
    /// It must reach the value.
    AtLeast,
    /// It must exceed the value.
    Above,
}

impl Relation {
    /// Returns the mathematical sign, such as `≤`.
    pub fn sign(self) -> &'static str {
        match self {
            Self::AtMost => "≤",
            Self::Below => "<",
            Self::AtLeast => "≥",
            Self::Above => ">",
        }
    }
}

/// A requirement on one metric. It is parsed from text such as `ttft_p95<=5s`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// The metric that is limited.
    pub field: Field,
    /// Which side of the value is allowed.
    pub relation: Relation,
    /// The bound, in the field's unit.
    pub value: f64,
}

/// Why some text is not a limit.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LimitError {
    /// The text has no comparison sign.
    #[error("write a metric, <= or >=, and a value, in quotes: 'ttft_p95<=5s'")]
    Shape,
    /// The text names no known metric.
    #[error("there is no metric {name:?}{}", names::suggest(.nearest))]
    Metric {
        /// The name as it was written.
        name: String,
        /// The metrics that may have been meant.
        nearest: Vec<String>,
    },
    /// The bound is not a number in a unit that suits the metric.
    #[error("{value:?} is not a value of {}. Write it like {example}", .field.key())]
    Value {
        /// The metric that was named.
        field: Field,
        /// The bound as it was written.
        value: String,
        /// A bound that would have been accepted.
        example: &'static str,
    },
}

impl Limit {
    /// Whether the row keeps to the limit. A row that lacks the metric does not.
    pub fn is_met_by(&self, row: Row) -> bool {
        row.number(self.field).is_some_and(|actual| self.allows(actual))
    }

    /// Lists the columns that can show the limit to be kept: its own, and then each higher
    /// percentile. If 99% of the requests took at most 2 s, so did 95%.
    pub fn proofs(&self) -> impl Iterator<Item = Field> + use<> {
        let (field, is_ceiling) =
            (self.field, matches!(self.relation, Relation::AtMost | Relation::Below));
        let higher =
            Family::LATENCIES.into_iter().filter(move |_| is_ceiling).flat_map(move |family| {
                family
                    .quantiles
                    .iter()
                    .map(|&(_, each)| each)
                    .skip_while(move |&each| each != field)
                    .skip(1)
            });
        std::iter::once(field).chain(higher)
    }

    /// Whether the first of the [proofs](Self::proofs) that the row has keeps to the limit.
    pub fn is_proven_by(&self, row: Row) -> bool {
        self.proofs().find_map(|field| row.number(field)).is_some_and(|actual| self.allows(actual))
    }

    /// Returns the tokens per second per user that the limit asks for, if it is about typical speed.
    pub fn speed(&self) -> Option<f64> {
        match (self.field, self.relation) {
            (Field::Interactivity, Relation::AtLeast | Relation::Above) => Some(self.value),
            (Field::ItlMedian, Relation::AtMost | Relation::Below) => Some(1000.0 / self.value),
            _ => None,
        }
    }

    /// Whether this value, in the field's unit, keeps to the limit.
    pub fn allows(&self, actual: f64) -> bool {
        match self.relation {
            Relation::AtMost => actual <= self.value,
            Relation::Below => actual < self.value,
            Relation::AtLeast => actual >= self.value,
            Relation::Above => actual > self.value,
        }
    }

    /// Words the limit for people: "TTFT p95 ≤ 5,000 ms".
    pub fn describe(&self) -> String {
        let value = crate::model::format::exact_quantity(self.field, self.value);
        format!("{} {} {value}", self.field.label(), self.relation.sign())
    }

    /// Reads `5s`, `65 ms` or `1%`. A bare number is in the field's own unit.
    pub fn parse_value(field: Field, text: &str) -> Result<f64, LimitError> {
        let text = text.trim();
        let (digits, unit) = text
            .split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
        let convert = |number: f64| match (field.unit(), unit.trim()) {
            (_, "%") if field.is_score() => (number <= 100.0).then_some(number / 100.0),
            (_, "") if field.is_score() => (number <= 1.0).then_some(number),
            (Unit::Percent, "") => (number <= LARGEST_BARE_FRACTION).then_some(number * 100.0),
            (Unit::Milliseconds, "s") => Some(number * 1000.0),
            (Unit::Seconds, "ms") => Some(number / 1000.0),
            (expected, "tok/s" | "tokens/s" | "tps")
                if expected.symbol().starts_with("tokens/s") =>
            {
                Some(number)
            }
            (expected, unit) => (unit.is_empty() || unit == expected.symbol()).then_some(number),
        };
        // Rounded, so that 1.1 s is exactly 1,100 ms.
        let tidy =
            |value: f64| format!("{value:.9}").parse().ok().filter(|value: &f64| value.is_finite());
        digits.parse().ok().and_then(convert).and_then(tidy).ok_or_else(|| {
            let example = match field.unit() {
                Unit::Milliseconds | Unit::Seconds => "65ms or 5s",
                Unit::Percent => "1%",
                _ if field.is_score() => "0.75 or 75%",
                _ => "20",
            };
            LimitError::Value { field, value: text.to_owned(), example }
        })
    }
}

/// Finds a metric by its key, in which `p50` may stand for `median`, and `quality` for its score.
pub fn metric_named(name: &str) -> Result<Field, LimitError> {
    let key = name.trim().to_lowercase().replace("p50", "median").replace("p99.9", "p999");
    let key = if key == "quality" { Field::QualityScore.key().to_owned() } else { key };
    Field::from_key(&key).filter(|field| field.is_plottable()).ok_or_else(|| LimitError::Metric {
        name: name.trim().to_owned(),
        nearest: names::nearest(&key, Field::plottable().map(Field::key)),
    })
}

impl FromStr for Limit {
    type Err = LimitError;

    fn from_str(text: &str) -> Result<Self, LimitError> {
        let split = |&(operator, relation)| Some((text.split_once::<&str>(operator)?, relation));
        let ((name, value), relation) =
            OPERATORS.iter().find_map(split).ok_or(LimitError::Shape)?;
        let field = metric_named(name)?;
        Ok(Self { field, relation, value: Self::parse_value(field, value)? })
    }
}

/// The form that parses back.
impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let operator = OPERATORS
            .iter()
            .find(|(_, relation)| *relation == self.relation)
            .map_or("", |(text, _)| text);
        let unit = self.field.unit();
        let unit = if matches!(unit, Unit::Milliseconds | Unit::Seconds | Unit::Percent) {
            unit.symbol()
        } else {
            ""
        };
        write!(f, "{}{operator}{}{unit}", self.field.key(), self.value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_converted_to_the_columns_own() {
        for (text, canonical) in [
            ("ttft_p95<=5s", "ttft_p95<=5000ms"),
            (" TTFT_p50 ≤ 1.1 s", "ttft_median<=1100ms"),
            ("request_latency_median<1500ms", "request_latency_median<1.5s"),
            ("interactivity>=20tok/s", "interactivity>=20"),
            ("error_rate<=0.5%", "error_rate<=0.5%"),
            ("error_rate<=0.01", "error_rate<=1%"),
        ] {
            let limit: Limit = text.parse().unwrap();
            assert_eq!(limit.to_string(), canonical);
            assert_eq!(canonical.parse(), Ok(limit));
        }
    }

    #[test]
    fn a_mistake_says_what_to_write() {
        for (text, advice) in [
            ("ttft_p95", "in quotes"),
            ("tfft_p95<=5s", "Nearest: ttft_p95"),
            ("ttft_p95<=5%", "like 65ms or 5s"),
            ("ttft_p95<=-1", "like 65ms or 5s"),
            ("error_rate<=0.5", "like 1%"),
        ] {
            let message = text.parse::<Limit>().unwrap_err().to_string();
            assert!(message.contains(advice), "{message}");
        }
    }
}

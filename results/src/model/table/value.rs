//! One cell.

use std::borrow::Cow;
use std::fmt;

use chrono::{DateTime, SecondsFormat};
use serde::{Serialize, Serializer};

use crate::model::schema::Kind;

/// A cell's content. What was not measured is [`Value::Null`], never 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value<'a> {
    /// The value is missing.
    #[default]
    Null,
    /// A name or free text.
    Text(Cow<'a, str>),
    /// A whole number.
    Integer(i64),
    /// A number that may have decimals.
    Float(f64),
    /// Yes or no.
    Flag(bool),
    /// Milliseconds since the Unix epoch.
    Time(i64),
}

impl<'a> Value<'a> {
    /// Whether the value is missing.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// Returns the value, if it is a number.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Integer(number) => Some(number as f64),
            Self::Float(number) => Some(number),
            _ => None,
        }
    }

    /// Copies any borrowed text, so that the value can outlive its table.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Integer(number) => Value::Integer(number),
            Self::Float(number) => Value::Float(number),
            Self::Flag(flag) => Value::Flag(flag),
            Self::Time(millis) => Value::Time(millis),
        }
    }

    /// Reads what [`fmt::Display`] wrote, and the usual other spellings of flags and times.
    pub fn parse(text: &'a str, kind: Kind) -> Option<Self> {
        match kind {
            Kind::Text => Some(text.into()),
            Kind::Integer => match text.parse() {
                Ok(number) => Some(Self::Integer(number)),
                Err(_) => Self::Float(text.parse().ok()?).convert(kind),
            },
            Kind::Float => text.parse().ok().map(Self::Float),
            Kind::Flag => parse_flag(text).map(Self::Flag),
            Kind::Time => parse_time(text).map(Self::Time),
        }
    }

    /// Returns the same value as another kind, if nothing is lost on the way.
    pub fn convert(self, kind: Kind) -> Option<Self> {
        const LARGEST_EXACT_INTEGER: f64 = 9_007_199_254_740_992.0;
        match (self, kind) {
            (value @ Self::Null, _)
            | (value @ Self::Text(_), Kind::Text)
            | (value @ Self::Integer(_), Kind::Integer)
            | (value @ Self::Float(_), Kind::Float)
            | (value @ Self::Flag(_), Kind::Flag)
            | (value @ Self::Time(_), Kind::Time) => Some(value),
            (value, Kind::Text) => Some(value.to_string().into()),
            (Self::Text(text), _) => Value::parse(&text, kind).map(Value::into_owned),
            (Self::Integer(number), Kind::Float) => Some(number as f64)
                .filter(|number| number.abs() < LARGEST_EXACT_INTEGER)
                .map(Self::Float),
            // pandas stores a missing whole number as NaN.
            (Self::Float(number), _) if number.is_nan() => Some(Self::Null),
            (Self::Float(number), Kind::Integer) => (number.fract() == 0.0
                && number.abs() < LARGEST_EXACT_INTEGER)
                .then_some(Self::Integer(number as i64)),
            (Self::Integer(number @ (0 | 1)), Kind::Flag) => Some(Self::Flag(number == 1)),
            _ => None,
        }
    }
}

fn parse_flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "yes" | "y" | "true" | "on" | "enabled" | "1" | "1.0" => Some(true),
        "no" | "n" | "false" | "off" | "disabled" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

/// A time without a zone is taken as UTC.
fn parse_time(text: &str) -> Option<i64> {
    let time = arrow_cast::parse::string_to_datetime(&chrono::Utc, text).ok()?;
    Some(time.timestamp_millis())
}

/// The exact value: parsing the text gives it back.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Text(text) => f.write_str(text),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number}"),
            // As the public tables spell it, so that exports join them.
            Self::Flag(flag) => f.write_str(if *flag { "yes" } else { "no" }),
            Self::Time(millis) => match DateTime::from_timestamp_millis(*millis) {
                Some(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
                None => write!(f, "{millis}"),
            },
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_none(),
            Self::Integer(number) => serializer.serialize_i64(*number),
            Self::Float(number) if number.is_finite() => serializer.serialize_f64(*number),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            // JSON has no infinity, and null would mean "not measured".
            Self::Float(_) | Self::Text(_) | Self::Time(_) => serializer.collect_str(self),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<i64> for Value<'_> {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<i32> for Value<'_> {
    fn from(number: i32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<usize> for Value<'_> {
    fn from(count: usize) -> Self {
        Self::Integer(count as i64)
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conversions_that_would_lose_something_are_refused() {
        assert_eq!(Value::parse("8.0", Kind::Integer), Some(Value::Integer(8)));
        assert_eq!(Value::parse("8.5", Kind::Integer), None);
        assert_eq!(Value::Integer(i64::MAX).convert(Kind::Float), None);
        assert_eq!(Value::Integer(2).convert(Kind::Flag), None);
    }

    #[test]
    fn times_are_utc_whatever_zone_they_came_in() {
        let time = Value::parse("2026-03-01T15:00:00.250+01:00", Kind::Time).unwrap();
        assert_eq!(time.to_string(), "2026-03-01T14:00:00.250Z");
    }
}

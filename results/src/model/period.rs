//! Stretches of time, as people write them. Days are those of UTC.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::schema::Kind;
use crate::model::table::Value;

/// An hour in milliseconds, the unit of every stored time.
pub const HOUR: i64 = 3_600_000;
/// A day in milliseconds.
pub const DAY: i64 = 24 * HOUR;

/// The time from one millisecond to another, with both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    /// The first millisecond, counted from the Unix epoch.
    pub first: i64,
    /// The last millisecond.
    pub last: i64,
}

impl Period {
    /// Reads a day such as `2026-03-01`, a time, or two of those joined by `..`.
    pub fn parse(text: &str) -> Option<Self> {
        let one = |text: &str| {
            let Value::Time(first) = Value::parse(text.trim(), Kind::Time)? else { return None };
            let is_day = !text.contains([':', 'T']);
            Some(Self { first, last: if is_day { first + DAY - 1 } else { first } })
        };
        let Some((from, to)) = text.split_once("..") else { return one(text) };
        Some(Self { first: one(from)?.first, last: one(to)?.last })
    }

    /// Whether a time lies in the period.
    pub fn contains(self, time: i64) -> bool {
        (self.first..=self.last).contains(&time)
    }

    /// Whether the two periods have a moment in common.
    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    /// Returns the period from the start of its first day to the end of its last.
    #[must_use]
    pub fn whole_days(self) -> Self {
        let midnight = |time: i64| time - time.rem_euclid(DAY);
        Self { first: midnight(self.first), last: midnight(self.last) + DAY - 1 }
    }
}

/// Writes what [`Period::parse`] reads, with days where they say as much as times.
impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let write =
            if *self == self.whole_days() { day } else { |time| Value::Time(time).to_string() };
        let (first, last) = (write(self.first), write(self.last));
        if first == last { f.write_str(&first) } else { write!(f, "{first}..{last}") }
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let period = String::deserialize(deserializer).ok().and_then(|text| Self::parse(&text));
        period.ok_or_else(|| de::Error::custom("write a day in quotes, such as \"2026-03-01\""))
    }
}

/// Prints the day in which a time lies: `2026-03-01`.
pub fn day(time: i64) -> String {
    Value::Time(time).to_string().split('T').next().unwrap_or_default().to_owned()
}

/// Prints a time to the minute: `2026-03-01 14:05`.
pub fn minute(time: i64) -> String {
    let minutes = time.rem_euclid(DAY) / 60_000;
    format!("{} {:02}:{:02}", day(time), minutes / 60, minutes % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_lasts_until_midnight_and_a_period_is_written_as_it_was_read() {
        let first_day = Period::parse("1970-01-02").unwrap();
        assert_eq!(first_day, Period { first: DAY, last: 2 * DAY - 1 });
        assert_eq!(minute(first_day.last), "1970-01-02 23:59");
        for text in [
            "2026-03-01",
            "2026-03-01..2026-03-07",
            "2026-03-01T14:00:00Z..2026-03-01T15:00:00.250Z",
        ] {
            assert_eq!(Period::parse(text).unwrap().to_string(), text);
        }
        assert_eq!(Period::parse("March"), None);
    }
}

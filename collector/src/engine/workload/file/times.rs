//! The times of a trace's requests. A bare number has no unit, and none is guessed.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use servescope_results::formats::import::DecimalMark;
use servescope_results::model::names::slug;
use servescope_results::model::schema::Kind;

use super::rows::Row;

pub const NAMES: [&str; 6] =
    ["timestamp_ms", "timestamp_s", "timestamp", "time", "arrived_at", "arrival_time"];
/// Only BurstGPT and Vidur have these columns, and their times are seconds.
const SIGNS_OF_SECONDS: [&str; 2] = ["request_tokens", "num_prefill_tokens"];
const LONGEST_TRACE_S: f64 = 365.0 * 24.0 * 3600.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TimeUnit {
    S,
    Ms,
    Us,
    Ns,
}

impl TimeUnit {
    /// Splits the unit off a text such as `ts_ms` or `1500 us`, if it has one.
    fn split_off(text: &str, separator: char) -> (&str, Option<Self>) {
        match text.rsplit_once(separator) {
            Some((rest, "s")) => (rest, Some(Self::S)),
            Some((rest, "ms")) => (rest, Some(Self::Ms)),
            Some((rest, "us")) => (rest, Some(Self::Us)),
            Some((rest, "ns")) => (rest, Some(Self::Ns)),
            _ => (text, None),
        }
    }

    fn per_second(self) -> f64 {
        match self {
            Self::S => 1.0,
            Self::Ms => 1e3,
            Self::Us => 1e6,
            Self::Ns => 1e9,
        }
    }
}

pub fn are_in(row: &Row) -> bool {
    row.get(&NAMES).is_some()
}

#[derive(Default)]
pub struct Times {
    numbers: Vec<f64>,
    /// What the file itself says of their unit.
    stated: Option<TimeUnit>,
}

impl Times {
    pub fn push(&mut self, row: &Row) -> Result<()> {
        let (name, value) = row
            .get(&NAMES)
            .context("it has no timestamp. Name that column with --column 'HEADING=timestamp', or pass the file as --prompts")?;
        let text = value.as_str().unwrap_or_default().trim();
        let (text, of_cell) = TimeUnit::split_off(text, ' ');
        let of_heading = TimeUnit::split_off(&slug(row.heading_of(name).unwrap_or(name)), '_').1;
        let of_layout = row.has_any(&SIGNS_OF_SECONDS).then_some(TimeUnit::S);
        let with_comma = || {
            (DecimalMark::proven_by(text)? == DecimalMark::Comma)
                .then(|| DecimalMark::Comma.normalize(text)?.parse().ok())?
        };
        let number = value
            .as_f64()
            .or(text.parse().ok())
            .or_else(with_comma)
            .filter(|number| number.is_finite());
        let (number, unit) = match (number, servescope_results::Value::parse(text, Kind::Time)) {
            (Some(number), _) => (number, of_cell.or(of_heading).or(of_layout)),
            (_, Some(servescope_results::Value::Time(millis))) => {
                (millis as f64, Some(TimeUnit::Ms))
            }
            _ => bail!(
                "{name} is {:.40}. Write a plain number, or {}",
                value.to_string(),
                Kind::Time.expectation()
            ),
        };
        ensure!(
            self.numbers.is_empty() || unit == self.stated,
            "{name} is written unlike the times before it. Use one form"
        );
        self.stated = unit;
        self.numbers.push(number);
        Ok(())
    }

    /// Mooncake's traces say nothing of their unit, which is milliseconds.
    pub fn since_first(self, given: Option<TimeUnit>, is_mooncake: bool) -> Result<Vec<Duration>> {
        if self.numbers.is_empty() {
            return Ok(Vec::new());
        }
        ensure!(
            self.stated.zip(given).is_none_or(|(stated, given)| stated == given),
            "it says what unit its times have. Leave out --trace-unit"
        );
        let is_whole = self.numbers.iter().all(|number| number.fract() == 0.0);
        let unit = self.stated.or(given).or((is_mooncake && is_whole).then_some(TimeUnit::Ms));
        let unit = unit.context(
            "its timestamps could be in any unit. Pass --trace-unit s, ms, us or ns, as the file's maker stored them",
        )?;
        let first = self.numbers.iter().copied().fold(f64::INFINITY, f64::min);
        let since_first = |number: &f64| {
            let seconds = (number - first) / unit.per_second();
            ensure!(
                seconds <= LONGEST_TRACE_S,
                "it spans over a year. Check its times, and --trace-unit"
            );
            Ok(Duration::from_secs_f64(seconds))
        };
        self.numbers.iter().map(since_first).collect()
    }
}

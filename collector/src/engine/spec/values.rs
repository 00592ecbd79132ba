//! Reads the values of options from text.

use std::fmt::Display;
use std::num::ParseIntError;
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use servescope_results::formats::import::Override;

/// Why a text is not a value of its option.
#[derive(Debug, thiserror::Error)]
pub enum ValueError {
    #[error(transparent)]
    NotWhole(#[from] ParseIntError),
    /// What is wrong, or what to write instead.
    #[error("{0}")]
    Refused(String),
}

fn refused(reason: impl Display) -> ValueError {
    ValueError::Refused(reason.to_string())
}

/// A value of a type that reads itself.
pub(super) fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, ValueError> {
    text.parse().map_err(refused)
}

pub(super) fn whole(text: &str, range: RangeInclusive<u32>) -> Result<u32, ValueError> {
    let number: i64 = text.parse()?;
    let within = u32::try_from(number).ok().filter(|number| range.contains(number));
    within.ok_or_else(|| refused(format_args!("{number} is not in {range:?}")))
}

/// One of a few values, by its name.
pub(super) fn choice<T: Copy>(text: &str, choices: &[(&'static str, T)]) -> Result<T, ValueError> {
    let chosen = choices.iter().find(|(name, _)| *name == text).map(|&(_, value)| value);
    chosen.ok_or_else(|| not_one_of(&names(choices)))
}

pub(super) fn names<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|(name, _)| *name).collect()
}

pub(super) fn not_one_of(names: &[&str]) -> ValueError {
    refused(format_args!("write one of {}", names.join(", ")))
}

/// Requests per second, or the speed of a trace.
pub(super) fn rate(text: &str) -> Result<f64, ValueError> {
    let rate = text.parse().ok().filter(|rate| (0.001..=100_000.0).contains(rate));
    rate.ok_or_else(|| refused("write a number from 0.001 to 100000"))
}

/// A percentage, as a fraction. The sign is required, since a bare 0.5 could be either.
pub(super) fn tolerance(text: &str) -> Result<f64, ValueError> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    percent
        .filter(|percent| (0.1..=50.0).contains(percent))
        .map(|percent| percent / 100.0)
        .ok_or_else(|| refused("write a percentage from 0.1% to 50%"))
}

/// `NAME=VALUE`.
pub fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() => {
            Ok((name.trim().to_owned(), value.trim().to_owned()))
        }
        _ => Err("write a name, = and a value"),
    }
}

/// `COLUMN=VALUE`, for every row.
pub fn column_override(text: &str) -> Result<Override, ValueError> {
    let (column, value) = assignment(text).map_err(refused)?;
    Override::new(&column, &value).map_err(refused)
}

/// `90s`, `5m`, `1h30m`, or a bare number of seconds.
pub(super) fn duration(text: &str) -> Result<Duration, ValueError> {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
    let parsed = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    (parsed.filter(|&length| length <= LONGEST))
        .ok_or_else(|| refused("write a time such as 500ms, 60s or 5m"))
}

pub fn positive_duration(text: &str) -> Result<Duration, ValueError> {
    let length = duration(text)?;
    if length.is_zero() { Err(refused("it must be above 0")) } else { Ok(length) }
}

//! The units of people's tables. Beyond other spellings and powers of ten, they count in thousands,
//! by the minute, for each GPU and for each user.

use super::words::Words;
use crate::formats::import::headings::{scaled, unit_spellings};
use crate::model::schema::{Field, Unit};

pub const THOUSANDS: &str = "ktok/s";
pub const PER_MINUTE: &str = "req/min";
/// Such figures are multiplied once the GPU counts have been read.
pub const PER_GPU: &str = "tok/s/gpu";
/// A speed, which is the inverse of the time between tokens.
pub const PER_USER: &str = "tok/s/user";

/// Each unit that the column can be given in, spelt one way. The first is its own.
pub fn choices(field: Field) -> &'static [&'static str] {
    use Field::{ItlMean, ItlMedian, TpotMean, TpotMedian};
    match field.unit() {
        // The inverse of a high percentile is a low one.
        _ if [ItlMedian, ItlMean, TpotMedian, TpotMean].contains(&field) => {
            &["ms", "s", "us", "ns", PER_USER]
        }
        Unit::Milliseconds => &["ms", "s", "us", "ns"],
        Unit::Seconds => &["s", "ms", "us", "ns"],
        Unit::TokensPerSecond => &["tokens/s", THOUSANDS, PER_GPU],
        Unit::RequestsPerSecond => &["requests/s", PER_MINUTE],
        _ => &[],
    }
}

/// Returns a figure in the column's own unit, unless `unit` is none of that column's.
pub fn convert(figure: f64, unit: &str, field: Field) -> Option<f64> {
    let unit = unit.to_lowercase();
    let mut spellings = unit_spellings(field.unit()).into_iter();
    match unit.as_str() {
        "k" | "k tok/s" | "k tokens/s" => convert(figure, THOUSANDS, field),
        THOUSANDS | PER_MINUTE | PER_GPU | PER_USER if !choices(field).contains(&&*unit) => None,
        THOUSANDS => Some(figure * 1000.0),
        PER_MINUTE => Some(figure / 60.0),
        "min" | "mins" | "minutes" => convert(figure * 60.0, "s", field),
        PER_GPU => Some(figure),
        PER_USER => Some(1000.0 / figure),
        _ => Some(scaled(figure, spellings.find(|(name, _)| name.eq_ignore_ascii_case(&unit))?.1)),
    }
}

pub fn fits(unit: &str, field: Field) -> bool {
    convert(1.0, unit, field).is_some()
}

/// Removes from a heading's words those that scale a rate, and returns that unit.
pub fn take_scale(words: &mut Words) -> Option<&'static str> {
    if words.take_all(&["rpm"]) {
        words.add("rps");
        return Some(PER_MINUTE);
    }
    let signs: [(&[&str], _); 5] = [
        (&["per", "gpu"], PER_GPU),
        (&["per", "user"], PER_USER),
        (&["per", "stream"], PER_USER),
        (&["per", "req"], PER_USER),
        (&["k"], THOUSANDS),
    ];
    let is_rate = words.has_any(&["tps", "throughput"]);
    signs.into_iter().find(|(sign, _)| is_rate && words.take_all(sign)).map(|(_, unit)| unit)
}

/// The unit that a heading states, if the column can be given in it.
pub fn of_heading(heading: &str, field: Field) -> Option<String> {
    let mut words = Words::of(heading);
    let unit = take_scale(&mut words).map(str::to_owned).or_else(|| words.take_time_unit());
    unit.filter(|unit| fits(unit, field))
}

//! Times that are written as a count since 1970.

use crate::model::table::Value;

/// The years 2001 to 2286, in milliseconds. No run lies outside them, and a count falls within them
/// in at most one unit.
const PLAUSIBLE: std::ops::Range<f64> = 1e12..1e13;
/// Of a second, a millisecond, a microsecond and a nanosecond.
const MILLISECONDS: [f64; 4] = [1e3, 1.0, 1e-3, 1e-6];

/// Tells the unit by the number's size, because headings get it wrong. `None` if no unit fits.
pub fn since_1970(text: &str) -> Option<Value<'static>> {
    let count: f64 = text.trim().parse().ok()?;
    let time =
        MILLISECONDS.into_iter().map(|unit| count * unit).find(|ms| PLAUSIBLE.contains(ms))?;
    Some(Value::Time(time as i64))
}

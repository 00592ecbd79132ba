//! Reads the cells of a column that was recognised by its meaning. People write `86 ms`
//! and `292 ± 4` in those.

use super::{Target, outcome, units};
use crate::formats::import::{DecimalMark, is_missing, times};
use crate::model::schema::{Field, Kind, Unit};
use crate::model::table::Value;

/// Splits a cell into its figure and what follows it. Any `±` and its spread are dropped.
pub fn split(cell: &str) -> (&str, &str) {
    let cell = cell.trim();
    let is_exponent = |at: usize| {
        cell[at..].starts_with(['e', 'E'])
            && cell[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c))
    };
    let unit_at = cell.char_indices().find(|&(at, c)| c.is_alphabetic() && !is_exponent(at));
    let (figure, unit) = cell.split_at(unit_at.map_or(cell.len(), |(at, _)| at));
    (
        figure.split('±').next().unwrap_or_default().trim(),
        unit.split('±').next().unwrap_or("").trim(),
    )
}

/// Whether the cell begins with a number, whichever decimal mark it has.
pub fn is_figure(cell: &str) -> bool {
    let (figure, _) = split(cell);
    [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| mark.normalize(figure).is_some())
}

/// Returns the value for the target's column, or what is wrong with the cell.
pub fn read<'a>(cell: Value<'a>, target: &Target, mark: DecimalMark) -> Result<Value<'a>, String> {
    let (field, kind) = (target.field, target.field.kind());
    let refusal = || format!("is not {}", kind.expectation());
    let is_reason = matches!(field, Field::DeploymentFailure | Field::Exclusion);
    let (number, unit) = match (&cell, kind) {
        (Value::Null, _) => return Ok(Value::Null),
        _ if is_reason && outcome::as_flag(&cell.to_string()) == Some(false) => {
            return Ok(Value::Null);
        }
        (Value::Float(number), _) if number.is_nan() => return Ok(Value::Null),
        (Value::Text(text), _) if is_missing(text.trim(), kind) => return Ok(Value::Null),
        (Value::Text(_) | Value::Integer(_) | Value::Float(_), Kind::Time) => {
            return time(&cell.to_string()).ok_or_else(refusal);
        }
        (Value::Text(text), Kind::Integer | Kind::Float) => {
            if is_unlimited(text) {
                return Ok(Value::Null);
            }
            let (figure, unit) = split(text);
            let number = mark.normalize(figure).and_then(|plain| plain.parse::<f64>().ok());
            (number.ok_or_else(refusal)?, Some(unit).filter(|unit| !unit.is_empty()))
        }
        (Value::Integer(_) | Value::Float(_), Kind::Integer | Kind::Float) => {
            (cell.number().ok_or_else(refusal)?, None)
        }
        _ => return cell.convert(kind).ok_or_else(refusal),
    };
    // Under "per GPU" or "per user", a cell's own "tok/s" says less than the heading.
    let is_heading_fuller =
        matches!(target.unit.as_deref(), Some(units::PER_GPU | units::PER_USER));
    let is_plain_rate = |unit| units::convert(1.0, unit, Field::OutputThroughput) == Some(1.0);
    let unit = unit.filter(|&unit| !(is_heading_fuller && is_plain_rate(unit)));
    let number = match unit.or(target.unit.as_deref()) {
        None => number,
        Some("k" | "K") if field.unit() == Unit::Tokens => {
            return Err("could count in 1,000s or in 1,024s".to_owned());
        }
        Some(unit) => units::convert(number, unit, field).ok_or_else(refusal)?,
    };
    Value::Float(number).convert(kind).ok_or_else(refusal)
}

/// Whether the cell says that a load had no limit, as vLLM writes that.
pub fn is_unlimited(cell: &str) -> bool {
    ["inf", "infinity", "∞"].iter().any(|word| cell.trim().eq_ignore_ascii_case(word))
}

fn time(text: &str) -> Option<Value<'static>> {
    let of_vllm = || chrono::NaiveDateTime::parse_from_str(text, "%Y%m%d-%H%M%S").ok();
    times::since_1970(text)
        .or_else(|| Value::parse(text, Kind::Time).map(Value::into_owned))
        .or_else(|| Some(Value::Time(of_vllm()?.and_utc().timestamp_millis())))
}

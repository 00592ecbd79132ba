//! Figures for people to read. The terminal and the dashboard print them alike.

use std::num::NonZeroU32;

use crate::model::replies::Replies;
use crate::model::schema::{Field, Kind, Unit};
use crate::model::table::{Row, Value};
use crate::model::workload;

/// What is printed where nothing was measured.
pub const MISSING: &str = "–";

/// Prints about four significant digits, with thousands separated: `2,220.5`, `43.20`, `0.0683`.
pub fn number(value: f64) -> String {
    let decimals = match value.abs() {
        size if size == 0.0 || size >= 10_000.0 => 0,
        size if size >= 100.0 => 1,
        size if size >= 10.0 => 2,
        size if size >= 0.1 => 3,
        size => (2.0 - size.log10().floor()).min(12.0) as usize,
    };
    fixed(value, decimals)
}

/// Prints three significant digits, for a figure that is only estimated: `2,220`, `43.2`, `0.0683`.
pub fn rough(value: f64) -> String {
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    let decimals = if rounded == 0.0 { 0.0 } else { 2.0 - rounded.abs().log10().floor() };
    fixed(rounded, decimals.clamp(0.0, 12.0) as usize)
}

/// Prints a whole number with thousands separated.
pub fn count(value: impl TryInto<i64>) -> String {
    fixed(value.try_into().unwrap_or(i64::MAX) as f64, 0)
}

/// Prints a count and its noun: "1 run", "1,200 runs".
pub fn counted(how_many: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// Prints a number with this many decimals, and with thousands separated.
pub fn fixed(value: f64, decimals: usize) -> String {
    if !value.is_finite() || value.abs() >= 1e18 {
        return format!("{value:e}");
    }
    let digits = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let is_zero = digits.bytes().all(|digit| matches!(digit, b'0' | b'.'));
    let mut text = String::from(if value < 0.0 && !is_zero { "-" } else { "" });
    for (position, digit) in whole.chars().enumerate() {
        if position > 0 && (whole.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + fraction
}

/// Prints a relative change with its sign: 0.035 gives `+3.5%`.
pub fn change(fraction: f64) -> String {
    let percent = fixed(fraction * 100.0, 1);
    if fraction > 0.0 && percent != "0.0" { format!("+{percent}%") } else { format!("{percent}%") }
}

/// Prints a change for a headline: in whole percent from 10% up, and as a factor from double.
pub fn rough_change(fraction: f64) -> String {
    match fraction {
        1.0.. => format!("×{}", fixed(1.0 + fraction, 1)),
        _ if fraction.abs() >= 0.1 => {
            change((fraction * 100.0).round() / 100.0).replace(".0%", "%")
        }
        _ => change(fraction),
    }
}

/// Prints a share without a sign: `8.9%`, `28%`, `420%`.
pub fn rough_percent(fraction: f64) -> String {
    fixed(fraction * 100.0, usize::from(fraction < 0.1)) + "%"
}

/// Prints a number that somebody typed, with thousands separated and no digits added.
pub fn exact(value: f64) -> String {
    let typed = value.to_string();
    fixed(value, typed.split_once('.').map_or(0, |(_, decimals)| decimals.len()))
}

/// Prints a price that somebody typed, with its cents: `5.20`, `0.075`.
pub fn price(usd: f64) -> String {
    if (usd * 100.0).round() / 100.0 == usd { fixed(usd, 2) } else { exact(usd) }
}

/// Reads a number as people type it: `50000`, `50,000`, `50k` or `1.5M`. A comma must separate
/// thousands, because `1,5` could mean one and a half.
pub fn parse_amount(text: &str) -> Option<f64> {
    let text = text.trim();
    let suffixes = [(['k', 'K'], "e3"), (['m', 'M'], "e6")];
    let shortened = suffixes
        .into_iter()
        .find_map(|(letters, power)| Some((text.strip_suffix(letters)?, power)));
    let (digits, power) = shortened.unwrap_or((text, ""));
    let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let mut groups = whole.trim().split([',', ' ', '_']);
    let first = groups.next()?;
    let is_grouped =
        first.len() <= 3 && !first.starts_with('0') && groups.clone().all(|group| group.len() == 3);
    let whole = (is_grouped || first == whole.trim())
        .then(|| first.to_owned() + &String::from_iter(groups))?;
    format!("{whole}{}{power}", fraction.trim())
        .parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite())
}

/// Reads a whole number above zero, as [`parse_amount`] does.
pub fn parse_count(text: &str) -> Option<NonZeroU32> {
    let amount =
        parse_amount(text).filter(|&amount| amount.fract() == 0.0 && amount <= u32::MAX.into())?;
    NonZeroU32::new(amount as u32)
}

/// Prints a field's figure without its unit.
pub fn figure(field: Field, value: f64) -> String {
    if field.kind() == Kind::Integer && value.fract() == 0.0 {
        fixed(value, 0)
    } else if field.is_score() {
        fixed(value, 3)
    } else {
        number(value)
    }
}

/// Prints a field's figure with its unit: `43.20 ms`.
pub fn quantity(field: Field, value: f64) -> String {
    with_unit(field, figure(field, value))
}

/// Prints a figure that somebody typed, unrounded and with its field's unit: `5,000 ms`.
pub fn exact_quantity(field: Field, value: f64) -> String {
    with_unit(field, exact(value))
}

fn with_unit(field: Field, figure: String) -> String {
    match field.unit() {
        Unit::None | Unit::Requests => figure,
        Unit::Percent => figure + "%",
        unit => format!("{figure} {}", unit.symbol()),
    }
}

/// Prints a table cell. Measurements are rounded, and names and settings stay as they are.
pub fn cell(row: Row, field: Field) -> String {
    match row.value(field) {
        Value::Null => MISSING.to_owned(),
        Value::Integer(whole) => count(whole),
        Value::Float(value) if field.unit() != Unit::None || field.is_score() => {
            figure(field, value)
        }
        other => other.to_string(),
    }
}

/// Describes a row's workload: "1,000 tokens in, 500 out", then any detail, turns and prefixes.
pub fn workload(row: Row) -> String {
    let length = |field| match row.length(field) {
        Some((tokens, true)) => fixed(tokens, 0),
        Some((tokens, false)) => format!("~{}", fixed(tokens, 0)),
        None => "?".to_owned(),
    };
    if row.has_prompts_from_file() || row.replies() == Replies::Encodings {
        return workload::name(row);
    }
    let rest = workload::beyond_lengths(row);
    format!("{} tokens in, {} out{rest}", length(Field::Isl), length(Field::Osl))
}

/// Returns a column's value, or words for the empty one that stands for a missing value.
pub fn or_not_recorded(value: &str) -> &str {
    if value.is_empty() { "(not recorded)" } else { value }
}

/// Joins items for a sentence: "a", "a and b", "a, b and c".
pub fn list<S: AsRef<str>>(items: &[S]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        None => String::new(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_about_four_digits() {
        let printed = [230_412.7, 2220.51, 43.199, 5.2061, 0.068_333, 0.0, -1234.56].map(number);
        assert_eq!(printed, ["230,413", "2,220.5", "43.20", "5.206", "0.0683", "0", "-1,234.6"]);
    }

    #[test]
    fn amounts_are_read_as_people_type_them() {
        for text in ["50000", "50,000", "50 000", "50k", "50 K", "0.05M", "5e4", "50,000.0"] {
            assert_eq!(parse_amount(text), Some(50_000.0), "{text}");
        }
        for text in ["", "k", "1,5", "0,500", "50,00", "1234,567", "inf", "5e3k", "fifty"] {
            assert_eq!(parse_amount(text), None, "{text}");
        }
    }

    #[test]
    fn a_change_too_small_to_print_has_no_sign() {
        assert_eq!([0.035, -0.072, 1e-5, -1e-5].map(change), ["+3.5%", "-7.2%", "0.0%", "0.0%"]);
    }
}

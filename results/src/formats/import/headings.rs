//! Which known column a table's heading means, and in which unit.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::red_hat;
use crate::model::names::slug;
use crate::model::schema::{Family, Field, Unit};
use crate::model::table::Column;

/// Each unit of time with its spellings, as a power of ten of a second.
const TIMES: [(i32, &[&str]); 4] = [
    (0, &["s", "sec", "secs", "seconds"]),
    (-3, &["ms", "msec", "millis", "milliseconds"]),
    (-6, &["us", "µs", "μs", "microseconds"]),
    (-9, &["ns", "nanoseconds"]),
];

pub const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// Where two headings mean one column, the closer one gets it, and the other stays the user's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Exact,
    Respelt,
    WithUnit,
}

#[derive(Clone, Copy, Debug)]
pub struct Heading {
    pub field: Field,
    closeness: Closeness,
    /// The power of ten that turns the heading's unit into the column's.
    exponent: i32,
}

static BY_SLUG: LazyLock<FxHashMap<String, Heading>> = LazyLock::new(|| {
    let mut known = FxHashMap::default();
    let names = Field::stored().map(|field| (slug(field.key()), field));
    for (name, field) in names.chain(red_hat::NAMES.map(|(name, field)| (name.into(), field))) {
        known.entry(name).or_insert(Heading { field, closeness: Closeness::Respelt, exponent: 0 });
    }
    for field in Field::stored() {
        for (unit, exponent) in unit_spellings(field.unit()) {
            for name in [field.key(), field.label()] {
                let heading = Heading { field, closeness: Closeness::WithUnit, exponent };
                known.entry(slug(&format!("{name} {unit}"))).or_insert(heading);
            }
        }
    }
    known
});

/// Each way to write a unit of this kind, with the power of ten that turns it into this one.
pub fn unit_spellings(unit: Unit) -> Vec<(&'static str, i32)> {
    let times = |wanted: i32| {
        let spelt = |&(power, names): &(i32, &'static [&str])| {
            names.iter().map(move |&name| (name, power - wanted))
        };
        TIMES.iter().flat_map(spelt).collect()
    };
    let spellings: &[&str] = match unit {
        Unit::Seconds => return times(0),
        Unit::Milliseconds => return times(-3),
        Unit::TokensPerSecond => &["tokens/s", "tokens/sec", "tok/s", "tok/sec", "t/s", "tps"],
        Unit::RequestsPerSecond => &["requests/s", "requests/sec", "req/s", "rps", "qps"],
        Unit::Tokens => &["tokens"],
        Unit::Watts => &["W", "watts"],
        _ => &[],
    };
    spellings.iter().map(|&name| (name, 0)).collect()
}

impl Heading {
    pub fn of(text: &str) -> Option<Self> {
        let heading = *BY_SLUG.get(&slug(text))?;
        // A figure per dollar, or its change in percent, differs from it only by that sign.
        let has_other_sign = text.contains(CURRENCIES)
            || (text.contains('%') && heading.field.unit() != Unit::Percent);
        if has_other_sign && heading.field.is_metric() {
            return None;
        }
        let is_exact = text == heading.field.key();
        Some(if is_exact { Self { closeness: Closeness::Exact, ..heading } } else { heading })
    }

    /// The meaning of each of a table's headings, or `None` for a column of the user's own.
    pub fn of_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Option<Self>> {
        let headings: Vec<Option<Self>> = texts.into_iter().map(Self::of).collect();
        let has_rival = |place: usize, heading: &Self| {
            headings.iter().enumerate().any(|(other_place, other)| {
                let Some(other) = other.filter(|other| other.field == heading.field) else {
                    return false;
                };
                // One figure may be given in two units, and then the first is read.
                let is_earlier = heading.closeness == Closeness::WithUnit && other_place < place;
                other.closeness < heading.closeness || is_earlier
            })
        };
        let unrivalled = |(place, heading): (usize, &Option<Self>)| {
            heading.filter(|heading| !has_rival(place, heading))
        };
        headings.iter().enumerate().map(unrivalled).collect()
    }

    /// The values under this heading, in the unit of its column.
    pub fn convert(self, column: Column) -> Column {
        match column {
            Column::Float(values) if self.has_other_unit() => {
                Column::Float(values.unary(|value| scaled(value, self.exponent)))
            }
            unchanged => unchanged,
        }
    }

    pub fn has_other_unit(self) -> bool {
        self.exponent != 0
    }
}

/// Dividing keeps 50 ms exactly 0.05 s, which multiplying by a thousandth would not.
pub fn scaled(value: f64, exponent: i32) -> f64 {
    let factor = f64::from(10_u32.pow(exponent.unsigned_abs()));
    if exponent < 0 { value / factor } else { value * factor }
}

/// Whether a heading leaves no doubt by itself. A latency's label does, because other tools use the
/// same words for other things, and in other units. Its key does not.
pub fn is_plain(text: &str) -> bool {
    Heading::of(text).is_some_and(|Heading { field, .. }| {
        text.eq_ignore_ascii_case(field.key())
            || !Family::LATENCIES.iter().any(|family| family.has(field))
    })
}

/// Whether these are the headings of a table of servescope's columns: at least two have their
/// names, and one of those is a measurement.
pub fn are_ours<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let named = texts.filter_map(Heading::of).filter(|it| it.closeness < Closeness::WithUnit);
    let fields = Vec::from_iter(named.map(|heading| heading.field));
    fields.len() >= 2 && fields.iter().any(|field| field.is_metric())
}

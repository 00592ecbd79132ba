//! The figures of each class of a mix.

use super::{RequestRecord, Window, goodput, summarize};
use crate::model::limit::Limit;
use crate::model::mix::{ClassSummary, limits_of_class};
use crate::model::schema::{Family, Field};
use crate::model::table::Record;

/// What a class's summary holds besides its latencies.
const VOLUMES: [Field; 6] = [
    Field::Successes,
    Field::Errors,
    Field::MeasuredRps,
    Field::OutputThroughput,
    Field::TotalThroughput,
    Field::InputRate,
];

/// One class of the requests of a step.
#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    /// The name that its requests carry.
    pub name: &'a str,
    /// Its own limits.
    pub limits: &'a [Limit],
}

/// The measurements of a mix, class by class.
#[derive(Clone, Debug, PartialEq)]
pub struct ByClass {
    /// The measured columns of each class's row.
    pub classes: Vec<Record>,
    /// The columns to add to the row of the whole step.
    pub whole: Record,
}

/// Measures each class alone. `general` are the limits of the whole run.
pub fn by_class(
    requests: &[RequestRecord],
    window: Window,
    classes: &[Class],
    general: &[Limit],
) -> ByClass {
    let has_limits = !general.is_empty() || classes.iter().any(|class| !class.limits.is_empty());
    let measure = |class: &Class| {
        let own = requests.iter().filter(|request| request.class.as_deref() == Some(class.name));
        let own = Vec::from_iter(own.cloned());
        let mut row = summarize(&own, window).with(Field::MixClass, class.name);
        if has_limits {
            row.extend(goodput(&own, window, &row, &limits_of_class(class.limits, general)));
        }
        row
    };
    let rows = Vec::from_iter(classes.iter().map(measure));
    let summaries =
        Vec::from_iter(classes.iter().zip(&rows).map(|(class, row)| summary(class, row)));
    let mut whole =
        Record::default().with(Field::MixClasses, serde_json::to_string(&summaries).ok());
    if has_limits {
        whole.extend(total_goodput(&rows));
    }
    ByClass { classes: rows, whole }
}

fn ended(row: &Record) -> f64 {
    [Field::Successes, Field::Errors].into_iter().filter_map(|field| row.number(field)).sum()
}

fn summary(class: &Class, row: &Record) -> ClassSummary {
    let stored = VOLUMES.into_iter().chain(Family::LATENCIES.into_iter().flat_map(Family::fields));
    let derived = [
        (Field::Interactivity, row.number(Field::ItlMedian).map(|itl| 1000.0 / itl)),
        (Field::ErrorRate, row.number(Field::Errors).map(|errors| 100.0 * errors / ended(row))),
    ];
    // Six digits keep the column short, and are more than any measurement has.
    let rounded = |(field, value): (Field, Option<f64>)| {
        Some((field, format!("{:.5e}", value.filter(|value| value.is_finite())?).parse().ok()?))
    };
    let figures = stored.map(|field| (field, row.number(field))).chain(derived);
    ClassSummary {
        name: class.name.to_owned(),
        limits: class.limits.iter().map(Limit::to_string).collect(),
        figures: figures.filter_map(rounded).collect(),
    }
}

/// Each request has been held against its own class's limits.
fn total_goodput(rows: &[Record]) -> Record {
    let sum = |of: &dyn Fn(&Record) -> Option<f64>| rows.iter().filter_map(of).reduce(|a, b| a + b);
    let within = sum(&|row| Some(row.number(Field::SloAttainment)? * ended(row)));
    Record::default()
        .with(Field::GoodputRps, sum(&|row| row.number(Field::GoodputRps)))
        .with(Field::Goodput, sum(&|row| row.number(Field::Goodput)))
        .with(Field::SloAttainment, within.zip(sum(&|row| Some(ended(row)))).map(|(a, b)| a / b))
}

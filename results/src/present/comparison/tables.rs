//! The tables beside a matchup's figures: what else differs, and what the servers were doing.

use serde::Serialize;

use crate::analysis::compare::{
    Comparison, Matchup, Observed, ObservedLoad, SettingChange, SettingValue, Sides,
};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::names::natural_order;
use crate::model::period;
use crate::model::schema::Field;
use crate::model::table::RowId;

const MOST_VALUES_LISTED: usize = 5;

/// A [`SettingChange`] in words.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The key of the column that records the setting.
    pub column: &'static str,
    /// That column's name for people.
    pub label: &'static str,
    /// Each side's first few values.
    #[serde(flatten)]
    pub values: Sides<String>,
}

/// The [`Observed`] readings as a table, whose cells read "baseline → candidate".
pub struct Observations {
    /// The readings that either side has at some load.
    pub fields: Vec<Field>,
    /// The table's lines. Each has the load, and then a cell for each field.
    pub lines: Vec<Vec<String>>,
}

impl Matchup {
    /// Returns [`Self::setting_changes`] in words.
    pub fn differences(&self, dataset: &Dataset, by: &str) -> Vec<Difference> {
        let difference = |SettingChange { field, values }| Difference {
            column: field.key(),
            label: field.label(),
            values: values.map(|values| abbreviate(&describe_values(field, values))),
        };
        self.setting_changes(dataset, by).into_iter().map(difference).collect()
    }

    /// Returns [`Self::observed`] in words.
    pub fn observations(&self, dataset: &Dataset) -> Option<Observations> {
        let Observed { fields, loads } = self.observed(dataset)?;
        let cell = |(&field, means): (&Field, &Sides<Option<f64>>)| {
            let figure = |mean| format::figure(field, mean);
            let sides = means.map(|mean| mean.map_or(format::MISSING.to_owned(), figure));
            format!("{} → {}", sides.baseline, sides.candidate)
        };
        let line = |ObservedLoad { place, means }: &ObservedLoad| {
            [place.to_string()].into_iter().chain(fields.iter().zip(means).map(cell)).collect()
        };
        Some(Observations { lines: loads.iter().map(line).collect(), fields })
    }
}

impl Comparison {
    /// Says which runs a matchup's sides are, if they were chosen by their times.
    pub fn describe_runs(&self, dataset: &Dataset, matchup: &Matchup) -> Option<String> {
        let describe = |rows: &Vec<RowId>| {
            let mut rows = Vec::from_iter(rows.iter().map(|&row| dataset.row(row)));
            rows.sort_by_key(|row| row.started_at());
            let ends = [*rows.first()?, *rows.last()?];
            let range = |ends: [String; 2]| {
                if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") }
            };
            let labels =
                range(ends.map(|row| row.text(Field::Version).unwrap_or("unlabelled").to_owned()));
            let [first, last] = [ends[0].started_at()?, ends[1].started_at()?];
            let when = if period::day(first) == period::day(last) {
                period::minute(first)
            } else {
                range([first, last].map(period::day))
            };
            Some(format!("{labels}, measured {when}"))
        };
        let Sides { baseline, candidate } =
            self.is_over_time.then(|| matchup.rows.map(describe))?;
        Some(format!("The baseline is {}. The candidate is {}.", baseline?, candidate?))
    }
}

pub(super) fn describe_values(field: Field, values: &[SettingValue]) -> Vec<String> {
    let describe = |value: &SettingValue| match value {
        SettingValue::Stated(seconds) if field == Field::Warmup => format!("{seconds} s"),
        SettingValue::Stated(text) => text.clone(),
        SettingValue::NotRecorded => "not recorded".to_owned(),
        SettingValue::Recorded => "recorded".to_owned(),
        SettingValue::NoDifferingEntry => "none of these".to_owned(),
        SettingValue::UntilSteady => "until steady".to_owned(),
        &SettingValue::RunLength(seconds) => {
            let rounded = if seconds < 100.0 { seconds } else { (seconds / 10.0).round() * 10.0 };
            format!("about {} s", format::fixed(rounded, usize::from(seconds < 10.0)))
        }
    };
    let mut words: Vec<String> = values.iter().map(describe).collect();
    // Excerpts from lists of settings keep the order of the whole lists.
    if field != Field::OtherSettings {
        words.sort_by(|a, b| natural_order(a, b));
    }
    words
}

fn abbreviate(values: &[String]) -> String {
    match values.len().checked_sub(MOST_VALUES_LISTED) {
        Some(more @ 1..) => format!("{} and {more} more", values[..MOST_VALUES_LISTED].join(", ")),
        _ => values.join(", "),
    }
}

//! What the importers share: reading values out of a report into a row, and naming the bad ones.

use std::cell::RefCell;

use serde_json::Value as Json;

use crate::import::ImportError;
use crate::schema::{Family, Field, Kind, Unit};
use crate::table::{Record, Value};

pub const SECOND: f64 = 1.0;
pub const MILLISECOND: f64 = 1e-3;
pub const NANOSECOND: f64 = 1e-9;

/// One load step of a tool's report, and the row that it becomes. Paths are JSON pointers without
/// their first `/`.
pub struct Step<'a> {
    json: &'a Json,
    line: u64,
    row: RefCell<Record>,
    mistake: RefCell<Option<ImportError>>,
}

impl<'a> Step<'a> {
    pub fn new(json: &'a Json, line: u64, tool: &str) -> Self {
        Self {
            json,
            line,
            row: Record::default().with(Field::SourceTool, tool).into(),
            mistake: None.into(),
        }
    }

    pub fn finish(self) -> Result<Record, ImportError> {
        self.mistake.into_inner().map_or(Ok(self.row.into_inner()), Err)
    }

    pub fn get(&self, path: &str) -> Option<&'a Json> {
        let step = |json: &'a Json, key: &str| {
            json.get(key).or_else(|| json.get(key.parse::<usize>().ok()?))
        };
        path.split('/').try_fold(self.json, step).filter(|json| !json.is_null())
    }

    /// The first of these that is there.
    pub fn first<'p>(&self, paths: &[&'p str]) -> &'p str {
        paths.iter().copied().find(|path| self.get(path).is_some()).unwrap_or(paths[0])
    }

    pub fn refuse(&self, path: &str, value: &dyn ToString, problem: String) {
        let value = value.to_string().trim_matches('"').chars().take(80).collect();
        self.mistake.borrow_mut().get_or_insert(ImportError::Cell {
            line: self.line,
            column: path.to_owned(),
            value,
            problem,
        });
    }

    /// An unlimited rate and the like are no number.
    pub fn number(&self, path: &str) -> Option<f64> {
        let json = self.get(path)?;
        let text = json.as_str().map(str::trim);
        if text.is_some_and(|text| text == "trace" || crate::import::is_missing(text, Kind::Float))
        {
            return None;
        }
        let number = json.as_f64().or_else(|| text?.parse().ok());
        if number.is_none() {
            self.refuse(path, json, "is not a number. Correct it, or write null".to_owned());
        }
        number.filter(|number| number.is_finite())
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        self.get(path)?.as_str().filter(|text| !text.is_empty())
    }

    /// Leaves the field as it is if there is no value.
    pub fn set<'v>(&self, field: Field, value: impl Into<Value<'v>>) {
        let value = value.into();
        match value.clone().convert(field.kind()) {
            Some(Value::Null) => {}
            Some(Value::Float(number)) if !number.is_finite() => {}
            Some(converted) => self.row.borrow_mut().set(field, converted),
            None => self.refuse(
                field.key(),
                &value,
                format!("is not {}. Correct it", field.kind().expectation()),
            ),
        }
    }

    pub fn copy(&self, numbers: &[(Field, &str)]) {
        numbers.iter().for_each(|&(field, path)| self.set(field, self.number(path)));
    }

    pub fn figure(&self, field: Field) -> Option<f64> {
        self.row.borrow().number(field)
    }

    pub fn model(&self, name: Option<&str>) {
        self.set(Field::Model, name);
        self.set(Field::ModelId, name);
    }

    /// A time that cannot be read is not worth refusing a result for.
    pub fn started(&self, time: Option<&str>) {
        self.set(Field::StartedAt, time.and_then(|time| Value::parse(time, Kind::Time)));
    }

    pub fn endpoint(&self, name: Option<&str>) {
        let name = name.filter(|name| name.contains("chat") || name.contains("completions"));
        self.set(
            Field::RequestType,
            name.map(
                |name| if name.contains("chat") { "chat_completions" } else { "text_completions" },
            ),
        );
    }

    /// Tools write 0 for a latency that they had nothing to measure for.
    pub fn time(&self, field: Field, value: Option<f64>, unit_s: f64) {
        let own_unit_s = if field.unit() == Unit::Seconds { SECOND } else { MILLISECOND };
        let convert =
            |value: f64| if unit_s == own_unit_s { value } else { value * unit_s / own_unit_s };
        self.set(field, value.filter(|&value| value != 0.0).map(convert));
    }

    /// `statistic` gives a value by a name such as `mean`, `min`, `median`, `p95` or `p99.9`.
    pub fn latencies(&self, family: Family, unit_s: f64, statistic: &dyn Fn(&str) -> Option<f64>) {
        self.time(family.mean, statistic("mean"), unit_s);
        for &(quantile, field) in family.quantiles {
            let value = match quantile {
                0.0 => statistic("min"),
                0.5 => statistic("median").or_else(|| statistic("p50")),
                1.0 => statistic("max"),
                _ => statistic(&format!("p{}", (quantile * 1000.0).round() / 10.0)),
            };
            self.time(field, value, unit_s);
        }
    }

    /// The gaps between chunks, which several tools call inter-token latency.
    pub fn gaps(&self, unit_s: f64, statistic: &dyn Fn(&str) -> Option<f64>) {
        self.time(Field::GapMedian, statistic("median").or_else(|| statistic("p50")), unit_s);
        self.time(Field::GapP99, statistic("p99"), unit_s);
    }

    pub fn lengths(&self, family: Family, statistic: &dyn Fn(&str) -> Option<f64>) {
        if self.figure(Field::Successes) != Some(0.0) {
            self.set(family.mean, statistic("mean"));
            self.set(family.quantiles[0].1, statistic("p99"));
        }
    }
}

//! What the importers share: reading values out of a report into a row, and naming the bad ones.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::unused::plain_text;
use crate::formats::import::{ImportError, Topic, Warnings};
use crate::model::schema::{Family, Field, Kind, Role, Unit};
use crate::model::settings::{self, Layout};
use crate::model::table::{Record, Table, Value};
use crate::model::workload;

pub const SECOND: f64 = 1.0;
pub const MILLISECOND: f64 = 1e-3;
pub const NANOSECOND: f64 = 1e-9;
/// No sweep varies nearly so many, and each makes a deployment's name longer.
const MOST_SETTINGS: usize = 200;

/// One load step of a tool's report, and the row that it becomes. Paths are JSON pointers without
/// their first `/`.
pub struct Step<'a> {
    json: &'a Json,
    line: u64,
    row: RefCell<Record>,
    mistake: RefCell<Option<Mistake>>,
    /// The addresses of the values that were asked for, so that the others can be named.
    read: RefCell<FxHashSet<*const Json>>,
    warnings: RefCell<Warnings>,
    workload_details: RefCell<Vec<String>>,
    names_its_dataset: Cell<bool>,
    other_settings: Cell<usize>,
}

/// The first value of a report that could not be read.
pub struct Mistake {
    path: String,
    pub value: String,
    fault: Fault,
}

enum Fault {
    NotANumber,
    /// Says what is wrong with the value, and what to do about it.
    Other(String),
}

impl Mistake {
    /// `how_to_omit` completes "Correct it, or …" in the terms of the file's format.
    pub fn into_error(self, line: u64, how_to_omit: &str) -> ImportError {
        let problem = match self.fault {
            Fault::NotANumber => format!("is not a number. Correct it, or {how_to_omit}"),
            Fault::Other(problem) => problem,
        };
        ImportError::Cell { line, column: self.path, value: self.value, problem }
    }
}

impl<'a> Step<'a> {
    /// Starts the row of a report that begins on this line of its file.
    pub fn new(json: &'a Json, line: u64, tool: &str) -> Self {
        Self {
            json,
            line,
            row: Record::default().with(Field::SourceTool, tool).into(),
            mistake: None.into(),
            read: RefCell::default(),
            warnings: RefCell::default(),
            workload_details: RefCell::default(),
            names_its_dataset: false.into(),
            other_settings: 0.into(),
        }
    }

    /// Returns the row, or an error that names the first bad value.
    pub fn finish(self, warnings: &mut Warnings) -> Result<Record, ImportError> {
        let line = self.line;
        self.into_row(warnings).map_err(|mistake| mistake.into_error(line, "write null"))
    }

    /// Like [`finish`](Self::finish), for an importer that finds a mistake's line itself.
    pub fn into_row(self, warnings: &mut Warnings) -> Result<Record, Mistake> {
        let mut details = self.workload_details.take();
        if !details.is_empty() {
            // A row without `isl` is named by its detail alone, which must then tell its lengths.
            if self.figure(Field::Isl).is_none() && !self.names_its_dataset.get() {
                details.insert(0, rough_lengths(&self.row.borrow()));
            }
            self.set(Field::WorkloadDetail, details.join(", "));
        }
        warnings.extend(self.warnings.take());
        self.mistake.into_inner().map_or(Ok(self.row.into_inner()), Err)
    }

    /// Returns the whole report.
    pub fn json(&self) -> &'a Json {
        self.json
    }

    /// Returns the value at a path. It and the objects that it lies in then count as read.
    pub fn get(&self, path: &str) -> Option<&'a Json> {
        let step =
            |json: &'a Json, key: &str| child(json, key).inspect(|value| self.mark_read(value));
        path.split('/').try_fold(self.json, step).filter(|json| !json.is_null())
    }

    /// Looks at a value without counting it as read.
    pub fn peek(&self, path: &str) -> Option<&'a Json> {
        path.split('/').try_fold(self.json, child).filter(|json| !json.is_null())
    }

    pub fn mark_read(&self, value: &Json) {
        self.read.borrow_mut().insert(value);
    }

    pub fn was_read(&self, value: &Json) -> bool {
        self.read.borrow().contains(&std::ptr::from_ref(value))
    }

    /// Returns the first of these paths that the report has, or else the first of all.
    pub fn first<'p>(&self, paths: &[&'p str]) -> &'p str {
        paths.iter().copied().find(|path| self.get(path).is_some()).unwrap_or(paths[0])
    }

    /// Makes the step fail, unless an earlier value already has. `problem` follows the value.
    pub fn refuse(&self, path: &str, value: &dyn ToString, problem: String) {
        self.record_mistake(path, value, Fault::Other(problem));
    }

    fn record_mistake(&self, path: &str, value: &dyn ToString, fault: Fault) {
        let value = value.to_string().trim_matches('"').chars().take(80).collect();
        self.mistake.borrow_mut().get_or_insert(Mistake { path: path.to_owned(), value, fault });
    }

    /// Returns the number at a path. A value such as an unlimited rate counts as missing.
    pub fn number(&self, path: &str) -> Option<f64> {
        self.as_number(path, self.get(path)?)
    }

    /// Like [`number`](Self::number), for a value whose key has a `/` in it.
    pub fn as_number(&self, path: &str, json: &Json) -> Option<f64> {
        if json.is_null() {
            return None;
        }
        let text = json.as_str().map(str::trim);
        if text.is_some_and(|text| {
            text == "trace" || crate::formats::import::is_missing(text, Kind::Float)
        }) {
            return None;
        }
        let number = json.as_f64().or_else(|| text?.parse().ok());
        if number.is_none() {
            self.record_mistake(path, json, Fault::NotANumber);
        }
        number.filter(|number| number.is_finite())
    }

    /// Returns the text at a path, unless it is empty.
    pub fn text(&self, path: &str) -> Option<&'a str> {
        self.get(path)?.as_str().filter(|text| !text.is_empty())
    }

    /// Sets a column of the row. A missing value leaves the column as it is.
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

    /// Sets each of these columns to the number at its path.
    pub fn copy(&self, numbers: &[(Field, &str)]) {
        numbers.iter().for_each(|&(field, path)| self.set(field, self.number(path)));
    }

    /// Takes over every value of `columns`.
    pub fn extend(&self, columns: Record) {
        settings::merge(&mut self.row.borrow_mut(), columns);
    }

    /// Records a setting that has no column, and still tells deployments apart.
    pub fn other_setting(&self, name: &str, value: &Json) {
        const SECRET_ENDINGS: [&str; 7] =
            ["key", "keys", "token", "secret", "password", "pass", "header"];
        match value {
            _ if SECRET_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending)) => {
                self.warn(Topic::UnusedSettings, name);
            }
            Json::Null => {}
            Json::Object(entries) => {
                entries.iter().for_each(|(key, v)| self.other_setting(&format!("{name}.{key}"), v));
            }
            _ if self.other_settings.replace(self.other_settings.get() + 1) >= MOST_SETTINGS => {
                let problem =
                    format!("is one of over {MOST_SETTINGS} settings. Remove those that are none");
                self.refuse(name, &"…", problem);
            }
            _ => settings::other::add(&mut self.row.borrow_mut(), name, &plain_text(value)),
        }
    }

    /// Adds something to the workload's name that its lengths do not say.
    pub fn detail(&self, text: impl Into<String>) {
        self.workload_details.borrow_mut().push(text.into());
    }

    /// Names the file or data set that the prompts came from. Its folder or address is left out.
    pub fn dataset(&self, path: &str) {
        let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
        self.detail(path.rsplit(['/', '\\']).next().unwrap_or(path));
        self.names_its_dataset.set(true);
    }

    /// Names a field of the report in the warning on this topic.
    pub fn warn(&self, topic: Topic, field: impl Into<String>) {
        self.warnings.borrow_mut().name(topic, field);
    }

    /// Settings of the server that were left out. Call this once the row has all those that were not.
    pub fn unused_server_settings<'s>(&self, unused: impl Iterator<Item = (&'s str, &'s Json)>) {
        let row = self.row.borrow();
        let fields = Field::with_role(Role::Setting).chain([Field::Model, Field::Version]);
        let deployment = Vec::from_iter(fields.map(|field| row.get(field).to_string())).join("\n");
        for (name, value) in unused {
            self.warnings.borrow_mut().server_setting(&deployment, name, &value.to_string());
        }
    }

    /// Warns with a whole sentence.
    pub fn caveat(&self, sentence: &'static str) {
        self.warnings.borrow_mut().caveat(sentence);
    }

    /// Returns a number that the row has been given so far.
    pub fn figure(&self, field: Field) -> Option<f64> {
        self.row.borrow().number(field)
    }

    pub fn layout(&self) -> Layout {
        Layout::of_record(&self.row.borrow())
    }

    /// Sets both the model and the checkpoint.
    pub fn model(&self, name: Option<&str>) {
        self.set(Field::Model, name);
        self.set(Field::ModelId, name);
    }

    /// Sets the start time. One that cannot be read is not worth refusing a result for.
    pub fn started(&self, time: Option<&str>) {
        self.set(Field::StartedAt, time.and_then(|time| Value::parse(time, Kind::Time)));
    }

    /// Sets the request type from the tool's name or path for its endpoint.
    pub fn endpoint(&self, name: Option<&str>) {
        self.set(Field::RequestType, name.and_then(super::request_type));
    }

    /// Sets a latency that the report gives in units of `unit_s` seconds. A 0 counts as missing,
    /// because tools write that where they had nothing to measure.
    pub fn time(&self, field: Field, value: Option<f64>, unit_s: f64) {
        let column_unit_s = if field.unit() == Unit::Seconds { SECOND } else { MILLISECOND };
        let convert = |value: f64| {
            if unit_s == column_unit_s { value } else { value * unit_s / column_unit_s }
        };
        self.set(field, value.filter(|&value| value != 0.0).map(convert));
    }

    /// Sets a family of latencies. `statistic` returns a value by a name such as `mean`, `min`,
    /// `median`, `p95` or `p99.9`.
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

    /// Sets the gaps between chunks, which several tools call inter-token latency.
    pub fn gaps(&self, unit_s: f64, statistic: &dyn Fn(&str) -> Option<f64>) {
        self.time(Field::GapMedian, statistic("median").or_else(|| statistic("p50")), unit_s);
        self.time(Field::GapP99, statistic("p99"), unit_s);
    }

    /// Sets the mean and the p99 of the prompts' or the outputs' lengths.
    pub fn lengths(&self, family: Family, statistic: &dyn Fn(&str) -> Option<f64>) {
        if self.figure(Field::Successes) != Some(0.0) {
            self.set(family.mean, statistic("mean"));
            self.set(family.quantiles[0].1, statistic("p99"));
        }
    }
}

fn child<'a>(json: &'a Json, key: &str) -> Option<&'a Json> {
    json.get(key).or_else(|| json.get(key.parse::<usize>().ok()?))
}

/// "~1024/~128", as a workload without a detail is named.
fn rough_lengths(row: &Record) -> String {
    workload::lengths(Table::from_records(std::slice::from_ref(row)).row(0))
}

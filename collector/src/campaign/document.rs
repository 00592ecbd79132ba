//! A campaign file as tables of keys, each with its line.

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use serde_json::Value;
use servescope_results::formats::import;
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::engine::spec::RunOption;

/// No real key or variable comes near this, and finding the nearest name to a longer one is slow.
pub const LONGEST_NAME: usize = 200;

/// Something wrong in the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

impl Mistake {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

/// What is wrong or doubtful in a campaign file, in the order of its lines.
#[derive(Debug, thiserror::Error)]
#[error("{}", Vec::from_iter(self.lines()).join("\n"))]
pub struct Mistakes {
    pub path: PathBuf,
    pub mistakes: Vec<Mistake>,
}

impl Mistakes {
    /// Each mistake with its file and line.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let name = self.path.display();
        (self.mistakes.iter())
            .map(move |Mistake { line, message }| format!("{name}, line {line}: {message}"))
    }
}

/// A key of a table, with its value as it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// With `_` for `-`.
    pub name: String,
    pub value: Value,
    pub line: usize,
}

impl Key {
    /// The option of a run that it sets, if it is not one of a campaign's own keys.
    pub fn option(&self) -> Option<RunOption> {
        RunOption::with_key(&self.name)
    }

    pub fn mistake(&self, message: impl fmt::Display) -> Mistake {
        Mistake::new(self.line, format!("{}: {message}", self.name))
    }
}

/// One table of the file.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub line: usize,
    pub keys: Vec<Key>,
    /// Its matrix variables as `tp=4`, other than those that its label shows.
    pub variant: Vec<String>,
}

impl Section {
    pub fn get(&self, name: &str) -> Option<&Key> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// About how many bytes its values take.
    pub fn size(&self) -> usize {
        self.keys.iter().map(|key| size(&key.value)).sum()
    }

    pub fn take(&mut self, name: &str) -> Option<Key> {
        self.keys.extract_if(.., |key| key.name == name).next()
    }
}

#[derive(Default)]
pub struct Document {
    /// The keys before any table.
    pub defaults: Section,
    pub deployments: Vec<Section>,
    pub workloads: Vec<Section>,
}

pub fn parse(bytes: &[u8]) -> Result<Document, Mistake> {
    let text = import::decode_text(bytes).map_err(|error| Mistake::new(1, error.to_string()))?;
    let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let line = |offset: usize| 1 + line_ends.partition_point(|&end| end < offset);
    // Not the error's own text, which quotes the line, and that may hold a key.
    let root = DeTable::parse(&text).map_err(|error| {
        Mistake::new(
            line(error.span().unwrap_or_default().start),
            format!("not TOML: {}", error.message()),
        )
    })?;
    let key = |(name, value): (&Spanned<DeString>, &Spanned<DeValue>)| Key {
        name: name.get_ref().replace('-', "_"),
        value: plain(value.get_ref()),
        line: line(name.span().start),
    };

    let mut document = Document::default();
    for (name, value) in root.get_ref() {
        let sections = match &**name.get_ref() {
            "deployment" => &mut document.deployments,
            "workload" => &mut document.workloads,
            _ => {
                document.defaults.keys.push(key((name, value)));
                continue;
            }
        };
        let tables = match value.get_ref() {
            DeValue::Array(tables) => &tables[..],
            _ => std::slice::from_ref(value),
        };
        for table in tables {
            let mut section = Section { line: line(table.span().start), ..Section::default() };
            let DeValue::Table(keys) = table.get_ref() else {
                return Err(Mistake::new(
                    section.line,
                    format!("write [[{}]], with its keys below it", name.get_ref()),
                ));
            };
            section.keys.extend(keys.iter().map(key));
            check_names(&section)?;
            section.keys.sort_by_key(|key| key.line);
            sections.push(section);
        }
    }
    check_names(&document.defaults)?;
    Ok(document)
}

/// TOML allows `api-key-env` beside `api_key_env`, which are one key here.
fn check_names(section: &Section) -> Result<(), Mistake> {
    let mut lines = HashMap::new();
    for key in &section.keys {
        if key.name.len() > LONGEST_NAME {
            return Err(Mistake::new(key.line, "no key has so long a name"));
        }
        if let Some(other) = lines.insert(&key.name, key.line) {
            return Err(key.mistake(format_args!("line {other} sets this too. Remove one")));
        }
    }
    Ok(())
}

/// About how many bytes a value takes in memory.
pub fn size(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(keys) => keys.iter().map(|(name, value)| name.len() + size(value)).sum(),
            _ => 0,
        }
}

/// A number that JSON cannot hold stays as it was written, for its option to refuse.
fn plain(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => (&**text).into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.as_str().into(), Value::from),
        DeValue::Float(number) => number
            .as_str()
            .parse()
            .ok()
            .and_then(serde_json::Number::from_f64)
            .map_or_else(|| number.as_str().into(), Value::Number),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => items.iter().map(|item| plain(item.get_ref())).collect(),
        DeValue::Table(keys) => keys
            .iter()
            .map(|(name, value)| (name.get_ref().to_string(), plain(value.get_ref())))
            .collect(),
    }
}

/// A string without its quotes, and anything else as JSON.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

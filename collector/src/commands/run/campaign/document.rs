//! A campaign file as tables of keys, each with its line.

use serde_json::Value;
use servescope_results::import;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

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

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// With `_` for `-`.
    pub name: String,
    pub value: Value,
    pub line: usize,
}

impl Key {
    pub fn mistake(&self, message: impl std::fmt::Display) -> Mistake {
        Mistake::new(self.line, format!("{}: {message}", self.name))
    }
}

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
    let line = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    // Not the error's own text, which quotes the line, and that may hold a key.
    let root = DeTable::parse(&text).map_err(|error| {
        Mistake::new(
            line(error.span().unwrap_or_default().start),
            format!("not TOML: {}", error.message()),
        )
    })?;
    let add = |section: &mut Section, name: &Spanned<_>, value: &Spanned<DeValue>| {
        let name_text: &std::borrow::Cow<str> = name.get_ref();
        let key = Key {
            name: name_text.replace('-', "_"),
            value: plain(value.get_ref()),
            line: line(name.span().start),
        };
        if let Some(earlier) = section.get(&key.name) {
            return Err(
                key.mistake(format_args!("line {} sets this too. Remove one", earlier.line))
            );
        }
        section.keys.push(key);
        Ok(())
    };

    let mut document = Document::default();
    for (name, value) in root.get_ref() {
        let sections = match &**name.get_ref() {
            "deployment" => &mut document.deployments,
            "workload" => &mut document.workloads,
            _ => {
                add(&mut document.defaults, name, value)?;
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
            keys.iter().try_for_each(|(name, value)| add(&mut section, name, value))?;
            section.keys.sort_by_key(|key| key.line);
            sections.push(section);
        }
    }
    Ok(document)
}

/// A number that JSON cannot hold stays as it was written, for its flag to refuse.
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

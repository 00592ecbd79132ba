//! The rows of a JSON Lines file, a JSON array or a table, each as named values.

use std::cell::Cell;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use servescope_results::formats::import::{ImportError, Next, Sheet, json};
use servescope_results::model::names::slug;

/// A row remembers which of its fields were read, so that the others can be named in a warning.
/// A table's cells are all text.
pub struct Row {
    fields: Vec<RowField>,
    /// The keys, at any depth, whose earlier value a later one has replaced.
    pub repeated_keys: Vec<String>,
}

struct RowField {
    as_written: String,
    /// In lower case, with `_` between words.
    name: String,
    value: Value,
    is_used: Cell<bool>,
}

impl RowField {
    fn new(as_written: String, value: Value) -> Self {
        Self { name: slug(&as_written), as_written, value, is_used: Cell::new(false) }
    }
}

/// Whether a value says nothing, as the unfilled columns of a data set do.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

impl Row {
    /// Uses the first of these names that the row has a value for, and returns both.
    pub fn get<'a>(&self, names: &[&'a str]) -> Option<(&'a str, &Value)> {
        let if_filled =
            |value| Some(value).filter(|value: &&Value| !value.is_null() && *value != "");
        names.iter().find_map(|&name| Some((name, self.read(name, if_filled)?)))
    }

    /// Uses a field, unless `convert` cannot make anything of its value.
    pub fn read<'a, T>(
        &'a self,
        name: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Option<T> {
        let field = self.fields.iter().find(|field| field.name == name)?;
        convert(&field.value).inspect(|_| field.is_used.set(true))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.read(name, |value| value.as_str().filter(|text| !text.is_empty()))
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.fields.iter().any(|field| names.contains(&field.name.as_str()))
    }

    /// The names, as written, of the fields that hold something and were not read.
    pub fn unused(&self) -> impl Iterator<Item = &str> {
        let unused =
            self.fields.iter().filter(|field| !field.is_used.get() && !is_empty(&field.value));
        unused.map(|field| field.as_written.as_str())
    }
}

type Visit<'a> = dyn FnMut(u64, Row) -> Result<()> + 'a;

/// How to find a table's header: it is the line with a name that `is_known`, such as `example`.
#[derive(Clone, Copy)]
pub struct Header {
    pub is_known: fn(&str) -> bool,
    pub example: &'static str,
}

/// Visits each row with its line number.
pub fn each(text: &str, header: Header, visit: &mut Visit) -> Result<()> {
    let mut visit = |line, row| visit(line, row).with_context(|| format!("line {line}"));
    match text.trim_start().as_bytes().first() {
        None => bail!("it is empty"),
        Some(b'[' | b'{') => each_in_json(text, &mut visit),
        Some(_) => each_in_table(text, header, &mut visit),
    }
}

fn each_in_json(text: &str, visit: &mut Visit) -> Result<()> {
    json::each_item(text, &mut |line, item| {
        let json::Parsed { value, repeated_keys } = json::parse_whole(item)
            .map_err(|error| anyhow!("line {line}: {error} of that request"))?;
        let fields = match value {
            Value::Object(fields) => {
                fields.into_iter().map(|(name, value)| RowField::new(name, value)).collect()
            }
            prompt @ Value::String(_) => vec![RowField::new("prompt".to_owned(), prompt)],
            _ => bail!(
                r#"line {line}: each request must be an object, such as {{"prompt": "Hello"}}"#
            ),
        };
        visit(line, Row { fields, repeated_keys })
    })
}

fn each_in_table(text: &str, header: Header, visit: &mut Visit) -> Result<()> {
    let sheet = Sheet::find(text, &|names| names.iter().any(|name| (header.is_known)(&slug(name))))
        .with_context(|| {
            format!(
                "it is neither JSON Lines, a JSON array, nor a table with a {} column",
                header.example
            )
        })?;
    let mut refusal = Ok(());
    let read: Result<(), ImportError> = sheet.each_row(|line, cells| {
        let field = |(name, cell): (&str, &str)| RowField::new(name.to_owned(), cell.into());
        let fields = sheet.header.iter().zip(cells).map(field).collect();
        refusal = visit(line, Row { fields, repeated_keys: Vec::new() });
        Ok(if refusal.is_ok() { Next::Continue } else { Next::Stop })
    });
    refusal.and(Ok(read?))
}

//! The rows of a JSON Lines file, a JSON array or a table, each as named values.

use std::cell::Cell;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Map, Value};

use servescope_results::formats::import::{self, ImportError, Next, Sheet, json};
use servescope_results::model::names::slug;

use super::ColumnName;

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

    /// The row of a file that has one prompt on each line.
    fn of_line(text: &str) -> Self {
        let fields = vec![RowField::new("prompt".to_owned(), text.into())];
        Self { fields, repeated_keys: Vec::new() }
    }

    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.as_written.as_str())
    }

    /// The name that the file has for the field that is read under this one.
    pub fn heading_of(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|field| field.name == name).map(|field| field.as_written.as_str())
    }

    /// Makes a field of each nested value that the user named, such as `usage.prompt_tokens`.
    pub fn lift_nested(&mut self, columns: &[ColumnName]) {
        for column in columns {
            let Some((outer, path)) = column.heading.split_once('.') else { continue };
            let outer = self.fields.iter().find(|field| field.as_written == outer);
            let inner =
                |field| path.split('.').try_fold(field, |value: &Value, key| value.get(key));
            if let Some(value) = outer.and_then(|field| inner(&field.value)).cloned() {
                self.fields.push(RowField::new(column.heading.clone(), value));
            }
        }
    }

    /// Gives fields the meanings that the user named.
    pub fn rename(&mut self, columns: &[ColumnName]) {
        for field in &mut self.fields {
            if let Some(column) = columns.iter().rfind(|column| column.names(&field.as_written)) {
                field.name = column.meaning().to_owned();
                field.is_used.set(field.name.is_empty());
            } else if columns.iter().any(|column| column.displaces(&field.name)) {
                field.name.clear();
            }
        }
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
pub struct Header<'a> {
    pub is_known: &'a dyn Fn(&str) -> bool,
    pub example: &'static str,
    /// What to do about a table that has no such name.
    pub remedy: &'static str,
}

/// Returns a file's text, with gzip undone. Parquet becomes JSON with a line for each row.
pub fn text_of(bytes: Vec<u8>) -> Result<String> {
    let bytes = import::parquet_as_json_lines(import::unpack(bytes)?)?;
    Ok(import::decode_text(&bytes)?.into_owned())
}

/// Like [`each`], but text that begins neither as JSON nor with a header has a prompt on each line.
pub fn each_of_plain_text(text: &str, header: Header, visit: &mut Visit) -> Result<()> {
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let mut lines =
        (1..).zip(text.split(ending)).filter(|(_, line)| !line.trim().is_empty()).peekable();
    let first = lines.peek().map_or("", |(_, line)| line);
    // A prompt may well have "text" or "question" between two commas, but a header has no sentence.
    let is_header = find_header(first, header).is_some() && !first.contains(['.', '?', '!']);
    if is_header || first.is_empty() || json::looks_like_json(text) {
        return each(text, header, visit);
    }
    lines.try_for_each(|(line, prompt)| visit(line, Row::of_line(prompt.trim())))
}

fn find_header<'a>(text: &'a str, header: Header) -> Option<Sheet<'a>> {
    Sheet::find(text, &|names| names.iter().any(header.is_known))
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
                let fields = unwrapped(fields);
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

/// The batch APIs wrap each request: OpenAI's in `body`, and Anthropic's in `params`.
fn unwrapped(mut fields: Map<String, Value>) -> Map<String, Value> {
    let is_batch = fields.contains_key("custom_id");
    let wrapper =
        ["body", "params"].into_iter().find(|&key| fields.get(key).is_some_and(Value::is_object));
    match wrapper.filter(|_| is_batch).and_then(|key| fields.remove(key)) {
        Some(Value::Object(request)) => request,
        _ => fields,
    }
}

fn each_in_table(text: &str, header: Header, visit: &mut Visit) -> Result<()> {
    let sheet = find_header(text, header).with_context(|| {
        format!(
            "it is neither JSON Lines, a JSON array, nor a table with a {} column. It begins with \
             {:?}. {}",
            header.example,
            format!("{:.100}", text.trim_start().lines().next().unwrap_or_default()),
            header.remedy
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

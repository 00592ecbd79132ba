//! The rows of a JSON Lines file, a JSON array or a table, each as named values.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use serde_json::value::RawValue;
use servescope_results::import::{ImportError, Next, Sheet};
use servescope_results::names::slug;

use super::entry::names_a_prompt;

/// Its names are in lower case, with `_` between words. A table's cells are all text.
pub struct Row(Vec<(String, Value)>);

impl Row {
    /// The first of these that the row has a value for, and its name.
    pub fn get<'a>(&self, names: &[&'a str]) -> Option<(&'a str, &Value)> {
        names.iter().find_map(|&name| {
            let (_, value) = self.0.iter().find(|(own, _)| own == name)?;
            (!value.is_null() && value != "").then_some((name, value))
        })
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.0.iter().any(|(own, _)| names.contains(&own.as_str()))
    }
}

type Visit<'a> = dyn FnMut(u64, Row) -> Result<()> + 'a;

/// Visits each row with its line number.
pub fn each(text: &str, visit: &mut Visit) -> Result<()> {
    let mut visit = |line, row| visit(line, row).with_context(|| format!("line {line}"));
    match text.trim_start().as_bytes().first() {
        None => bail!("it is empty"),
        Some(b'[' | b'{') => each_in_json(text, &mut visit),
        Some(_) => each_in_table(text, &mut visit),
    }
}

fn each_in_json(text: &str, visit: &mut Visit) -> Result<()> {
    let (mut line, mut counted_to) = (1, 0);
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value =
            value.map_err(|error| anyhow!("it is not JSON: {error}. Mend or remove that line"))?;
        // Left unparsed until their turn, since a data set may be gigabytes in one array.
        let is_array = value.get().starts_with('[');
        for item in if is_array { serde_json::from_str(value.get())? } else { vec![value] } {
            let start = item.get().as_ptr().addr() - text.as_ptr().addr();
            line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted_to..start]).count() as u64;
            counted_to = start;
            let parsed = serde_json::from_str(item.get());
            let fields = match parsed
                .map_err(|error| anyhow!("line {line}: {error} of that request"))?
            {
                Value::Object(fields) => {
                    fields.into_iter().map(|(name, value)| (slug(&name), value)).collect()
                }
                prompt @ Value::String(_) => vec![("prompt".to_owned(), prompt)],
                _ => bail!(
                    r#"line {line}: each request must be an object, such as {{"prompt": "Hello"}}"#
                ),
            };
            visit(line, Row(fields))?;
        }
    }
    Ok(())
}

fn each_in_table(text: &str, visit: &mut Visit) -> Result<()> {
    let sheet = Sheet::find(text, &|header| header.iter().any(|name| names_a_prompt(&slug(name))))
        .context("it is neither JSON Lines, a JSON array, nor a table with a prompt or input_length column")?;
    let names: Vec<String> = sheet.header.iter().map(slug).collect();
    let mut refusal = Ok(());
    let read: Result<(), ImportError> = sheet.each_row(|line, cells| {
        refusal =
            visit(line, Row(names.iter().cloned().zip(cells.iter().map(Value::from)).collect()));
        Ok(if refusal.is_ok() { Next::Continue } else { Next::Stop })
    });
    refusal.and(Ok(read?))
}

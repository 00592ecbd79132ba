//! The rows of a JSON Lines file, a JSON array or a table, each as named values.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use servescope_results::import::{ImportError, Next, Sheet, json};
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
    json::each_item(text, &mut |line, item| {
        let parsed = serde_json::from_str(item.get());
        let fields =
            match parsed.map_err(|error| anyhow!("line {line}: {error} of that request"))? {
                Value::Object(fields) => {
                    fields.into_iter().map(|(name, value)| (slug(&name), value)).collect()
                }
                prompt @ Value::String(_) => vec![("prompt".to_owned(), prompt)],
                _ => bail!(
                    r#"line {line}: each request must be an object, such as {{"prompt": "Hello"}}"#
                ),
            };
        visit(line, Row(fields))
    })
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

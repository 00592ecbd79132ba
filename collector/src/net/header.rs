//! A header that the user adds to every request.

use anyhow::{Context, Result, ensure};

/// These say where a request ends, which only the client can know.
const FRAMING: [&str; 2] = ["content-length", "transfer-encoding"];

pub struct Header {
    pub name: String,
    pub value: String,
}

impl Header {
    /// Errors never repeat the text, which may hold a key.
    pub fn parse(text: &str) -> Result<Self> {
        let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        let (name, value) = text
            .split_once([':', '='])
            .map(|(name, value)| (name.trim(), value.trim()))
            .filter(|(name, _)| !name.is_empty() && name.bytes().all(is_in_name))
            .context("--header: write a name, a colon and a value, in quotes: 'X-Team: search'")?;
        ensure!(
            !value.contains(char::is_control),
            "--header {name}: the value holds a line break or another control character. Remove it"
        );
        let header = Self { name: name.to_owned(), value: value.to_owned() };
        ensure!(!FRAMING.iter().any(|name| header.is(name)), "--header: {name} cannot be set");
        Ok(header)
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }
}

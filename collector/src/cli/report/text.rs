//! Keeps text from files and servers from acting on a terminal or on a CI runner.

use std::io::{self, Write};

/// Besides the control characters, these break a line or reverse the text that follows them.
fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text as one line that only shows itself. Applying this twice changes nothing more.
pub fn one_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' | '\r' | '\t' => line.extend(character.escape_default()),
            _ if is_active(character) => line.push(char::REPLACEMENT_CHARACTER),
            _ => line.push(character),
        }
    }
    // GitHub, Azure and TeamCity take these for commands anywhere in a line.
    ["##[", "##vso[", "##teamcity["]
        .iter()
        .fold(line, |line, command| line.replace(command, &command.replace('[', "\\[")))
}

/// The same for text that begins a line, where GitHub takes `::` for a command, even after spaces.
pub fn whole_line(text: &str) -> String {
    let mut line = one_line(text);
    let indent = line.len() - line.trim_start().len();
    if line[indent..].starts_with("::") {
        line.insert(indent, '\\');
    }
    line
}

/// The same data, with what [`one_line`] would replace written as JSON's escapes.
pub fn json_line(json: &str) -> String {
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        if is_active(character) || (character == '#' && line.ends_with('#')) {
            line += &format!("\\u{:04x}", u32::from(character));
        } else {
            line.push(character);
        }
    }
    line
}

/// Passes each line through a function on its way out. Flushing ends an unfinished line.
pub struct LineFilter<W> {
    out: W,
    filter: fn(&str) -> String,
    unfinished: Vec<u8>,
}

impl<W: Write> LineFilter<W> {
    pub fn new(out: W, filter: fn(&str) -> String) -> Self {
        Self { out, filter, unfinished: Vec::new() }
    }

    fn pass_on(&mut self) -> io::Result<()> {
        let line = (self.filter)(&String::from_utf8_lossy(&self.unfinished));
        self.unfinished.clear();
        self.out.write_all(line.as_bytes())
    }
}

impl<W: Write> Write for LineFilter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let end = memchr::memchr(b'\n', bytes);
        self.unfinished.extend(&bytes[..end.unwrap_or(bytes.len())]);
        let Some(end) = end else { return Ok(bytes.len()) };
        self.pass_on()?;
        self.out.write_all(b"\n").map(|()| end + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on()?;
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LABEL: &str = " ::error::a\n\u{1b}[2J\u{9b}\u{202e} ###[error]b";

    #[test]
    fn a_label_stays_on_its_line_and_is_no_command() {
        let line = whole_line(LABEL);
        assert_eq!(line, " \\::error::a\\n\u{fffd}[2J\u{fffd}\u{fffd} ###\\[error]b");
        assert_eq!(whole_line(&line), line);
    }

    #[test]
    fn json_keeps_its_exact_text() {
        let mut filter = LineFilter::new(Vec::new(), json_line);
        serde_json::to_writer_pretty(&mut filter, &[LABEL]).unwrap();
        filter.flush().unwrap();
        let json = String::from_utf8(filter.out).unwrap();
        assert!(json.is_ascii() && !json.contains("##"), "{json}");
        assert_eq!(serde_json::from_str::<[String; 1]>(&json).unwrap(), [LABEL]);
    }
}

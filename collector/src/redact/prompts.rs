//! Finds prompts in free text, after a name that says so: `system_prompt=You are…`.

use std::sync::LazyLock;

use regex::Regex;

use super::{HIDDEN, keys, pattern};

/// A name and its `=`. A colon counts only after a name that no sentence would hold.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi) (?-u:\b) (?:
            (?: [a-z0-9_.-]* [_.-] )? (?: prompt | instructions? ) \s* = \s*
          | system [_-]? (?: prompt | message ) \\? ["']? \s* [=:] \s*
          | (?: prompt | instructions? ) \\? ["'] \s* : \s*
        ) | -- (?: system- )? prompt \s+"#,
    )
});
static QUOTED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:"(?s:[^"\\]|\\.)*"|'[^']*'(?-u:\B))"#));
static SETTINGS_AT_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\s+[\w.-]+=\S*)*$"));

pub fn hide(text: &str) -> String {
    let (mut hidden, mut rest) = (String::new(), text);
    while let Some(name) = NAME.find(rest) {
        hidden += &rest[..name.end()];
        rest = &rest[name.end()..];
        if !is_harmless(rest) {
            hidden += HIDDEN;
            rest = &rest[length(rest)..];
        }
    }
    hidden + rest
}

/// Whether the value that a text begins with is a number, a switch, or hidden already.
fn is_harmless(text: &str) -> bool {
    let word = text.split([' ', ',', ';', '}']).next().unwrap_or_default();
    let after = &text[word.len()..];
    let is_alone = !after.starts_with(' ') || after.starts_with(" -") || length(text) == word.len();
    word.trim_start_matches(['[', '"', '\'']).starts_with(HIDDEN)
        || (is_alone && (word.parse::<f64>().is_ok() || keys::is_setting(word)))
}

/// Without quotes, nothing marks a prompt's end, so it runs to the settings that end the text.
fn length(text: &str) -> usize {
    let unquoted = || SETTINGS_AT_END.find(text).map_or(text.len(), |settings| settings.start());
    QUOTED.find(text).map_or_else(unquoted, |quoted| quoted.end())
}

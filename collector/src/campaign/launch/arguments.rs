//! A server's command-line arguments: which words belong together, and which may be recorded.

use servescope_results::model::settings::is_word;

use super::{flags, shell};
use crate::backends::{self, Backend};
use crate::redact::recorded::{self, is_plain, is_secret};

/// No short flag is longer.
const LONGEST_SHORT_FLAG: usize = 6;

/// A flag with its values, an environment variable, or with no name, the words before any flag.
#[derive(Clone, Debug, Default)]
pub struct Argument {
    /// As it was written.
    name: String,
    /// The name in full, with `-` for `_`.
    pub flag: String,
    pub values: Vec<String>,
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.trim_start_matches('-').starts_with(char::is_alphabetic)
}

/// The first argument always has no name, and holds the words before any flag.
pub fn parse(words: &[String], backend: Option<&Backend>) -> Vec<Argument> {
    let mut arguments = vec![Argument::default()];
    for word in words {
        // A generated key may begin with a dash.
        let is_key =
            arguments.last().is_some_and(|last| last.is_secret() && last.values.is_empty())
                && !word.starts_with("--")
                && word.len() > LONGEST_SHORT_FLAG;
        if shell::is_operator(word) {
            arguments.push(Argument::default());
        } else if is_flag(word) && !is_key {
            let (name, value) =
                word.split_once('=').map_or((&**word, None), |(n, v)| (n, Some(v.to_owned())));
            arguments.push(Argument {
                name: name.to_owned(),
                flag: flags::full_name(name, backend),
                values: Vec::from_iter(value),
            });
        } else if let Some(last) = arguments.last_mut() {
            last.values.push(word.clone());
        }
    }
    arguments
}

pub fn value_of<'a>(arguments: &'a [Argument], flag: &str) -> Option<&'a str> {
    arguments.iter().rfind(|argument| argument.flag == flag)?.first_value()
}

fn alias_flags() -> impl Iterator<Item = &'static &'static str> {
    backends::launch_syntaxes().flat_map(|syntax| syntax.alias_flags)
}

fn checkpoint_flags() -> impl Iterator<Item = &'static &'static str> {
    backends::launch_syntaxes().flat_map(|syntax| syntax.checkpoint_flags)
}

/// The name that the model is served under, if a flag gives it one.
pub fn alias(arguments: &[Argument]) -> Option<&str> {
    alias_flags().find_map(|flag| value_of(arguments, flag))
}

pub fn checkpoint(arguments: &[Argument]) -> Option<&str> {
    let positional =
        || arguments[0].values.iter().map(String::as_str).find(|&word| word != "serve");
    checkpoint_flags().find_map(|flag| value_of(arguments, flag)).or_else(positional)
}

/// Without keys and addresses, which don't make a server another.
pub fn without_private(words: Vec<String>) -> Vec<String> {
    let is_private = |name: &str| is_secret(name) || ["--host", "--port"].contains(&name);
    let (mut words, mut kept) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((name, _)) if is_private(name) => {}
            None if is_flag(&word) && is_private(&word) => {
                words.next_if(|value| !is_flag(value));
            }
            _ => kept.push(word),
        }
    }
    kept
}

impl Argument {
    pub fn variable(name: &str, value: &str) -> Self {
        Self { name: name.to_owned(), flag: name.to_owned(), values: vec![value.to_owned()] }
    }

    /// From `NAME=value`.
    pub fn assignment(word: &str) -> Option<Self> {
        let (name, value) = word.split_once('=')?;
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_name.then(|| Self::variable(name, value))
    }

    pub fn first_value(&self) -> Option<&str> {
        self.values.first().map(String::as_str)
    }

    pub fn is_secret(&self) -> bool {
        is_secret(&self.flag)
    }

    fn is_model(&self) -> bool {
        let flag = self.name.replace('_', "-");
        alias_flags().chain(checkpoint_flags()).any(|known| *known == flag)
    }

    /// The values that results must not hold. A secret can have any name.
    pub fn private_values(&self) -> Vec<String> {
        let is_private = |value: &&String| {
            self.is_secret()
                || !(self.name.is_empty() || self.is_model() || is_plain(&self.name, value))
        };
        // A shell turns `${KEY:-default}` into the default.
        let expanded = |value: &String| {
            let default = value.strip_suffix('}').and_then(|value| value.split_once(":-"));
            default.map_or(&**value, |(_, default)| default).to_owned()
        };
        self.values.iter().filter(is_private).map(expanded).collect()
    }

    /// Its part of the `server_args` column.
    pub fn shown(&self) -> Option<String> {
        let is_name = !self.name.is_empty() && self.name.split(['-', '_', '.']).all(is_word);
        if !is_name || self.is_model() || self.is_secret() || recorded::is_place(&self.name) {
            return None;
        }
        let values = self.values.iter().map(|value| recorded::argument_value(&self.name, value));
        let parts: Vec<String> = [self.name.clone()].into_iter().chain(values).collect();
        Some(parts.join(if self.name.starts_with('-') { " " } else { "=" }))
    }
}

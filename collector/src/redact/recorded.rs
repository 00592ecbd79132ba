//! What a run records of a launch command and of `--extra-body`.
//!
//! These rules must not change. Their results go into a campaign's resume keys, and into columns
//! that tell deployments apart, so a change would measure finished campaigns again. They can afford
//! to stay, because they hide all text that they do not know to be harmless.

use serde_json::Value;
use servescope_results::model::settings::is_word;

use super::HIDDEN;
use crate::digest;

/// A name with one of these words is left out, with its value.
pub(super) const SECRET_WORDS: &[&str] = &[
    "key",
    "keys",
    "apikey",
    "hft",
    "secret",
    "password",
    "passwd",
    "auth",
    "credentials",
    "cookie",
];
/// So is one that ends in these. Elsewhere they are innocent: `--long-prefill-token-threshold`.
pub(super) const SECRET_ENDINGS: &[&str] = &["token", "pass"];
/// These say where a server runs, and would make two nights' runs look like two deployments.
const PLACE_WORDS: &[&str] =
    &["host", "port", "addr", "address", "dir", "home", "log", "logging", "visible", "url"];
/// Text is shown only under a name that ends in one of these.
const CHOICE_WORDS: &[&str] = &[
    "backend",
    "dtype",
    "type",
    "quantization",
    "parser",
    "policy",
    "mode",
    "format",
    "method",
    "algorithm",
    "ctk",
    "ctv",
];
const CHOICE_FLAGS: &[&str] = &["--cache-type-k", "--cache-type-v"];
const PLAIN_VALUES: &[&str] = &["true", "false", "on", "off", "auto", "none"];

/// In a request's body, a name is secret if one of these is any part of it.
const SECRET_BODY_PARTS: [&str; 6] = ["key", "token", "secret", "pass", "auth", "credential"];
/// A body's settings are words such as "low". Longer text may be a secret under any name.
const LONGEST_BODY_TEXT: usize = 12;
/// Under a name such as `min_tokens`, a number up to this is a length and no key.
const LARGEST_BODY_COUNT: f64 = 10_000_000.0;

fn has_word(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().split(['-', '_', '.']).any(|word| words.contains(&word))
}

fn ends_in(name: &str, words: &[&str]) -> bool {
    name.to_lowercase().rsplit(['-', '_', '.']).next().is_some_and(|last| words.contains(&last))
}

pub fn is_secret(name: &str) -> bool {
    has_word(name, SECRET_WORDS) || ends_in(name, SECRET_ENDINGS)
}

pub fn is_place(name: &str) -> bool {
    has_word(name, PLACE_WORDS)
}

/// Whether an argument's value is a number, a switch, or one of a flag's few choices.
pub fn is_plain(name: &str, text: &str) -> bool {
    /// A longer number may be a key.
    const MOST_DIGITS: usize = 12;
    let is_choice = CHOICE_FLAGS.contains(&name) || ends_in(name, CHOICE_WORDS);
    let is_number = text.len() <= MOST_DIGITS
        && text.trim_end_matches(['k', 'K', 'M', 'G']).parse::<f64>().is_ok();
    is_number || PLAIN_VALUES.contains(&&*text.to_lowercase()) || (is_choice && is_word(text))
}

/// Hides a text, and leaves enough to tell it from another.
pub(super) fn hinted(text: &str) -> String {
    format!("{HIDDEN}{}", digest::hint(text))
}

/// An argument's value as the `server_args` column holds it.
pub fn argument_value(name: &str, value: &str) -> String {
    match serde_json::from_str(value) {
        Ok(object @ Value::Object(_)) => argument_json(name, object).to_string(),
        _ => argument_text(name, value),
    }
}

fn argument_text(name: &str, text: &str) -> String {
    if is_plain(name, text) { text.to_owned() } else { hinted(text) }
}

fn argument_json(name: &str, value: Value) -> Value {
    match value {
        Value::String(text) => argument_text(name, &text).into(),
        Value::Array(items) => items.into_iter().map(|item| argument_json(name, item)).collect(),
        Value::Object(fields) => {
            let kept = fields.into_iter().filter(|(key, _)| !is_secret(key));
            kept.map(|(key, value)| (key.clone(), argument_json(&key, value))).collect()
        }
        other => other,
    }
}

/// A hub's `org/model` as it is, and only the last part of a path or an address.
pub fn model_name(model: &str) -> String {
    let is_path = model.starts_with(['/', '.', '~'])
        || model.matches('/').count() > 1
        || model.ends_with(".gguf");
    let last_part = model.trim_end_matches('/').rsplit('/').next().filter(|_| is_path);
    let name = last_part.unwrap_or(model);
    name.split('?').next().unwrap_or(name).to_owned()
}

/// Returns a request's extra fields as the `extra_body` column holds them, and what it hid.
pub fn extra_body(mut fields: Value) -> (Value, Vec<String>) {
    let mut secrets = Vec::new();
    hide_in_body(&mut fields, false, &mut secrets);
    (fields, secrets)
}

fn hide_in_body(value: &mut Value, is_secret: bool, secrets: &mut Vec<String>) {
    match value {
        Value::String(text) if is_secret => {
            secrets.push(std::mem::replace(text, HIDDEN.to_owned()))
        }
        Value::String(text) if text.len() > LONGEST_BODY_TEXT => {
            let shown = hinted(text);
            secrets.push(std::mem::replace(text, shown));
        }
        Value::Number(number) if is_secret && number.as_f64() > Some(LARGEST_BODY_COUNT) => {
            secrets.push(std::mem::replace(value, HIDDEN.into()).to_string());
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_in_body(item, is_secret, secrets))
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let name = name.to_lowercase();
                let is_named_secret = SECRET_BODY_PARTS.iter().any(|part| name.contains(part));
                hide_in_body(field, is_secret || is_named_secret, secrets);
            }
        }
        _ => {}
    }
}

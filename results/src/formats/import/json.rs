//! JSON as benchmark tools write it: one document, an array, or an object a line, with Python's
//! `NaN` and `Infinity`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::ImportError;

/// Most long lists have an item for every request. So only their first few items are read, and if
/// there are more, the list's length follows them.
const FIRST_FEW: usize = 4;
/// A GuideLLM step has about 5,000 values besides its requests.
const MAX_VALUES: usize = 10_000_000;

/// Whether the text begins as a JSON object does, or as an array of objects, arrays or strings.
pub fn looks_like_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|mark| !mark.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), _) | (Some('['), Some('{' | ']' | '[' | '"') | None)
    )
}

/// Fails if JSON begins on a later line, as it does inside a chat's code fence or after a log.
pub(super) fn refuse_wrapped(text: &str) -> Result<(), ImportError> {
    let mut rest = text;
    for (line, skipped) in (1..=50).zip(text.split_inclusive('\n')) {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        if looks_like_json(rest) && values.next().is_some_and(|value| value.is_ok()) {
            let first: String = text.lines().next().unwrap_or_default().chars().take(40).collect();
            let problem = format!(
                "{first:?} is no JSON, which begins on line {line}. Remove what stands before and after that"
            );
            return Err(ImportError::Line { line: 1, problem });
        }
        rest = &rest[skipped.len()..];
    }
    Ok(())
}

/// Visits each value, or each item of an array, with the line that it begins on.
pub fn each_item<E: From<ImportError>>(
    text: &str,
    visit: &mut dyn FnMut(u64, &RawValue) -> Result<(), E>,
) -> Result<(), E> {
    let (mut line, mut counted_to) = (1, 0);
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| not_json(&error, 1))?;
        // Left unparsed until their turn, since an array may be gigabytes.
        let items = match value.get().as_bytes() {
            [b'[', ..] => {
                serde_json::from_str(value.get()).map_err(|error| not_json(&error, line))?
            }
            _ => vec![value],
        };
        for item in items {
            let start = item.get().as_ptr().addr() - text.as_ptr().addr();
            line += text.as_bytes()[counted_to..start].iter().filter(|&&byte| byte == b'\n').count()
                as u64;
            counted_to = start;
            visit(line, item)?;
        }
    }
    Ok(())
}

/// `first_line` is where the parsed text begins in its file.
pub(super) fn not_json(error: &serde_json::Error, first_line: u64) -> ImportError {
    let message = error.to_string();
    let what = message.rsplit_once(" at line ").map_or(&*message, |(what, _)| what);
    let remedy =
        if error.is_eof() { "The file is cut short: copy it again" } else { "Mend that place" };
    ImportError::Line {
        line: first_line + error.line().saturating_sub(1) as u64,
        problem: format!("unreadable JSON at column {}: {what}. {remedy}", error.column()),
    }
}

/// Python's words for numbers that JSON lacks become null.
pub(super) fn without_non_numbers(text: &str) -> Cow<'_, str> {
    const WORDS: [&str; 3] = ["-Infinity", "Infinity", "NaN"];
    if !WORDS[1..].iter().any(|word| text.contains(word)) {
        return text.into();
    }
    let (mut mended, mut copied_to, mut at, mut is_in_string) = (String::new(), 0, 0, false);
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => at += 1,
            b'-' | b'I' | b'N' if !is_in_string => {
                if let Some(word) = WORDS.iter().find(|word| text[at..].starts_with(*word)) {
                    mended.extend([&text[copied_to..at], "null"]);
                    copied_to = at + word.len();
                    at = copied_to - 1;
                }
            }
            _ => {}
        }
        at += 1;
    }
    (mended + &text[copied_to..]).into()
}

/// A JSON value, and what was ambiguous in it.
pub struct Parsed {
    /// The value. Where an object repeats a key, the last value counts.
    pub value: Value,
    /// The keys to which one object gave two different values.
    pub repeated_keys: Vec<String>,
}

/// Parses a value with all of its lists, however long they are.
pub fn parse_whole(item: &RawValue) -> serde_json::Result<Parsed> {
    parse(item, usize::MAX, usize::MAX)
}

/// A report without the bulk of its per-request lists, so that its size in memory is bounded.
pub(super) fn outline(item: &RawValue, line: u64) -> Result<Parsed, ImportError> {
    parse(item, MAX_VALUES, FIRST_FEW).map_err(|error| not_json(&error, line))
}

fn parse(item: &RawValue, most_values: usize, most_items: usize) -> serde_json::Result<Parsed> {
    let mut reading = Reading { values_left: most_values, most_items, repeated_keys: Vec::new() };
    let value = Outline { reading: &mut reading, is_read_whole: false }
        .deserialize(&mut serde_json::Deserializer::from_str(item.get()))?;
    Ok(Parsed { value, repeated_keys: reading.repeated_keys })
}

/// How many items a list of an [`outline`] had in its file.
pub(super) fn full_length(list: &Value) -> Option<u64> {
    let items = list.as_array()?;
    items.get(FIRST_FEW).map_or(Some(items.len() as u64), Value::as_u64)
}

/// Whether the list under this key holds load steps, a deployment's workers, or a setting such as
/// `cudagraph_capture_sizes`.
fn is_read_whole(key: &str) -> bool {
    let of_workers = ["prefill", "decode", "stack", "accelerator", "type"];
    ["benchmarks", "per_combination_metrics"].contains(&key)
        || of_workers.contains(&key)
        || key.ends_with("sizes")
}

/// What all the levels of one value share.
struct Reading {
    values_left: usize,
    /// Of each list that is not read whole.
    most_items: usize,
    repeated_keys: Vec<String>,
}

struct Outline<'a> {
    reading: &'a mut Reading,
    is_read_whole: bool,
}

impl<'de> DeserializeSeed<'de> for Outline<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        let left = self.reading.values_left.checked_sub(1);
        self.reading.values_left =
            left.ok_or_else(|| Error::custom("one report has over 10,000,000 values"))?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Outline<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(flag.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let mut kept = Vec::new();
        while self.is_read_whole || kept.len() < self.reading.most_items {
            match items
                .next_element_seed(Outline { reading: self.reading, is_read_whole: false })?
            {
                Some(item) => kept.push(item),
                None => return Ok(kept.into()),
            }
        }
        let mut length = kept.len();
        while items.next_element::<IgnoredAny>()?.is_some() {
            length += 1;
        }
        if length > kept.len() {
            kept.push(length.into());
        }
        Ok(kept.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let inner = Outline { reading: self.reading, is_read_whole: is_read_whole(&key) };
            let value = entries.next_value_seed(inner)?;
            if object.get(&key).is_some_and(|earlier| *earlier != value) {
                self.reading.repeated_keys.push(key.clone());
            }
            object.insert(key, value);
        }
        Ok(object.into())
    }
}

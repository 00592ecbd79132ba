//! A server's setting under the name that one source gives it. Only named ones are ever kept,
//! because replies and command lines hold secrets.

use crate::model::schema::{Field, Kind};
use crate::model::table::{Record, Value};

/// The ways in which servers say that a setting is off or left to them.
const UNSET: [&str; 4] = ["", "none", "null", "auto"];
/// Results leave these empty where there is no such parallelism.
const EMPTY_AT_ONE: [Field; 5] = [Field::Pp, Field::Dp, Field::Ep, Field::Pcp, Field::AttentionDp];
const LONGEST_WORD: usize = 32;

/// Ties the name that a server gives to a setting to the column that stores it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting {
    field: Field,
    name: &'static str,
    sense: Sense,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Sense {
    Plain,
    Opposite,
    /// A size, which turns something on if it is above 0.
    Size,
}

impl Setting {
    /// A setting whose value goes into the column as it is.
    pub const fn new(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Plain }
    }

    /// A switch that means the opposite of its column, such as `disable_radix_cache`.
    pub const fn opposite(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Opposite }
    }

    /// A size that sets a yes-or-no column to yes if it is above 0.
    pub const fn size(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Size }
    }

    /// Returns the server's name for the setting.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Reads each of these settings that is set. `lookup` returns the text under a name.
    pub fn read_all(settings: &[Self], lookup: impl Fn(&str) -> Option<String>) -> Record {
        let mut found = Record::default();
        for setting in settings {
            if let Some(value) = lookup(setting.name).and_then(|text| setting.read(&text)) {
                found.set(setting.field, value);
            }
        }
        found
    }

    /// Reads settings whose names are JSON pointers into `reply`.
    pub fn read_json(settings: &[Self], reply: &serde_json::Value) -> Record {
        Self::read_all(settings, |pointer| reply.pointer(pointer).map(json_text))
    }

    fn read(self, text: &str) -> Option<Value<'static>> {
        if is_unset(text) || !is_word(text) {
            return None;
        }
        let value = match self.sense {
            Sense::Plain => Value::parse(text, self.field.kind())?.into_owned(),
            Sense::Opposite => (Value::parse(text, Kind::Flag)? == Value::Flag(false)).into(),
            Sense::Size => (text.parse::<i64>().ok()? > 0).into(),
        };
        let least = if EMPTY_AT_ONE.contains(&self.field) { 1.0 } else { 0.0 };
        value
            .number()
            .is_none_or(|number| number > least && number <= u32::MAX.into())
            .then_some(value)
    }
}

pub(super) fn is_unset(text: &str) -> bool {
    UNSET.contains(&&*text.to_lowercase())
}

/// Spells a JSON value as a command line would, so that a string has no quotes.
pub fn json_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Whether the text is a number or one short word, such as `fp8_e4m3`.
pub fn is_word(text: &str) -> bool {
    text.len() <= LONGEST_WORD
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,+".contains(c))
}

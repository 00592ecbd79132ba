//! A server's setting under the name that one source gives it. Only named ones are ever kept,
//! because replies and command lines hold secrets.

use servescope_results::schema::Kind;
use servescope_results::{Field, Record, Value};

/// The ways in which servers say that a setting is off or left to them.
const UNSET: [&str; 4] = ["", "none", "null", "auto"];
const LONGEST_WORD: usize = 32;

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
    pub const fn new(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Plain }
    }

    pub const fn opposite(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Opposite }
    }

    pub const fn size(field: Field, name: &'static str) -> Self {
        Self { field, name, sense: Sense::Size }
    }

    /// `lookup` gives the text under a name.
    pub fn read_all(settings: &[Self], lookup: impl Fn(&str) -> Option<String>) -> Record {
        let mut found = Record::default();
        for setting in settings {
            if let Some(value) = lookup(setting.name).and_then(|text| setting.read(&text)) {
                found.set(setting.field, value);
            }
        }
        found
    }

    fn read(self, text: &str) -> Option<Value<'static>> {
        if UNSET.contains(&&*text.to_lowercase()) || !is_word(text) {
            return None;
        }
        let value = match self.sense {
            Sense::Plain => Value::parse(text, self.field.kind())?.into_owned(),
            Sense::Opposite => (Value::parse(text, Kind::Flag)? == Value::Flag(false)).into(),
            Sense::Size => (text.parse::<i64>().ok()? > 0).into(),
        };
        // Results leave these empty where there is no such parallelism.
        let least = if matches!(self.field, Field::Pp | Field::Dp | Field::Ep) { 1.0 } else { 0.0 };
        value
            .number()
            .is_none_or(|number| number > least && number <= u32::MAX.into())
            .then_some(value)
    }
}

/// A number, or a word such as `fp8_e4m3`.
pub fn is_word(text: &str) -> bool {
    text.len() <= LONGEST_WORD
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,+".contains(c))
}

/// The GPUs that a server's parallelism takes, if it is known.
pub fn gpus_needed(settings: &Record) -> Option<f64> {
    let degrees = [Field::Tp, Field::Pp, Field::Dp].map(|field| settings.number(field));
    let split = || Some(settings.number(Field::PrefillGpus)? + settings.number(Field::DecodeGpus)?);
    let product = || degrees.into_iter().flatten().reduce(|a, b| a * b);
    settings.number(Field::Gpus).or_else(split).or_else(product)
}

/// SGLang's data-parallel attention splits the tensor-parallel GPUs, and adds none.
pub fn share_gpus_among_dp(settings: &mut Record) {
    if settings.number(Field::Dp).is_some() {
        let pp = settings.number(Field::Pp).unwrap_or(1.0);
        settings.set(Field::Gpus, settings.number(Field::Tp).map(|tp| (tp * pp) as i64));
    }
}

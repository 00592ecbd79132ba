//! The few facts that matter in one streamed event.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub struct Chunk {
    choices: Option<Vec<Choice>>,
    pub usage: Option<Usage>,
    #[serde(default)]
    error: Filled,
    /// Older vLLM and SGLang put an error's fields at the top level, beside `"object": "error"`.
    #[serde(default)]
    message: Filled,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Choice {
    text: Filled,
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Delta {
    content: Filled,
    reasoning: Filled,
    reasoning_content: Filled,
    tool_calls: Filled,
    refusal: Filled,
}

#[derive(Debug, Deserialize)]
pub struct Usage {
    pub prompt_tokens: Option<u32>,
    pub completion_tokens: Option<u32>,
    pub prompt_tokens_details: Option<PromptDetails>,
}

#[derive(Debug, Deserialize)]
pub struct PromptDetails {
    pub cached_tokens: Option<u32>,
}

impl Chunk {
    fn choices(&self) -> &[Choice] {
        self.choices.as_deref().unwrap_or_default()
    }

    /// A chunk with only a role, or with empty text, holds no token.
    pub fn holds_tokens(&self) -> bool {
        let reasons = |delta: &Delta| delta.reasoning.0 || delta.reasoning_content.0;
        self.holds_answer()
            || self.choices().iter().any(|choice| choice.delta.as_ref().is_some_and(reasons))
    }

    /// Tokens other than reasoning.
    pub fn holds_answer(&self) -> bool {
        let answers = |delta: &Delta| delta.content.0 || delta.tool_calls.0 || delta.refusal.0;
        self.choices()
            .iter()
            .any(|choice| choice.text.0 || choice.delta.as_ref().is_some_and(answers))
    }

    /// TGI sends an empty reason in mid-stream.
    pub fn finish_reason(&self) -> Option<&str> {
        let mut reasons =
            self.choices().iter().filter_map(|choice| choice.finish_reason.as_deref());
        reasons.find(|reason| !reason.is_empty())
    }

    pub fn is_error(&self) -> bool {
        self.error.0 || (self.message.0 && self.choices.is_none())
    }
}

/// The text of the answer in an event, for the next turn of a conversation.
pub fn answer_text(event: &[u8]) -> String {
    let json: Value = serde_json::from_slice(event).unwrap_or_default();
    let choice = &json["choices"][0];
    choice["delta"]["content"].as_str().or(choice["text"].as_str()).unwrap_or_default().to_owned()
}

/// The message in an error's body, whichever of the usual shapes it has; else the body itself.
pub fn error_message(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = ["/error/message", "/error", "/message", "/detail"];
    match places.iter().find_map(|place| json.pointer(place)?.as_str()) {
        Some(message) => message.to_owned(),
        None => String::from_utf8_lossy(body).into_owned(),
    }
}

/// Whether a JSON value is anything but null or empty, found without copying it.
#[derive(Clone, Copy, Debug, Default)]
struct Filled(bool);

impl<'de> Deserialize<'de> for Filled {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Filled {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text, a list, an object or null")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self(false))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self, E> {
        Ok(Self(flag))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(!text.is_empty()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<IgnoredAny>()?.is_some() {
            self.0 = true;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while entries.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {
            self.0 = true;
        }
        Ok(self)
    }
}

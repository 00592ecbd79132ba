//! The few facts that matter in one streamed event.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// SGLang and vLLM end a request that they gave up on with these, and no error event.
pub const FAILED_FINISH_REASONS: [&str; 3] = ["abort", "error", "cancelled"];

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
    role: Filled,
    content: Filled,
    reasoning: Filled,
    reasoning_content: Filled,
    tool_calls: Filled,
    refusal: Filled,
}

#[derive(Debug, Deserialize)]
pub struct Usage {
    pub prompt_tokens: Option<u32>,
    completion_tokens: Option<u32>,
    total_tokens: Option<u32>,
    /// SGLang has this beside the details.
    reasoning_tokens: Option<u32>,
    pub prompt_tokens_details: Option<PromptDetails>,
    completion_tokens_details: Option<CompletionDetails>,
}

#[derive(Debug, Deserialize)]
struct CompletionDetails {
    reasoning_tokens: Option<u32>,
}

impl Usage {
    /// For an API that names its counts otherwise. The prompt includes what was cached, and the
    /// output includes any reasoning.
    pub fn new(prompt: Option<u32>, cached: Option<u32>, output: Option<u32>) -> Self {
        Self {
            prompt_tokens: prompt,
            completion_tokens: output,
            total_tokens: None,
            reasoning_tokens: None,
            prompt_tokens_details: Some(PromptDetails { cached_tokens: cached }),
            completion_tokens_details: None,
        }
    }

    pub fn with_reasoning(self, reasoning_tokens: Option<u32>) -> Self {
        Self { reasoning_tokens, ..self }
    }

    /// The tokens of a request that generates nothing. Some servers give only the total.
    pub fn input_tokens(&self) -> Option<u32> {
        self.prompt_tokens.filter(|&tokens| tokens > 0).or(self.total_tokens)
    }

    /// Every token that was generated. OpenAI counts reasoning inside `completion_tokens`, xAI
    /// beside it, and Gemini only in the total. `limit` is the length that was asked for.
    pub fn generated_tokens(&self, limit: u32) -> Option<u32> {
        let (completion, reasoning) = (self.completion_tokens?, self.stated_reasoning());
        let is_beside = match self.beyond_completion() {
            Some(beyond) if reasoning > 0 => beyond == reasoning,
            Some(beyond) => completion.saturating_add(beyond) <= limit,
            None => reasoning > completion,
        };
        let more = if is_beside { self.reasoning_tokens() } else { 0 };
        // Some gateways fill usage with zeros where they have no count.
        Some(completion.saturating_add(more)).filter(|&tokens| tokens > 0)
    }

    pub fn reasoning_tokens(&self) -> u32 {
        match self.stated_reasoning() {
            0 => self.beyond_completion().unwrap_or(0),
            stated => stated,
        }
    }

    fn stated_reasoning(&self) -> u32 {
        let detail = self.completion_tokens_details.as_ref().and_then(|it| it.reasoning_tokens);
        detail.or(self.reasoning_tokens).unwrap_or(0)
    }

    /// What the total holds besides the prompt and the completion.
    fn beyond_completion(&self) -> Option<u32> {
        let prompt = self.prompt_tokens.filter(|&tokens| tokens > 0)?;
        let beyond =
            self.total_tokens?.checked_sub(prompt)?.checked_sub(self.completion_tokens?)?;
        // A gateway may leave cached tokens out of the prompt's count, and keep them in the total.
        let cached = self.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens);
        Some(if cached == Some(beyond) { 0 } else { beyond })
    }
}

#[derive(Debug, Deserialize)]
pub struct PromptDetails {
    pub cached_tokens: Option<u32>,
}

/// What an event of an API other than OpenAI's completions holds.
pub enum Piece {
    Answer(Filled),
    Reasoning(Filled),
    End,
    Error,
    Other,
}

impl Chunk {
    /// The completion chunk that says the same.
    pub fn of(piece: Piece, usage: Option<Usage>) -> Self {
        let is_error = matches!(piece, Piece::Error);
        let of_delta = |delta| Choice { delta: Some(delta), ..Choice::default() };
        let choice = match piece {
            Piece::Answer(content) => Some(of_delta(Delta { content, ..Delta::default() })),
            Piece::Reasoning(reasoning) => Some(of_delta(Delta { reasoning, ..Delta::default() })),
            Piece::End => {
                Some(Choice { finish_reason: Some("stop".to_owned()), ..Choice::default() })
            }
            Piece::Error | Piece::Other => None,
        };
        let error = if is_error { Filled(TextSize::OF_A_STRUCTURE) } else { Filled::default() };
        Self {
            choices: choice.map(|choice| vec![choice]),
            usage,
            error,
            message: Filled::default(),
        }
    }

    fn choices(&self) -> &[Choice] {
        self.choices.as_deref().unwrap_or_default()
    }

    fn deltas(&self) -> impl Iterator<Item = &Delta> {
        self.choices().iter().filter_map(|choice| choice.delta.as_ref())
    }

    pub fn has_choice(&self) -> bool {
        !self.choices().is_empty()
    }

    pub fn names_role(&self) -> bool {
        self.deltas().any(|delta| delta.role.is_filled())
    }

    /// Some servers send the same reasoning under both names.
    pub fn reasoning(&self) -> TextSize {
        let reasoning = |delta: &Delta| match delta.reasoning.is_filled() {
            true => delta.reasoning.0,
            false => delta.reasoning_content.0,
        };
        self.deltas().map(reasoning).fold(TextSize::default(), TextSize::plus)
    }

    /// Everything that it holds other than reasoning.
    pub fn answer(&self) -> TextSize {
        let of_deltas = self.deltas().flat_map(|it| [it.content, it.tool_calls, it.refusal]);
        let parts = self.choices().iter().map(|choice| choice.text).chain(of_deltas);
        parts.map(|part| part.0).fold(TextSize::default(), TextSize::plus)
    }

    /// TGI sends an empty reason in mid-stream.
    pub fn finish_reason(&self) -> Option<&str> {
        let mut reasons =
            self.choices().iter().filter_map(|choice| choice.finish_reason.as_deref());
        reasons.find(|reason| !reason.is_empty())
    }

    pub fn has_failed(&self) -> bool {
        self.is_error()
            || self.finish_reason().is_some_and(|it| FAILED_FINISH_REASONS.contains(&it))
    }

    pub fn is_error(&self) -> bool {
        self.error.is_filled() || (self.message.is_filled() && self.choices.is_none())
    }
}

/// The text of the answer in an event or a whole reply, for the next turn of a conversation.
pub fn answer_text(event: &[u8]) -> String {
    let json: Value = serde_json::from_slice(event).unwrap_or_default();
    let choice = &json["choices"][0];
    let places = [&choice["delta"]["content"], &choice["message"]["content"], &choice["text"]];
    places.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned()
}

/// The message in an error's body, whichever of the usual shapes it has; else the body itself.
pub fn error_message(body: &[u8]) -> String {
    let json: Value = serde_json::from_slice(body).unwrap_or_default();
    let places = ["/error/message", "/response/error/message", "/error", "/message", "/detail"];
    match places.iter().find_map(|place| json.pointer(place)?.as_str()) {
        Some(message) => message.to_owned(),
        None => String::from_utf8_lossy(body).into_owned(),
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TextSize {
    pub bytes: usize,
    pub non_ascii_bytes: usize,
    /// Words that followed another inside one chunk. No token spans two words, so each is a token more.
    pub later_words: usize,
}

impl TextSize {
    /// The text of a tool call is not looked at. It counts as more than any one token.
    const OF_A_STRUCTURE: Self = Self { bytes: 64, non_ascii_bytes: 0, later_words: 0 };

    pub fn plus(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            non_ascii_bytes: self.non_ascii_bytes + other.non_ascii_bytes,
            later_words: self.later_words + other.later_words,
        }
    }
}

/// How much a JSON value holds, found without copying it. Null and empty values hold nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Filled(TextSize);

impl Filled {
    pub fn is_filled(self) -> bool {
        self.0.bytes > 0
    }
}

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
        Ok(Self::default())
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self, E> {
        Ok(if flag { Self(TextSize::OF_A_STRUCTURE) } else { Self::default() })
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        let non_ascii_bytes = text.bytes().filter(|byte| !byte.is_ascii()).count();
        let ends_word = |pair: &&[u8]| pair[0].is_ascii_graphic() && pair[1] == b' ';
        let later_words = text.as_bytes().windows(2).filter(ends_word).count();
        Ok(Self(TextSize { bytes: text.len(), non_ascii_bytes, later_words }))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while items.next_element::<IgnoredAny>()?.is_some() {
            self.0 = TextSize::OF_A_STRUCTURE;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while entries.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {
            self.0 = TextSize::OF_A_STRUCTURE;
        }
        Ok(self)
    }
}

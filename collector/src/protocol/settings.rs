//! What one request asks for besides its prompt: tools, a response format and sampling.

use serde_json::{Map, Value};

use super::Endpoint;

pub const TOOLS: &str = "tools";
pub const TOOL_CHOICE: &str = "tool_choice";
pub const FORMAT: &str = "response_format";
pub const STOP: &str = "stop";
pub const EFFORT: &str = "reasoning_effort";
pub const QUERY: &str = "query";
pub const SAMPLING: [&str; 10] = [
    "temperature",
    "top_p",
    "top_k",
    "min_p",
    "seed",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "logit_bias",
    STOP,
];
const OTHERS: [&str; 7] =
    [TOOLS, TOOL_CHOICE, "parallel_tool_calls", FORMAT, EFFORT, "chat_template_kwargs", QUERY];

/// One request's own settings, in the form of OpenAI's chat completions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RequestSettings {
    pub fields: Vec<(&'static str, Value)>,
    /// A model or an adapter to ask in place of the run's.
    pub model: Option<String>,
}

impl RequestSettings {
    /// Every setting that a file may give a request.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SAMPLING.into_iter().chain(OTHERS)
    }

    /// Whether a grammar or a stop word ends the answer. A server cannot go on past that end, and
    /// some fail if `ignore_eos` tells them to.
    pub fn end_the_answer(&self) -> bool {
        self.fields.iter().any(|(name, value)| match *name {
            FORMAT => value["type"] != "text",
            TOOL_CHOICE => value != "auto" && value != "none",
            name => name == STOP,
        })
    }

    pub(super) fn apply(&self, endpoint: &Endpoint, body: &mut Map<String, Value>) {
        let fields = self.fields.iter().filter_map(|(name, value)| (endpoint.setting)(name, value));
        body.extend(fields.map(|(name, value)| (name.to_owned(), value)));
        body.extend(self.model.as_deref().map(|model| ("model".to_owned(), model.into())));
        if self.end_the_answer() {
            body.remove("ignore_eos");
        }
    }
}

/// The items of a JSON list. Any other value has none.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

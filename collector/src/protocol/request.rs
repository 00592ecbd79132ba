//! The body of a completion request.

use serde_json::{Value, json};

use super::ExtraBody;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Endpoint {
    Chat,
    Completions,
}

impl Endpoint {
    pub fn route(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Completions => "/completions",
        }
    }

    /// The `request_type` column, in GuideLLM's words.
    pub fn request_type(self) -> &'static str {
        match self {
            Self::Chat => "chat_completions",
            Self::Completions => "text_completions",
        }
    }
}

/// OpenAI's reasoning models refuse a lower limit on their output.
const STRICTEST_LEAST_OUTPUT: u32 = 16;

/// The optional fields that a server takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dialect {
    /// Makes the model generate the whole length asked for.
    pub ignore_eos: bool,
    /// Asks for the server's own token counts.
    pub stream_options: bool,
    /// Asks for them in every chunk, which tells how many tokens the first one held.
    pub running_usage: bool,
    pub length_field: &'static str,
    /// The shortest output that may be asked for.
    pub least_output: u32,
}

impl Dialect {
    pub const FULL: Self = Self {
        ignore_eos: true,
        stream_options: true,
        running_usage: true,
        length_field: "max_tokens",
        least_output: 1,
    };

    /// What to try after a server refused this dialect with `complaint`: without the field that it
    /// names, else without the least standard one. `None` when nothing optional is left.
    pub fn plainer(self, complaint: &str) -> Option<Self> {
        let names = |fields: &[&str]| fields.iter().any(|field| complaint.contains(field));
        let names_option = names(&["ignore_eos", "stream_options", "continuous_usage_stats"]);
        if self.length_field == "max_tokens" && names(&["max_completion_tokens"]) {
            Some(Self { length_field: "max_completion_tokens", ..self })
        } else if self.least_output < STRICTEST_LEAST_OUTPUT && !names_option {
            // This comes first, since a longer trial changes nothing that is measured.
            Some(Self { least_output: STRICTEST_LEAST_OUTPUT, ..self })
        } else if self.running_usage && !complaint.contains("ignore_eos") {
            Some(Self { running_usage: false, ..self })
        } else if self.stream_options && (complaint.contains("stream_options") || !self.ignore_eos)
        {
            Some(Self { stream_options: false, ..self })
        } else {
            self.ignore_eos.then_some(Self { ignore_eos: false, ..self })
        }
    }
}

/// One message of a chat, in the server's own form, so that tool calls and images pass through.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Message(pub Value);

impl Message {
    pub const USER: &str = "user";
    pub const ASSISTANT: &str = "assistant";

    pub fn new(role: &str, text: String) -> Self {
        let mut message = json!({ "role": role });
        message["content"] = text.into();
        Self(message)
    }

    pub fn role(&self) -> &str {
        self.0["role"].as_str().unwrap_or_default()
    }

    pub fn text(&self) -> String {
        match &self.0["content"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            content => content.as_str().unwrap_or_default().to_owned(),
        }
    }

    pub fn prepend(&mut self, text: &str) {
        match &mut self.0["content"] {
            _ if text.is_empty() => {}
            Value::Array(parts) => parts.insert(0, json!({ "type": "text", "text": text })),
            content => *content = (text.to_owned() + content.as_str().unwrap_or_default()).into(),
        }
    }
}

/// Everything about a request but its prompt and length.
#[derive(Clone, Debug)]
pub struct RequestShape {
    pub endpoint: Endpoint,
    pub model: String,
    pub dialect: Dialect,
    pub extra: ExtraBody,
}

impl RequestShape {
    /// Whether the server is told to generate the whole length asked for.
    pub fn runs_to_length(&self) -> bool {
        self.dialect.ignore_eos && !self.extra.may_shorten()
    }
    pub fn body(&self, messages: &[Message], output_tokens: u32) -> Vec<u8> {
        let mut body = json!({ "model": self.model, "stream": true });
        match self.endpoint {
            Endpoint::Chat => body["messages"] = json!(messages),
            Endpoint::Completions => {
                body["prompt"] = messages.iter().map(Message::text).collect::<String>().into()
            }
        }
        body[self.dialect.length_field] = output_tokens.into();
        if self.dialect.ignore_eos {
            body["ignore_eos"] = true.into();
        }
        if self.dialect.stream_options {
            body["stream_options"] = json!({ "include_usage": true });
            if self.dialect.running_usage {
                body["stream_options"]["continuous_usage_stats"] = true.into();
            }
        }
        if let Value::Object(fields) = &mut body {
            self.extra.apply(fields);
            // vLLM refuses a minimum above the maximum, as a trial or a short request would have.
            if let Some(least) = fields.get_mut("min_tokens")
                && least.as_u64() > Some(output_tokens.into())
            {
                *least = output_tokens.into();
            }
        }
        serde_json::to_vec(&body).expect("a JSON value can be written")
    }
}

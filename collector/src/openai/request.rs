//! The body of a completion request.

use serde_json::json;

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
}

impl Dialect {
    pub const FULL: Self = Self {
        ignore_eos: true,
        stream_options: true,
        running_usage: true,
        length_field: "max_tokens",
    };

    /// What to try after a server refused this dialect with `complaint`: without the field that it
    /// names, else without the least standard one. `None` when nothing optional is left.
    pub fn plainer(self, complaint: &str) -> Option<Self> {
        if self.length_field == "max_tokens" && complaint.contains("max_completion_tokens") {
            Some(Self { length_field: "max_completion_tokens", ..self })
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

/// Everything about a request but its prompt and length.
#[derive(Clone, Debug)]
pub struct RequestShape {
    pub endpoint: Endpoint,
    pub model: String,
    pub dialect: Dialect,
}

impl RequestShape {
    pub fn body(&self, prompt: String, output_tokens: u32) -> Vec<u8> {
        let mut body = json!({ "model": self.model, "stream": true });
        match self.endpoint {
            Endpoint::Chat => body["messages"] = json!([{ "role": "user", "content": prompt }]),
            Endpoint::Completions => body["prompt"] = prompt.into(),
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
        body.to_string().into_bytes()
    }
}

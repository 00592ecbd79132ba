//! The parts of a request that every kind has: its messages, and the form that one server takes.

use serde_json::{Value, json};

use super::{Endpoint, ExtraBody};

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

    /// The endpoint's body, with the fields that the user adds.
    pub fn body(&self, messages: &[Message], output_tokens: u32) -> Vec<u8> {
        let mut fields = (self.endpoint.body)(self, messages, output_tokens);
        self.extra.apply(&mut fields);
        // vLLM refuses a minimum above the maximum, as a trial or a short request would have.
        if let Some(least) = fields.get_mut("min_tokens")
            && least.as_u64() > Some(output_tokens.into())
        {
            *least = output_tokens.into();
        }
        serde_json::to_vec(&fields).expect("a JSON value can be written")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body(endpoint: &str) -> Value {
        let shape = RequestShape {
            endpoint: Endpoint::named(endpoint).unwrap(),
            model: "m".to_owned(),
            dialect: Dialect::FULL,
            extra: ExtraBody::parse(&[r#"{"min_tokens": 50, "ignore_eos": null}"#.into()]).unwrap(),
        };
        serde_json::from_slice(&shape.body(&[Message::new(Message::USER, "Hi".into())], 7)).unwrap()
    }

    #[test]
    fn each_endpoint_sends_the_prompt_in_its_form_and_the_users_fields_come_last() {
        let messages = json!([{ "role": "user", "content": "Hi" }]);
        for (endpoint, field, prompt) in
            [("chat", "messages", messages), ("completions", "prompt", json!("Hi"))]
        {
            let options = json!({ "include_usage": true, "continuous_usage_stats": true });
            let mut expected =
                json!({ "model": "m", "stream": true, "max_tokens": 7, "min_tokens": 7 });
            (expected["stream_options"], expected[field]) = (options, prompt);
            assert_eq!(body(endpoint), expected);
        }
    }
}

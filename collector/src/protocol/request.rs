//! The parts of a request that every kind has: its messages, and the form that one server takes.

use serde_json::{Map, Value, json};
use tokio::time::Instant;

use super::stream::StreamReader;
use super::whole::WholeReader;
use super::{Endpoint, ExtraBody, ReplyReader, RequestSettings, StepClock, Wanted};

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
    pub const TOOL: &str = "tool";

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

    /// The address or the data of a part of a message, if that is an image.
    pub fn image_url(part: &Value) -> Option<&str> {
        part["image_url"]["url"].as_str().or(part["image_url"].as_str())
    }

    /// Adds an image after the text, so that a shared prefix stays in front.
    pub fn attach_image(&mut self, url: &str) {
        let mut parts = match self.0["content"].take() {
            Value::Array(parts) => parts,
            Value::Null => Vec::new(),
            text => vec![json!({ "type": "text", "text": text })],
        };
        parts.push(json!({ "type": "image_url", "image_url": { "url": url } }));
        self.0["content"] = parts.into();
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
    /// Whether answers are asked for token by token.
    pub is_streamed: bool,
}

impl RequestShape {
    /// Whether the server can be trusted to stream the whole length asked for. Servers drop
    /// `ignore_eos` from other APIs' requests without a word.
    pub fn runs_to_length(&self) -> bool {
        self.is_streamed
            && self.endpoint.has_completions()
            && self.dialect.ignore_eos
            && !self.extra.may_shorten()
    }

    /// The shortest answer to ask for, which is none where nothing is generated.
    pub fn least_output(&self) -> u32 {
        if self.endpoint.generates() { self.dialect.least_output } else { 0 }
    }

    /// How many of these messages are inputs to embed or rerank.
    pub fn inputs(&self, messages: &[Message]) -> u32 {
        if self.endpoint.generates() { 0 } else { messages.len() as u32 }
    }

    /// Makes the reader for the reply to a request that is sent now.
    pub fn reader<'a>(&self, clock: &'a StepClock, wanted: Wanted) -> Box<dyn ReplyReader + 'a> {
        match self.endpoint.stream.filter(|_| self.is_streamed) {
            Some(format) => Box::new(StreamReader::new(format, clock, Instant::now(), wanted)),
            None => {
                Box::new(WholeReader::new(self.endpoint.read_whole, clock, Instant::now(), wanted))
            }
        }
    }

    pub(super) fn with_model(&self) -> Map<String, Value> {
        Map::from_iter([("model".to_owned(), self.model.as_str().into())])
    }

    pub fn body(
        &self,
        messages: &[Message],
        settings: &RequestSettings,
        output_tokens: u32,
    ) -> Vec<u8> {
        serde_json::to_vec(&self.fields(messages, settings, output_tokens))
            .expect("JSON can be written")
    }

    /// The fields of the endpoint's body, then the request's own, and then those that the user adds.
    pub fn fields(
        &self,
        messages: &[Message],
        settings: &RequestSettings,
        output_tokens: u32,
    ) -> Map<String, Value> {
        let mut fields = (self.endpoint.body)(self, messages, output_tokens);
        settings.apply(&self.endpoint, &mut fields);
        self.extra.apply(&mut fields);
        // vLLM refuses a minimum above the maximum, as a trial or a short request would have.
        if let Some(least) = fields.get_mut("min_tokens")
            && least.as_u64() > Some(output_tokens.into())
        {
            *least = output_tokens.into();
        }
        fields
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
            is_streamed: true,
        };
        serde_json::from_slice(&shape.body(
            &[Message::new(Message::USER, "Hi".into())],
            &RequestSettings::default(),
            7,
        ))
        .unwrap()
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

//! The request for a graded question: greedy, free to end, and new to any prefix cache.

use std::mem::take;

use serde_json::{Value, json};
use servescope_results::Field;
use servescope_results::measure::{Cause, Failure};
use servescope_results::model::names::version_order;

use crate::backends::CacheBypass;
use crate::engine::load::Traffic;
use crate::engine::probe::Server;
use crate::net::Fetcher;
use crate::protocol::{Dialect, Endpoint, Message, RequestSettings, RequestShape};
use crate::questions::Question;

/// What a user may have added to hold the load's answers to a length or a form.
const FOR_THE_LOAD_ONLY: [&str; 13] = [
    "ignore_eos",
    "min_tokens",
    "stop",
    "stop_token_ids",
    "logit_bias",
    "tools",
    "tool_choice",
    "response_format",
    "structured_outputs",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "grammar",
];
/// A prompt has at most a token for this many bytes, in English with some numbers.
const BYTES_PER_TOKEN: usize = 4;
const TEMPLATE_TOKENS: usize = 64;
/// An answer gets this many tokens even if the estimate of its prompt leaves no room for them.
const FEWEST_ANSWER_TOKENS: u32 = 16;

/// How one server is asked.
#[derive(Clone)]
pub struct Form {
    pub shape: RequestShape,
    pub answer_tokens: u32,
    /// Without one, each prompt begins with a number of its own. That can change an answer, so it
    /// comes second.
    pub cache_bypass: Option<&'static CacheBypass>,
    takes_logprobs: bool,
    pub takes_temperature: bool,
    context: Option<u32>,
    fetcher: Fetcher,
}

impl Form {
    pub fn first_guess(traffic: &Traffic, server: &Server, answer_tokens: u32) -> Self {
        let version = server.facts.get(Field::BackendVersion).to_string();
        let is_known = |bypass: &&CacheBypass| {
            bypass.since.is_none_or(|since| version_order(&version, since).is_ge())
        };
        let dialect = Dialect { ignore_eos: false, running_usage: false, ..traffic.shape.dialect };
        // A server that has another API has chat too, and only that gives log-probabilities.
        let endpoint = Some(traffic.shape.endpoint).filter(Endpoint::has_completions);
        let endpoint = endpoint.unwrap_or(Endpoint::DEFAULT);
        Self {
            shape: RequestShape { endpoint, dialect, ..traffic.shape.clone() },
            answer_tokens,
            cache_bypass: server
                .backend
                .and_then(|backend| backend.cache_bypass.as_ref())
                .filter(is_known),
            takes_logprobs: true,
            takes_temperature: true,
            context: server.facts.number(Field::MaxSeqLen).map(|tokens| tokens as u32),
            fetcher: Fetcher::for_parallel_use(traffic.target.clone(), traffic.timeout),
        }
    }

    /// Leaves out one more optional field that could have caused a failure. Returns whether there
    /// was one. A server's own error may pass, so it costs only the log-probabilities.
    pub fn drop_an_option(&mut self, cause: &Cause) -> bool {
        match cause {
            Cause::Status(400 | 422) => {
                take(&mut self.takes_logprobs)
                    || self.cache_bypass.take().is_some()
                    // OpenAI's reasoning models refuse any temperature.
                    || take(&mut self.takes_temperature)
            }
            Cause::Status(500 | 501) => take(&mut self.takes_logprobs),
            _ => false,
        }
    }

    pub fn fetcher(&self) -> Fetcher {
        self.fetcher.clone()
    }

    pub fn body(&self, question: &Question, has_logprobs: bool) -> Result<Vec<u8>, Failure> {
        let is_chat = self.shape.endpoint.sends_whole_messages;
        if question.tools.is_some() && !is_chat {
            return Err(Failure::new(Cause::Protocol, "text completions have no tools"));
        }
        let mut prompt = question.prompt.clone();
        if !is_chat {
            prompt = format!("Question: {prompt}\nAnswer:");
        }
        if self.cache_bypass.is_none() {
            prompt = format!("[{:012}]\n{prompt}", fastrand::u64(..1_000_000_000_000));
        }
        let tokens = self.tokens_for(
            prompt.len() + question.tools.as_ref().map_or(0, |tools| tools.to_string().len()),
        );
        let mut fields = self.shape.fields(
            &[Message::new(Message::USER, prompt)],
            &RequestSettings::default(),
            tokens,
        );
        fields.retain(|name, _| !FOR_THE_LOAD_ONLY.contains(&name.as_str()));

        // llama.cpp refuses log-probabilities beside tools.
        let has_logprobs = has_logprobs && self.takes_logprobs && question.tools.is_none();
        let added = [
            self.takes_temperature.then(|| ("temperature", json!(0))),
            question.tools.clone().map(|tools| ("tools", tools)),
            has_logprobs.then(|| ("logprobs", if is_chat { json!(true) } else { json!(1) })),
            (has_logprobs && is_chat).then(|| ("top_logprobs", json!(1))),
            // A base model would go on to ask itself the next question.
            (!is_chat).then(|| ("stop", json!(["\nQuestion:"]))),
            self.cache_bypass.map(|bypass| (bypass.field, (bypass.value)())),
        ];
        fields.extend(added.into_iter().flatten().map(|(name, value)| (name.to_owned(), value)));
        Ok(Value::Object(fields).to_string().into_bytes())
    }

    /// Servers refuse a request whose answer could outgrow the context.
    fn tokens_for(&self, prompt_bytes: usize) -> u32 {
        let prompt = (prompt_bytes / BYTES_PER_TOKEN + TEMPLATE_TOKENS) as u32;
        let room = self.context.map_or(u32::MAX, |context| context.saturating_sub(prompt));
        self.answer_tokens.min(room.max(FEWEST_ANSWER_TOKENS)).max(self.shape.dialect.least_output)
    }
}

//! A few one-token requests that find mistakes early, and size prompts by the server's own count.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use servescope_results::Field;
use servescope_results::measure::{Cause, Failure};

use super::{LongPrompt, Notice, Server};
use crate::engine::Events;
use crate::engine::load::Traffic;
use crate::engine::workload::{MIN_PROMPT_WORDS, PromptSource, Workload};
use crate::net::{Client, Target};
use crate::protocol::{Dialect, Message, RequestSettings};

/// Prompts are single-token words, so the second guess is usually exact.
const MAX_SIZING_REQUESTS: usize = 4;
const PATIENCE: Duration = Duration::from_secs(5);

/// The optional fields to try first.
pub fn likely_dialect(server: &Server) -> Dialect {
    let ignore_eos = server.backend.is_none_or(|backend| backend.takes_ignore_eos);
    let running_usage = server.backend.is_some_and(|backend| backend.takes_running_usage);
    Dialect { ignore_eos, running_usage, ..Dialect::FULL }
}

/// Fits the requests' form and the workload's sizes to the server.
pub async fn preflight(
    traffic: &mut Traffic,
    workload: &mut Workload,
    server: &Server,
    events: &Events,
) -> Result<()> {
    if let PromptSource::Mix(mix) = &mut workload.source {
        for class in &mut mix.classes {
            let settings =
                RequestSettings { model: class.model.clone(), ..RequestSettings::default() };
            fit(traffic, &mut class.workload, settings, server, events)
                .await
                .with_context(|| format!("class {}", class.name))?;
        }
    } else {
        fit(traffic, workload, RequestSettings::default(), server, events).await?;
    }
    if traffic.shape.endpoint.generates() && !traffic.shape.dialect.ignore_eos {
        events.report(Notice::NoIgnoreEos);
    }
    Ok(())
}

/// Does that for a workload that is no mix. Every trial request has these `settings`.
async fn fit(
    traffic: &mut Traffic,
    workload: &mut Workload,
    settings: RequestSettings,
    server: &Server,
    events: &Events,
) -> Result<()> {
    let context = server.facts.number(Field::MaxSeqLen);
    if let Some(context) = context {
        workload.fit(context as u32)?;
    }
    if let PromptSource::File { file, .. } = &workload.source {
        for left_out in &file.left_out {
            events.report(Notice::PromptFile(left_out.clone()));
        }
    }
    let mut trials = Trials {
        client: Client::new(traffic.target.clone()),
        traffic,
        workload,
        settings,
        events,
        was_redirected: false,
    };
    match trials.run(context.is_some()).await {
        Err(failure) if is_permanent(&failure) => {
            let target = &traffic.target;
            let also = if traffic.shape.extra.presentable().is_some() {
                ". Check --extra-body too"
            } else {
                ""
            };
            bail!("{target} refused a trial request: {failure}. {}{also}", remedy(target, &failure))
        }
        // How often a server fails is for the run to measure.
        Err(failure) => events.report(Notice::TrialFailed(failure)),
        Ok(()) => {}
    }
    Ok(())
}

/// The trial requests go through the client and the reader of measured requests, so that they meet
/// whatever those would.
struct Trials<'a> {
    client: Client,
    traffic: &'a mut Traffic,
    workload: &'a mut Workload,
    settings: RequestSettings,
    events: &'a Events,
    was_redirected: bool,
}

impl Trials<'_> {
    async fn run(&mut self, knows_context: bool) -> Result<(), Failure> {
        let shortest = self.settle_dialect().await?;
        self.try_unusual_request().await;
        let Some(mut shortest) = shortest else {
            self.events
                .report(Notice::NoTokenCounts { has_tokenizer: self.workload.has_tokenizer });
            return Ok(());
        };
        if self.traffic.shape.endpoint.adds_query {
            self.workload.added_tokens = shortest.saturating_sub(MIN_PROMPT_WORDS);
            shortest = MIN_PROMPT_WORDS;
        }
        self.workload.sizing.shortest_prompt = shortest;
        self.size_prompts().await?;
        if self.workload.most_turns() > 1 {
            self.size_turns().await?;
        }
        if !knows_context {
            self.try_longest().await;
        }
        self.size_images().await
    }

    /// Learns what the images add to a prompt.
    async fn size_images(&mut self) -> Result<(), Failure> {
        let Some(images) = self.workload.images else { return Ok(()) };
        let mut random = Rng::new();
        let text = self.workload.words.text(&mut random, MIN_PROMPT_WORDS);
        let mut question = Message::new(Message::USER, text);
        (0..images.count).for_each(|_| question.attach_image(&images.size.draw(&mut random)));
        let counted = self.send(&[question], self.settings.clone()).await?.unwrap_or(0);
        self.workload.added_tokens = counted.saturating_sub(self.workload.sizing.shortest_prompt);
        if self.workload.added_tokens == 0 {
            self.events.report(Notice::ImagesUncounted);
        }
        Ok(())
    }

    /// A server without a tool parser, or a model without eyes, would fail every such request.
    async fn try_unusual_request(&mut self) {
        let PromptSource::File { file, .. } = &self.workload.source else { return };
        let Some((messages, settings)) = file.unusual_request() else { return };
        let (mut messages, model) = (messages.to_vec(), self.settings.model.clone());
        messages[0].prepend(&self.workload.words.text(&mut Rng::new(), MIN_PROMPT_WORDS));
        // One odd request among many good ones must not stop the run.
        if let Err(failure) = self.send(&messages, RequestSettings { model, ..settings }).await {
            self.events.report(Notice::UnusualRequestRefused(failure));
        }
    }

    /// The server's count of a conversation whose messages have these many words.
    async fn count(&mut self, words: &[u32]) -> Result<Option<u32>, Failure> {
        // Unseeded, so that no trial warms the cache for a measured prompt.
        let mut random = Rng::new();
        let roles = [Message::USER, Message::ASSISTANT].into_iter().cycle();
        let message =
            |(role, &words)| Message::new(role, self.workload.words.text(&mut random, words));
        let messages: Vec<Message> = roles.zip(words).map(message).collect();
        let counted = self.send(&messages, self.settings.clone()).await?;
        Ok(counted.map(|tokens| tokens.saturating_sub(self.workload.added_tokens)))
    }

    async fn send(
        &mut self,
        messages: &[Message],
        settings: RequestSettings,
    ) -> Result<Option<u32>, Failure> {
        let say_why_waiting = async {
            tokio::time::sleep(PATIENCE).await;
            self.events
                .report(Notice::TrialIsSlow { waited: PATIENCE, timeout: self.traffic.timeout });
            std::future::pending().await
        };
        let counted = tokio::select! {
            counted = self.traffic.trial(&mut self.client, messages, &settings) => counted,
            never = say_why_waiting => never,
        };
        if !self.was_redirected && self.traffic.target.has_moved_routes() {
            self.was_redirected = true;
            self.events.report(Notice::Redirected);
        }
        counted
    }

    /// Drops optional fields until the server takes a request. Gives the shortest prompt's length.
    async fn settle_dialect(&mut self) -> Result<Option<u32>, Failure> {
        loop {
            match self.count(&[MIN_PROMPT_WORDS]).await {
                Err(failure) if matches!(failure.cause, Cause::Status(400 | 422)) => {
                    let dialect = &mut self.traffic.shape.dialect;
                    *dialect = dialect.plainer(&failure.message).ok_or(failure)?;
                }
                other => return other,
            }
        }
    }

    async fn size_prompts(&mut self) -> Result<(), Failure> {
        let shortest = self.workload.sizing.shortest_prompt;
        if let Some(asked) = self.workload.asked_prompt().filter(|&asked| asked < shortest) {
            self.events.report(Notice::PromptTooShort { asked, shortest });
        }
        let wanted = self.workload.typical_prompt();
        for _ in 0..if wanted > shortest { MAX_SIZING_REQUESTS } else { 0 } {
            let words = self.workload.sizing.words_in_prompt(wanted).max(MIN_PROMPT_WORDS + 1);
            let counted = self.count(&[words]).await?.unwrap_or(wanted);
            let tokens_per_word =
                (f64::from(counted) - f64::from(shortest)) / f64::from(words - MIN_PROMPT_WORDS);
            // No tokenizer joins words, so fewer tokens than words means that the prompt was cut.
            if tokens_per_word < 1.0 {
                break;
            }
            self.workload.sizing.tokens_per_word = tokens_per_word;
            if counted == wanted {
                break;
            }
        }
        if self.workload.has_tokenizer && self.workload.sizing.tokens_per_word != 1.0 {
            self.events.report(Notice::TokenizerDiffers);
        }
        Ok(())
    }

    /// A later turn has its own share of the template, but not the template's preamble.
    async fn size_turns(&mut self) -> Result<(), Failure> {
        let counted = self.count(&[MIN_PROMPT_WORDS; 3]).await?;
        let sizing = &mut self.workload.sizing;
        let answer = (f64::from(MIN_PROMPT_WORDS) * sizing.tokens_per_word).round() as u32;
        if let Some(turn) =
            counted.and_then(|counted| counted.checked_sub(sizing.shortest_prompt + answer))
        {
            sizing.shortest_turn = turn;
        }
        Ok(())
    }

    /// Only a warning, because a server may limit prompts more than it does their sum with answers.
    async fn try_longest(&mut self) {
        let Some(longest) = self.workload.longest_conversation() else { return };
        let answer = self.traffic.shape.least_output().into();
        let tokens =
            longest.saturating_sub(answer).min(crate::engine::workload::MAX_TOKENS.into()) as u32;
        let long_prompt = match self.count(&[self.workload.sizing.words_in_prompt(tokens)]).await {
            Ok(Some(counted)) if f64::from(counted) < f64::from(tokens) * 0.9 => {
                LongPrompt::CutTo(counted)
            }
            Err(failure) if is_permanent(&failure) => LongPrompt::Refused(failure),
            _ => return,
        };
        self.events.report(Notice::ContextTooShort { needed: longest, long_prompt });
    }
}

fn is_permanent(failure: &Failure) -> bool {
    match failure.cause {
        Cause::Status(408 | 429) => false,
        // llama.cpp says so of an endpoint that it was not started for.
        Cause::Status(501) => true,
        Cause::Status(status) => status < 500,
        Cause::Connect | Cause::Protocol => true,
        Cause::StreamError | Cause::Cut | Cause::Timeout => false,
    }
}

pub(super) fn remedy(target: &Target, failure: &Failure) -> &'static str {
    let message = failure.message.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| message.contains(word));
    // LiteLLM looks a key that it doesn't know up in a database, and without one answers 400.
    let is_about_key = matches!(failure.cause, Cause::Status(401 | 403))
        || mentions(&["no connected db", "api key", "api_key", "authenticat"]);
    match failure.cause {
        _ if is_about_key && target.has_credentials() => "Check the API key",
        _ if is_about_key => "Put the API key in SERVESCOPE_API_KEY",
        _ if mentions(&["image", "multimodal", "multi-modal", "vision"]) => {
            "Use a model that takes images, and let the server take this many"
        }
        Cause::Protocol if mentions(&["not an event stream: {"]) => {
            "Check --url, --model and --endpoint. If the server cannot stream, pass --no-stream"
        }
        Cause::Status(300..400) => "Give --url the final address",
        Cause::Status(400 | 422) if mentions(&["template"]) => {
            "Try --endpoint completions, which needs no chat template"
        }
        Cause::Status(400 | 422) if !mentions(&["context", "length", "too long", "exceed"]) => {
            "Check --model and --endpoint"
        }
        Cause::Status(400 | 413 | 422) => "Check that --isl fits the server's context",
        Cause::Status(501) => "Start the server for this --endpoint",
        Cause::Status(500..) => "Wait until the server is ready",
        _ => "Check --url, --model and --endpoint",
    }
}

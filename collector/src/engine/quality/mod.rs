//! Asks graded questions while a step's load is on.

mod file;
mod request;

use std::cell::Cell;
use std::sync::Arc;

use anyhow::{Result, bail};
use futures_util::{StreamExt, stream};
use servescope_results::measure::answers::GradedAnswer;
use servescope_results::measure::{Cause, Failure};

use super::load::Traffic;
use super::probe::Server;
use super::{Event, Events};
use crate::protocol::Answer;
use crate::questions::{Question, QuestionSet, built_in};
pub use file::read as read_questions;
use request::Form;

/// Asking for log-probabilities may take a server off its usual path, so most questions don't.
const LOGPROBS_FOR_ONE_IN: usize = 3;
const MOST_WITH_LOGPROBS: usize = 100;
/// What reasoning may add to an answer's tokens.
const REASONING_TOKENS: u32 = 4096;
/// A chat template's preamble is the same in every prompt, and may be cached.
const CACHED_TEMPLATE_TOKENS: u64 = 100;
/// Enough for a prefix cache to take notice, and too little to take long.
const TRIAL_PROMPT_TOKENS: u32 = 300;

/// Puts one set of questions to one server.
pub struct Examiner {
    set: QuestionSet,
    traffic: Arc<Traffic>,
    form: Form,
}

impl Examiner {
    /// Sends a few trial questions, to learn what the server takes and how long its answers are.
    pub async fn new(
        set: QuestionSet,
        traffic: Arc<Traffic>,
        server: &Server,
        events: &Events,
    ) -> Result<Self> {
        let form = Form::first_guess(&traffic, server, set.answer_tokens);
        let mut examiner = Self { set, traffic, form };
        let mut trials = built_in::set(TRIAL_PROMPT_TOKENS).questions;
        let (sum, recall) = (trials.remove(0), trials.remove(0));
        let first = loop {
            match examiner.ask(&sum, true).await {
                Err(failure) if examiner.form.drop_an_option(&failure.cause) => {}
                Err(failure) if matches!(failure.cause, Cause::Status(400..429)) => {
                    bail!(
                        "{} refused a graded question: {}. Leave out --quality",
                        examiner.traffic.target,
                        examiner.word(&failure)
                    )
                }
                other => break other,
            }
        };
        if !examiner.form.takes_temperature {
            events.report(Event::TemperatureRefused);
        }
        // A template that opens the reasoning itself shows it only once that has ended.
        let is_unclear =
            first.as_ref().is_ok_and(|answer| answer.is_cut_off && !answer.has_reasoned());
        let usual_tokens = examiner.form.answer_tokens;
        examiner.form.answer_tokens += REASONING_TOKENS;
        let first =
            if is_unclear { examiner.ask_at_most(&sum, REASONING_TOKENS / 4).await } else { first };
        if first.is_ok_and(|answer| answer.has_reasoned()) {
            events.report(Event::ModelReasons);
        } else {
            examiner.form.answer_tokens = usual_tokens;
        }
        // Only the second can show whether the first was cached.
        let twice =
            [examiner.ask_at_most(&recall, 1).await, examiner.ask_at_most(&recall, 1).await];
        if twice.iter().flatten().any(|answer| answer.cached_tokens > CACHED_TEMPLATE_TOKENS) {
            examiner.form.cache_bypass = None;
        }
        Ok(examiner)
    }

    pub fn name(&self) -> &str {
        &self.set.name
    }

    pub fn count(&self) -> usize {
        self.set.questions.len()
    }

    /// Asks every question, `at_once` at a time, and counts them in `asked`.
    pub async fn examine(&self, at_once: usize, asked: &Cell<usize>) -> Vec<GradedAnswer> {
        let timeouts = Cell::new(0);
        let grade = async |(place, question): (usize, &Question)| {
            let has_logprobs = place % LOGPROBS_FOR_ONE_IN == 0
                && place / LOGPROBS_FOR_ONE_IN < MOST_WITH_LOGPROBS;
            // A server that has hung would otherwise cost a timeout for every few questions.
            let answer = if timeouts.get() >= at_once {
                Err("not asked, because earlier questions timed out".to_owned())
            } else {
                let answer = self.ask(question, has_logprobs).await;
                timeouts.update(|count| {
                    count + usize::from(answer.as_ref().is_err_and(|it| it.cause == Cause::Timeout))
                });
                answer.map_err(|failure| self.word(&failure))
            };
            asked.update(|count| count + 1);
            (place, question.grade(answer))
        };
        let questions = stream::iter(self.set.questions.iter().enumerate());
        let mut graded: Vec<_> = questions.map(grade).buffer_unordered(at_once).collect().await;
        graded.sort_by_key(|(place, _)| *place);
        graded.into_iter().map(|(_, answer)| answer).collect()
    }

    async fn ask(&self, question: &Question, has_logprobs: bool) -> Result<Answer, Failure> {
        self.send(&self.form, question, has_logprobs).await
    }

    async fn ask_at_most(
        &self,
        question: &Question,
        answer_tokens: u32,
    ) -> Result<Answer, Failure> {
        let mut form = self.form.clone();
        form.answer_tokens = answer_tokens;
        self.send(&form, question, false).await
    }

    async fn send(
        &self,
        form: &Form,
        question: &Question,
        has_logprobs: bool,
    ) -> Result<Answer, Failure> {
        let (target, body) = (&self.traffic.target, form.body(question, has_logprobs)?);
        let route = target.api_route(form.shape.endpoint.route);
        let (head, reply) = form.fetcher().post(&route, &body).await?;
        Answer::read(head.status, &reply)
    }

    fn word(&self, failure: &Failure) -> String {
        self.traffic.target.presentable(&failure.to_string())
    }
}

//! The requests of one step. Each follows from the seed and its own number, not from timing.

use std::sync::Arc;

use fastrand::Rng;
use twox_hash::XxHash64;

use super::file::{Entry, Prompt};
use super::{MIN_PROMPT_WORDS, PromptSource, Workload};
use crate::protocol::Message;

/// Stands in for an answer that was all reasoning or tool calls: servers refuse an empty message.
const EMPTY_ANSWER: &str = " OK";

/// Keeps the random numbers of different purposes apart.
#[derive(Clone, Copy)]
enum Purpose {
    Conversation,
    Prefix,
    Block,
    Salt,
    Order,
    Arrivals,
}

pub struct Script {
    workload: Arc<Workload>,
    seed: u64,
    /// The order in which a file's entries are sent.
    order: Vec<u32>,
}

/// A conversation, and the request that comes next in it.
pub struct Conversation {
    pub messages: Vec<Message>,
    /// Known where the whole prompt is of our making.
    pub prompt_tokens: Option<u32>,
    pub output_tokens: u32,
    pub earlier_turns: u32,
    turns: u32,
    entry: usize,
    random: Rng,
}

impl Conversation {
    pub fn goes_on(&self) -> bool {
        self.earlier_turns + 1 < self.turns
    }
}

fn mix(seed: u64, numbers: [u64; 3]) -> u64 {
    XxHash64::oneshot(seed, numbers.map(u64::to_le_bytes).as_flattened())
}

impl Script {
    pub fn new(workload: Arc<Workload>, step: u32) -> Self {
        let step = if workload.reuses_prompts { 0 } else { step };
        let seed = mix(workload.seed, [step.into(), 0, 0]);
        let mut script = Self { workload, seed, order: Vec::new() };
        if let PromptSource::File { file, .. } = &script.workload.source {
            let mut order: Vec<u32> = (0..file.entries.len() as u32).collect();
            if !file.is_trace() {
                script.random(Purpose::Order, 0, 0).shuffle(&mut order);
            }
            script.order = order;
        }
        script
    }

    fn random(&self, purpose: Purpose, pass: u64, number: u64) -> Rng {
        Rng::with_seed(mix(self.seed, [purpose as u64, pass, number]))
    }

    pub fn arrivals_seed(&self) -> u64 {
        self.random(Purpose::Arrivals, 0, 0).u64(..)
    }

    pub fn begin(&self, number: u64) -> Conversation {
        let Workload { words, sizing, .. } = &*self.workload;
        let mut random = self.random(Purpose::Conversation, 0, number);
        let (mut entry, mut turns) = (0, self.workload.turns);
        let (mut messages, prompt_tokens, output_tokens) = match &self.workload.source {
            PromptSource::Random { isl, osl } => {
                let (isl, osl) = (isl.draw(&mut random), osl.draw(&mut random));
                let text = words.text(&mut random, sizing.words_in_prompt(isl));
                (vec![Message::new(Message::USER, text)], Some(isl), osl)
            }
            PromptSource::File { file, osl } => {
                let count = self.order.len() as u64;
                entry = self.order[(number % count) as usize] as usize;
                let request = &file.entries[entry];
                turns = request.turns();
                let pass = if self.workload.reuses_prompts { 0 } else { number / count };
                let (messages, tokens) =
                    self.opening(request, file.block_tokens, pass, &mut random);
                let osl = osl.map(|osl| osl.draw(&mut random)).or(request.output_tokens);
                (messages, tokens, osl.expect("entries without a length were left out"))
            }
        };
        let mut prefix_tokens = 0;
        if let Some(prefixes) = self.workload.prefixes {
            let mut source = self.random(Purpose::Prefix, 0, random.u32(..prefixes.count).into());
            messages[0].prepend(&words.text(&mut source, sizing.words_in(prefixes.tokens)));
            prefix_tokens = prefixes.tokens;
        }
        let prompt_tokens = prompt_tokens.map(|tokens| tokens + prefix_tokens);
        Conversation {
            messages,
            prompt_tokens,
            output_tokens,
            earlier_turns: 0,
            turns,
            entry,
            random,
        }
    }

    /// `pass` counts how often the step has been through the file already.
    fn opening(
        &self,
        entry: &Entry,
        block_tokens: u32,
        pass: u64,
        random: &mut Rng,
    ) -> (Vec<Message>, Option<u32>) {
        let Workload { words, sizing, .. } = &*self.workload;
        match &entry.prompt {
            Prompt::Messages(messages) => {
                let mut messages = messages.clone();
                if !self.workload.reuses_prompts {
                    // One salt for a whole pass: prompts still share what they share in the file.
                    let salt =
                        words.text(&mut self.random(Purpose::Salt, pass, 0), MIN_PROMPT_WORDS);
                    messages[0].prepend(&(salt + "\n"));
                }
                (messages, None)
            }
            Prompt::Random { tokens, blocks } => {
                let (mut text, mut left) = (String::new(), sizing.words_in_prompt(*tokens));
                for &block in blocks {
                    let count = sizing.words_in(block_tokens).min(left);
                    text += &words.text(&mut self.random(Purpose::Block, pass, block), count);
                    left -= count;
                }
                text += &words.text(random, left);
                (vec![Message::new(Message::USER, text)], Some(*tokens))
            }
        }
    }

    /// Adds the server's own answer, which its prefix cache will know, and the next question.
    pub fn next_turn(&self, mut conversation: Conversation, answer: String) -> Conversation {
        let Workload { words, sizing, .. } = &*self.workload;
        let random = &mut conversation.random;
        let (question, output_tokens) = match &self.workload.source {
            PromptSource::Random { isl, osl } => {
                let (isl, osl) = (isl.draw(random), osl.draw(random));
                let text = words.text(random, sizing.words_in_later_turn(isl));
                (Message::new(Message::USER, text), osl)
            }
            PromptSource::File { file, osl } => {
                let (question, tokens) = &file.entries[conversation.entry].later_turns
                    [conversation.earlier_turns as usize];
                (question.clone(), osl.map_or(*tokens, |osl| osl.draw(random)))
            }
        };
        let answer = if answer.trim().is_empty() { EMPTY_ANSWER.to_owned() } else { answer };
        conversation.messages.extend([Message::new(Message::ASSISTANT, answer), question]);
        let earlier_turns = conversation.earlier_turns + 1;
        Conversation { prompt_tokens: None, output_tokens, earlier_turns, ..conversation }
    }
}

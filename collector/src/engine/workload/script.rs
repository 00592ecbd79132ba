//! The requests of one step. Each follows from the seed and its own number, not from timing.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use twox_hash::XxHash64;

use super::file::{Entry, Prompt, PromptFile};
use super::{Lengths, MIN_PROMPT_WORDS, PromptSource, Workload};
use crate::protocol::{Message, RequestSettings};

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
    Class,
}

pub struct Script {
    whole: Arc<Workload>,
    /// The place of the class that it is the script of, within a mix.
    class: Option<usize>,
    seed: u64,
    /// The order in which a file's entries are sent.
    order: Vec<u32>,
    /// One for each class of a mix.
    classes: Vec<Script>,
}

/// A conversation, and the request that comes next in it.
pub struct Conversation {
    pub messages: Vec<Message>,
    pub settings: RequestSettings,
    /// Known where the whole prompt is of our making.
    pub prompt_tokens: Option<u32>,
    pub output_tokens: u32,
    pub earlier_turns: u32,
    /// Its class's place in a mix.
    pub class: Option<usize>,
    /// When a later turn of a file's session is to be sent.
    pub start: Option<Start>,
    turns: u32,
    entry: usize,
    /// How often the step had been through the file when it began.
    pass: u64,
    prefix: String,
    random: Rng,
}

/// When a later turn of a session is due.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// This long after the answer before it.
    After(Duration),
    /// At this time of the trace, but not before that answer.
    At(Duration),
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
        let of_class = |class| Self::of_part(workload.clone(), Some(class), step);
        let classes = (0..workload.classes().len()).map(of_class).collect();
        Self { classes, ..Self::of_part(workload, None, step) }
    }

    fn of_part(whole: Arc<Workload>, class: Option<usize>, step: u32) -> Self {
        let seed = mix(whole.seed, [step.into(), class.map_or(0, |place| place as u64 + 1), 0]);
        let mut script = Self { whole, class, seed, order: Vec::new(), classes: Vec::new() };
        if let PromptSource::File { file, .. } = &script.workload().source {
            let mut order: Vec<u32> = (0..file.entries.len() as u32).collect();
            if !file.is_trace() {
                script.random(Purpose::Order, 0, 0).shuffle(&mut order);
            }
            script.order = order;
        }
        script
    }

    fn workload(&self) -> &Workload {
        self.class.map_or(&self.whole, |place| &self.whole.classes()[place].workload)
    }

    fn random(&self, purpose: Purpose, pass: u64, number: u64) -> Rng {
        Rng::with_seed(mix(self.seed, [purpose as u64, pass, number]))
    }

    pub fn arrivals_seed(&self) -> u64 {
        self.random(Purpose::Arrivals, 0, 0).u64(..)
    }

    pub fn begin(&self, number: u64) -> Conversation {
        match (&self.workload().source, self.workload().batch) {
            (PromptSource::Mix(mix), _) => {
                let place = mix.class_of(number, self.random(Purpose::Class, 0, 0).f64());
                let mut conversation = self.classes[place].begin(number);
                conversation.settings.model.clone_from(&mix.classes[place].model);
                conversation
            }
            (_, Some(inputs)) => self.batch(number, inputs.into()),
            (_, None) => self.first_turn(number),
        }
    }

    /// Each input is what a conversation would begin with.
    fn batch(&self, number: u64, inputs: u64) -> Conversation {
        let as_one_input = |mut one: Conversation| {
            if one.messages.len() > 1 {
                let text = Vec::from_iter(one.messages.iter().map(Message::text)).join("\n");
                one.messages = vec![Message::new(Message::USER, text)];
            }
            Conversation { turns: 1, ..one }
        };
        let each = (0..inputs).map(|place| as_one_input(self.first_turn(number * inputs + place)));
        let joined = each.reduce(|mut all, one| {
            all.messages.extend(one.messages);
            let sum = all.prompt_tokens.zip(one.prompt_tokens);
            Conversation { prompt_tokens: sum.map(|(all, one)| all.saturating_add(one)), ..all }
        });
        joined.expect("a batch has an input")
    }

    fn first_turn(&self, number: u64) -> Conversation {
        let workload = self.workload();
        let Workload { words, sizing, .. } = workload;
        let mut next = Conversation {
            messages: Vec::new(),
            settings: RequestSettings::default(),
            prompt_tokens: None,
            output_tokens: 0,
            earlier_turns: 0,
            class: self.class,
            start: None,
            turns: workload.turns,
            entry: 0,
            pass: 0,
            prefix: String::new(),
            random: self.random(Purpose::Conversation, 0, number),
        };
        match &workload.source {
            PromptSource::Random { isl, osl } => {
                let (isl, osl) = (isl.draw(&mut next.random), osl.draw(&mut next.random));
                let text = words.text(&mut next.random, sizing.words_in_prompt(isl));
                next.messages = vec![Message::new(Message::USER, text)];
                (next.prompt_tokens, next.output_tokens) = (Some(isl), osl);
            }
            PromptSource::File { file, osl } => {
                let count = self.order.len() as u64;
                next.entry = self.order[(number % count) as usize] as usize;
                next.pass = if workload.reuses_prompts { 0 } else { number / count };
                let entry = &file.entries[next.entry];
                next.turns = entry.turns();
                self.take_prompt(&mut next, entry, file);
                take_rest(&mut next, entry, *osl);
            }
            PromptSource::Mix(_) => unreachable!("a mix hands each conversation to a class"),
        }
        let mut added_tokens = workload.added_tokens;
        if let Some(prefixes) = workload.prefixes {
            let chosen = next.random.u32(..prefixes.count).into();
            let mut source = self.random(Purpose::Prefix, 0, chosen);
            next.prefix = words.text(&mut source, sizing.words_in(prefixes.tokens));
            next.messages[0].prepend(&next.prefix);
            added_tokens += prefixes.tokens;
        }
        if let Some((images, question)) = workload.images.zip(next.messages.last_mut()) {
            (0..images.count)
                .for_each(|_| question.attach_image(&images.size.draw(&mut next.random)));
        }
        Conversation {
            prompt_tokens: next.prompt_tokens.map(|tokens| tokens + added_tokens),
            ..next
        }
    }

    /// Makes the entry's prompt the whole of the conversation so far.
    fn take_prompt(&self, next: &mut Conversation, entry: &Entry, file: &PromptFile) {
        let Workload { words, sizing, reuses_prompts, .. } = self.workload();
        (next.messages, next.prompt_tokens) = match &entry.prompt {
            Prompt::Messages(messages) => {
                let mut messages = messages.clone();
                if !reuses_prompts {
                    // One salt for a whole pass: prompts still share what they share in the file.
                    let mut source = self.random(Purpose::Salt, next.pass, 0);
                    messages[0].prepend(&(words.text(&mut source, MIN_PROMPT_WORDS) + "\n"));
                }
                (messages, None)
            }
            Prompt::Random { tokens, blocks } => {
                let (mut text, mut left) = (String::new(), sizing.words_in_prompt(*tokens));
                for &block in blocks {
                    let count = sizing.words_in(file.block_tokens).min(left);
                    text += &words.text(&mut self.random(Purpose::Block, next.pass, block), count);
                    left -= count;
                }
                text += &words.text(&mut next.random, left);
                (vec![Message::new(Message::USER, text)], Some(*tokens))
            }
        };
    }

    /// Adds the server's own answer, which its prefix cache will know, and the next question.
    pub fn next_turn(&self, mut next: Conversation, answer: String) -> Conversation {
        if let Some(script) = next.class.and_then(|place| self.classes.get(place)) {
            return script.next_turn(next, answer);
        }
        let Workload { words, sizing, source, .. } = self.workload();
        let answer = if answer.trim().is_empty() { EMPTY_ANSWER.to_owned() } else { answer };
        next.messages.push(Message::new(Message::ASSISTANT, answer));
        let turn = next.earlier_turns as usize;
        let question_of = |tokens, random: &mut Rng| {
            Message::new(Message::USER, words.text(random, sizing.words_in_later_turn(tokens)))
        };
        match source {
            PromptSource::Random { isl, osl } => {
                let (isl, osl) = (isl.draw(&mut next.random), osl.draw(&mut next.random));
                next.messages.push(question_of(isl, &mut next.random));
                next.output_tokens = osl;
            }
            PromptSource::File { file, osl } => {
                let first = &file.entries[next.entry];
                if let Some((question, tokens)) = first.later_turns.get(turn) {
                    next.messages.push(question.clone());
                    next.output_tokens = osl.map_or(*tokens, |osl| osl.draw(&mut next.random));
                } else {
                    let entry = &first.session[turn - first.later_turns.len()];
                    match &entry.prompt {
                        _ if entry.has_own_history() => {
                            self.take_prompt(&mut next, entry, file);
                            next.messages[0].prepend(&next.prefix);
                        }
                        Prompt::Messages(messages) => next.messages.extend_from_slice(messages),
                        Prompt::Random { tokens, .. } => {
                            next.messages.push(question_of(*tokens, &mut next.random));
                        }
                    }
                    take_rest(&mut next, entry, *osl);
                    next.start = Some(entry.delay.map_or(Start::At(entry.at), Start::After));
                }
            }
            PromptSource::Mix(_) => unreachable!("a mix hands each conversation to a class"),
        }
        Conversation { prompt_tokens: None, earlier_turns: next.earlier_turns + 1, ..next }
    }
}

/// Takes all of an entry but its prompt.
fn take_rest(next: &mut Conversation, entry: &Entry, osl: Option<Lengths>) {
    let osl = osl.map(|osl| osl.draw(&mut next.random)).or(entry.output_tokens);
    next.output_tokens = osl.expect("entries without a length were left out");
    next.settings.fields.clone_from(&entry.settings);
}

//! One request of a file, or one conversation, under the names that the usual data sets use.

use std::hash::Hasher;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use twox_hash::XxHash64;

use super::chat::{self, Chat};
use super::rows::Row;
use super::unused::Unused;
use super::{Usage, extras};
use crate::engine::workload::MAX_TOKENS;
use crate::protocol::Message;

/// The last ones are those of MATH, LiveCodeBench, FLAN and CNN/DailyMail.
const TEXT: [&str; 9] = [
    "prompt",
    "text",
    "text_input",
    "question",
    "input",
    "problem",
    "question_content",
    "inputs",
    "article",
];
/// A recorded answer, which gives the length of the one to ask for.
const ANSWER: [&str; 7] =
    ["answer", "output", "response", "completion", "solution", "targets", "highlights"];
const SYSTEM: [&str; 2] = ["system", "system_prompt"];
/// The questions of one conversation, in MT-Bench, Arena-Hard and Spec-Bench.
const QUESTIONS: &str = "turns";
const INSTRUCTION: &str = "instruction";
/// The document that a question is about, in LongBench, SQuAD and Dolly.
const CONTEXT: &str = "context";
const LOGGED_REQUEST: &str = "messages";
const CHATS: [&str; 3] = [LOGGED_REQUEST, "conversations", "conversation"];
/// After ours: Mooncake's, Azure's, BurstGPT's, Vidur's and vLLM's.
const PROMPT_TOKENS: [&str; 9] = [
    "prompt_tokens",
    "input_tokens",
    "isl",
    "input_length",
    "contexttokens",
    "request_tokens",
    "num_prefill_tokens",
    "input_len",
    "prompt_len",
];
const OUTPUT_TOKENS: [&str; 12] = [
    "output_tokens",
    "max_tokens",
    "max_completion_tokens",
    "completion_tokens",
    "output_tokens_count",
    "osl",
    "output_length",
    "generatedtokens",
    "response_tokens",
    "num_decode_tokens",
    "output_len",
    "max_output_tokens",
];
/// Without a tokenizer: English prose, and the denser text that must still fit the context.
const USUAL_BYTES_PER_TOKEN: usize = 4;
const FEWEST_BYTES_PER_TOKEN: usize = 3;

#[derive(Debug, PartialEq)]
pub enum Prompt {
    Messages(Vec<Message>),
    /// Prompts with the same first blocks begin with the same words.
    Random {
        tokens: u32,
        blocks: Vec<u64>,
    },
}

#[derive(Debug)]
pub struct Entry {
    pub line: u64,
    /// In a trace, from its first request.
    pub at: Duration,
    pub prompt: Prompt,
    pub output_tokens: Option<u32>,
    /// Each question, and the length of its answer.
    pub later_turns: Vec<(Message, u32)>,
    /// Whether its dialogue goes on beyond `later_turns`.
    pub has_unsent_questions: bool,
    /// Of all its turns' own text. Without a tokenizer, a high estimate.
    pub prompt_tokens: u32,
    pub settings: Vec<(&'static str, Value)>,
    /// The later requests of its session.
    pub session: Vec<Entry>,
    /// For one of those, the wait after the answer before it. Without one, it is due `at` its time.
    pub delay: Option<Duration>,
    /// Whether the file gives it as a whole chat, rather than as a question.
    is_logged: bool,
}

/// Whether a field of this name can give a request's prompt.
pub fn is_a_source(name: &str) -> bool {
    [&TEXT[..], &CHATS, &[INSTRUCTION, QUESTIONS], &PROMPT_TOKENS].concat().contains(&name)
}

/// A list under a name for text is a chat too, as in TRL's data sets.
fn chat_of(row: &Row) -> Option<(&'static str, Value)> {
    let as_list = |value: &Value| Some(extras::typed(value)).filter(Value::is_array);
    let named = row.get(&CHATS).map(|(name, list)| (name, extras::typed(list)));
    let as_text = || {
        let is_chat = |list: &Value| list[0].get("role").is_some();
        let list = |value: &Value| as_list(value).filter(|it| value.is_array() && is_chat(it));
        Some((LOGGED_REQUEST, TEXT.iter().find_map(|name| row.read(name, list))?))
    };
    named.or_else(as_text)
}

fn questions_of(row: &Row) -> Option<Vec<Message>> {
    row.read(QUESTIONS, |turns| {
        let text = |turn: &Value| Some(turn.as_str().or(turn["content"].as_str())?.to_owned());
        let question = |turn| Some(Message::new(Message::USER, text(turn)?));
        extras::typed(turns).as_array().filter(|it| !it.is_empty())?.iter().map(question).collect()
    })
}

impl Entry {
    /// Returns `None` for a row that asks nothing, as data sets and traces have a few of.
    /// The messages that are not sent, and the fields in them, are added to `unused`.
    pub fn from_row(
        line: u64,
        row: &Row,
        usage: Usage,
        unused: &mut Unused,
    ) -> Result<Option<Self>> {
        let count = |text: &str, bytes_per_token| {
            let counted = usage.tokenizer.and_then(|tokenizer| tokenizer.count(text));
            counted.unwrap_or(text.len().div_ceil(bytes_per_token) as u32).clamp(1, MAX_TOKENS)
        };
        let answer_length = |answer: &str| count(answer, USUAL_BYTES_PER_TOKEN);
        let mut output_tokens = tokens(row, &OUTPUT_TOKENS)?;
        let (mut later_turns, mut has_unsent_questions) = (Vec::new(), false);
        let listed_chat = chat_of(row);
        let mut prompt = if let Some((name, list)) = &listed_chat {
            let name = *name;
            let messages = chat::messages(name, list, unused);
            let messages = messages.with_context(|| {
                format!(r#"{name} must be a list such as [{{"role": "user", "content": "Hello"}}]"#)
            })?;
            let chat = match name {
                LOGGED_REQUEST => Chat::from_logged_request(messages),
                _ => Chat::from_dialogue(messages, usage.turns, &mut unused.roles),
            };
            let Some(chat) = chat else { return Ok(None) };
            output_tokens =
                output_tokens.or_else(|| chat.first_answer.as_deref().map(answer_length));
            let turns = chat.later_turns.into_iter();
            later_turns.extend(turns.map(|(question, answer)| (question, answer_length(&answer))));
            has_unsent_questions = chat.has_unsent_questions;
            Prompt::Messages(chat.opening)
        } else if let Some(instruction) = row.text(INSTRUCTION) {
            // Alpaca's layout.
            output_tokens = output_tokens.or_else(|| row.text("output").map(answer_length));
            question_in_context(row, &[Some(instruction), row.text("input")])
        } else if let Some((name, text)) = row.get(&TEXT) {
            let text = text.as_str().with_context(|| format!("{name} must be text"))?;
            question_in_context(row, &[Some(text)])
        } else if let Some(tokens) = tokens(row, &PROMPT_TOKENS)? {
            Prompt::Random { tokens, blocks: blocks(row)? }
        } else if let Some(mut questions) = questions_of(row) {
            let later = questions.split_off(1);
            has_unsent_questions = later.len() >= usage.turns as usize;
            let asked = later.into_iter().take(usage.turns as usize - 1);
            later_turns.extend(asked.map(|question| (question, output_tokens.unwrap_or(0))));
            Prompt::Messages(questions)
        } else if row.has_any(&TEXT) {
            // LongBench's documents to summarise come with an empty question.
            question_in_context(row, &[])
        } else if row.has_any(&PROMPT_TOKENS) {
            return Ok(None);
        } else {
            bail!(
                "it has no prompt, messages, conversations or input_length, but {:.200}. Name the \
                 prompt's column with --column 'HEADING=prompt'",
                format!("{:?}", Vec::from_iter(row.headings()))
            );
        };
        if output_tokens.is_none() && usage.needs_output_lengths {
            output_tokens = ANSWER.iter().find_map(|name| row.text(name)).map(answer_length);
        }
        if let Prompt::Messages(messages) = &mut prompt
            && usage.endpoint.generates()
            && messages.iter().all(|message| message.role() != chat::SYSTEM)
            && let Some(system) = SYSTEM.iter().find_map(|name| row.text(name))
        {
            messages.insert(0, Message::new(chat::SYSTEM, system.to_owned()));
        }
        if let Prompt::Messages(messages) = &mut prompt
            && let Some(question) =
                messages.last_mut().filter(|_| usage.endpoint.sends_whole_messages)
        {
            match extras::images(row, usage.folder.unwrap_or(Path::new(""))) {
                Ok(images) => images.iter().for_each(|url| question.attach_image(url)),
                Err(error) => unused.add_image(line, &error),
            }
        }
        let settings = extras::settings(row, usage.endpoint);
        let prompt_tokens = match &prompt {
            Prompt::Random { tokens, .. } => *tokens,
            Prompt::Messages(messages) => {
                let questions = later_turns.iter().map(|(question, _)| question);
                let texts = messages.iter().chain(questions).map(Message::text);
                // Tools are written into the prompt.
                let tools = settings.iter().filter(|(name, _)| *name == "tools");
                let texts = texts.chain(tools.map(|(_, tools)| tools.to_string()));
                texts.map(|text| count(&text, FEWEST_BYTES_PER_TOKEN)).fold(0, u32::saturating_add)
            }
        };
        let is_blank = |message: &Message| {
            message.0["content"].as_str().is_some_and(|text| text.trim().is_empty())
        };
        let is_empty =
            matches!(&prompt, Prompt::Messages(messages) if messages.iter().all(is_blank));
        let asks_something = prompt_tokens > 0
            && !is_empty
            && (output_tokens != Some(0) || !usage.needs_output_lengths);
        if !usage.needs_output_lengths {
            output_tokens = None;
            later_turns.iter_mut().for_each(|(_, tokens)| *tokens = 0);
        }
        let entry = Self {
            line,
            at: Duration::ZERO,
            prompt,
            output_tokens,
            later_turns,
            has_unsent_questions,
            prompt_tokens,
            settings,
            session: Vec::new(),
            delay: None,
            is_logged: listed_chat.is_some(),
        };
        Ok(asks_something.then_some(entry))
    }

    pub fn turns(&self) -> u32 {
        1 + (self.later_turns.len() + self.session.len()) as u32
    }

    /// It, and then the later requests of its session.
    pub fn requests(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.session)
    }

    /// Whether its prompt already holds the earlier turns of its session, as a logged chat and a
    /// list of block hashes do.
    pub fn has_own_history(&self) -> bool {
        let is_whole_chat =
            |first: &Message| first.role() != Message::TOOL && self.opening().len() > 1;
        self.has_blocks() || (self.is_logged && self.opening().first().is_some_and(is_whole_chat))
    }

    /// The messages that the file itself gives.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        let questions = self.later_turns.iter().map(|(question, _)| question);
        self.opening().iter().chain(questions)
    }

    fn opening(&self) -> &[Message] {
        match &self.prompt {
            Prompt::Messages(messages) => messages,
            Prompt::Random { .. } => &[],
        }
    }

    pub fn has_blocks(&self) -> bool {
        matches!(&self.prompt, Prompt::Random { blocks, .. } if !blocks.is_empty())
    }

    /// The tokens of the whole conversation, with answers of `osl` if that is given.
    pub fn size(&self, osl: Option<u32>) -> u64 {
        let grow = |so_far: &mut u64, request: &Self| {
            *so_far = request.own_size(osl) + if request.has_own_history() { 0 } else { *so_far };
            Some(*so_far)
        };
        self.requests().scan(0, grow).max().unwrap_or(0)
    }

    fn own_size(&self, osl: Option<u32>) -> u64 {
        let answers = self
            .later_turns
            .iter()
            .map(|&(_, tokens)| tokens)
            .chain([self.output_tokens.unwrap_or(0)]);
        u64::from(self.prompt_tokens)
            + answers.map(|tokens| u64::from(osl.unwrap_or(tokens))).sum::<u64>()
    }

    /// Workloads are matched by this hash, so it must stay the same in every release. That is why
    /// roles and attachments enter it only where a chat is more than plain, alternating text.
    pub fn hash_into(&self, hasher: &mut XxHash64) {
        self.messages().for_each(|message| hasher.write(message.text().as_bytes()));
        let mut numbers = vec![self.at.as_millis() as u64, self.output_tokens.unwrap_or(0).into()];
        if let Prompt::Random { tokens, blocks } = &self.prompt {
            numbers.extend(blocks.iter().copied().chain([u64::from(*tokens)]));
        }
        numbers.extend(self.later_turns.iter().map(|&(_, tokens)| u64::from(tokens)));
        numbers.iter().for_each(|number| hasher.write(&number.to_le_bytes()));
        if !chat::has_usual_roles(self.opening()) || self.messages().any(chat::has_attachments) {
            self.messages().for_each(|message| hasher.write(chat::identity(message).as_bytes()));
        }
        for (name, value) in &self.settings {
            let mut value = value.clone();
            value.sort_all_objects();
            hasher.write(format!("{name}={value}").as_bytes());
        }
        for later in &self.session {
            hasher.write(&[u8::from(later.delay.is_some())]);
            later.hash_into(hasher);
        }
    }
}

/// One user message. The context comes first, so questions on one document share a prefix.
fn question_in_context(row: &Row, question: &[Option<&str>]) -> Prompt {
    let context = row.read(CONTEXT, |context| match context {
        Value::Array(passages) => passages.iter().map(Value::as_str).collect(),
        _ => Some(vec![context.as_str()?]),
    });
    let context = context.into_iter().flatten().filter(|passage| !passage.trim().is_empty());
    let parts: Vec<&str> = context.chain(question.iter().flatten().copied()).collect();
    Prompt::Messages(vec![Message::new(Message::USER, parts.join("\n\n"))])
}

fn tokens(row: &Row, names: &[&str]) -> Result<Option<u32>> {
    let Some((name, value)) = row.get(names) else { return Ok(None) };
    // "1.000" is a thousand in half the world, and data frames write whole numbers as "1000.0".
    let from_text =
        |text: &str| text.trim().trim_end_matches(".0").parse::<u32>().ok().map(f64::from);
    let number = value.as_f64().or_else(|| from_text(value.as_str()?));
    match number
        .filter(|number| number.fract() == 0.0 && (0.0..=MAX_TOKENS.into()).contains(number))
    {
        Some(number) => Ok(Some(number as u32)),
        None => bail!(
            "{name} is {value:.40}. Write a whole number up to {MAX_TOKENS}, without separators",
            value = value.to_string()
        ),
    }
}

fn blocks(row: &Row) -> Result<Vec<u64>> {
    let Some((name, list)) = row.get(&["hash_ids"]) else { return Ok(Vec::new()) };
    // In a table, the list is the text of a cell.
    let in_cell = list.as_str().and_then(|text| serde_json::from_str(text).ok());
    let list: &Value = in_cell.as_ref().unwrap_or(list);
    let id = |id: &Value| XxHash64::oneshot(0, id.to_string().as_bytes());
    Ok(list.as_array().with_context(|| format!("{name} must be a list"))?.iter().map(id).collect())
}

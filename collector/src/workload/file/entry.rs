//! One request of a file, or one conversation, under the names that the usual data sets use.

use std::hash::Hasher;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;
use twox_hash::XxHash64;

use super::Usage;
use super::rows::Row;
use crate::openai::Message;
use crate::workload::MAX_TOKENS;

const TEXT: [&str; 5] = ["prompt", "text", "text_input", "question", "input"];
const INSTRUCTION: &str = "instruction";
const MESSAGES: [&str; 1] = ["messages"];
const DIALOGUE: [&str; 2] = ["conversations", "conversation"];
/// After ours: Mooncake's, Azure's and BurstGPT's.
const PROMPT_TOKENS: [&str; 6] =
    ["prompt_tokens", "input_tokens", "isl", "input_length", "contexttokens", "request_tokens"];
const OUTPUT_TOKENS: [&str; 9] = [
    "output_tokens",
    "max_tokens",
    "max_completion_tokens",
    "completion_tokens",
    "output_tokens_count",
    "osl",
    "output_length",
    "generatedtokens",
    "response_tokens",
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
    pub later_turns: Vec<(String, u32)>,
    /// Of all its turns' own text. Without a tokenizer, a high estimate.
    pub prompt_tokens: u32,
}

pub fn names_a_prompt(name: &str) -> bool {
    TEXT.contains(&name) || name == INSTRUCTION || PROMPT_TOKENS.contains(&name)
}

impl Entry {
    /// `None` for a row that asks nothing, as data sets and traces have a few of.
    pub fn from_row(line: u64, row: &Row, usage: Usage) -> Result<Option<Self>> {
        let count = |text: &str, bytes_per_token| {
            let counted = usage.tokenizer.and_then(|tokenizer| tokenizer.count(text));
            counted.unwrap_or(text.len().div_ceil(bytes_per_token) as u32).clamp(1, MAX_TOKENS)
        };
        let mut output_tokens = tokens(row, &OUTPUT_TOKENS)?;
        let mut later_turns = Vec::new();
        let text_of = |name| row.get(&[name])?.1.as_str();
        let prompt = if let Some((name, list)) = row.get(&MESSAGES).or(row.get(&DIALOGUE)) {
            let mut messages = messages(list).with_context(|| {
                format!(r#"{name} must be a list such as [{{"role": "user", "content": "Hello"}}]"#)
            })?;
            let is_question = |message: &Message| message.role() == Message::USER;
            let opening_len = if MESSAGES.contains(&name) {
                // A logged request is sent whole. Only an answer at its end is not part of it.
                messages.iter().rposition(|message| message.role() != Message::ASSISTANT)
            } else {
                // Dialogues that were split for training may begin with an answer.
                let first_question = messages.iter().position(is_question).unwrap_or(0);
                messages
                    .extract_if(..first_question, |m| m.role() == Message::ASSISTANT)
                    .for_each(drop);
                messages.iter().position(is_question)
            };
            let Some(last) = opening_len else { return Ok(None) };
            let rest = messages.split_off(last + 1);
            let answer_length = |message: &Message| {
                let text = message.text();
                (message.role() == Message::ASSISTANT && !text.is_empty())
                    .then(|| count(&text, USUAL_BYTES_PER_TOKEN))
            };
            output_tokens = output_tokens.or_else(|| answer_length(rest.first()?));
            let pairs =
                rest.get(1..).unwrap_or_default().chunks_exact(2).take(usage.turns as usize - 1);
            later_turns.extend(pairs.map_while(|pair| {
                Some((is_question(&pair[0]).then(|| pair[0].text())?, answer_length(&pair[1])?))
            }));
            Prompt::Messages(messages)
        } else if let Some(instruction) = text_of(INSTRUCTION) {
            // Alpaca's layout.
            output_tokens =
                output_tokens.or_else(|| Some(count(text_of("output")?, USUAL_BYTES_PER_TOKEN)));
            let parts: Vec<&str> = [instruction].into_iter().chain(text_of("input")).collect();
            Prompt::Messages(vec![Message::new(Message::USER, parts.join("\n\n"))])
        } else if let Some((name, text)) = row.get(&TEXT) {
            let text = text.as_str().with_context(|| format!("{name} must be text"))?;
            Prompt::Messages(vec![Message::new(Message::USER, text.to_owned())])
        } else if let Some(tokens) = tokens(row, &PROMPT_TOKENS)? {
            Prompt::Random { tokens, blocks: blocks(row)? }
        } else if row.has_any(&TEXT) {
            return Ok(None);
        } else {
            bail!("it has no prompt, messages, conversations or input_length. Add one");
        };
        let prompt_tokens = match &prompt {
            Prompt::Random { tokens, .. } => *tokens,
            Prompt::Messages(messages) => {
                let texts = messages
                    .iter()
                    .map(Message::text)
                    .chain(later_turns.iter().map(|(text, _)| text.clone()));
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
        let entry =
            Self { line, at: Duration::ZERO, prompt, output_tokens, later_turns, prompt_tokens };
        Ok(asks_something.then_some(entry))
    }

    pub fn has_blocks(&self) -> bool {
        matches!(&self.prompt, Prompt::Random { blocks, .. } if !blocks.is_empty())
    }

    /// The tokens of the whole conversation, with answers of `osl` if that is given.
    pub fn size(&self, osl: Option<u32>) -> u64 {
        let own = self
            .later_turns
            .iter()
            .map(|&(_, tokens)| tokens)
            .chain([self.output_tokens.unwrap_or(0)]);
        u64::from(self.prompt_tokens) + own.map(|own| u64::from(osl.unwrap_or(own))).sum::<u64>()
    }

    /// Workloads are matched by this hash, so it must stay the same in every release.
    pub fn hash_into(&self, hasher: &mut XxHash64) {
        let mut numbers = vec![self.at.as_millis() as u64, self.output_tokens.unwrap_or(0).into()];
        match &self.prompt {
            Prompt::Messages(messages) => {
                messages.iter().for_each(|m| hasher.write(m.text().as_bytes()))
            }
            Prompt::Random { tokens, blocks } => {
                numbers.extend(blocks.iter().copied().chain([u64::from(*tokens)]))
            }
        }
        for (question, tokens) in &self.later_turns {
            hasher.write(question.as_bytes());
            numbers.push((*tokens).into());
        }
        numbers.iter().for_each(|number| hasher.write(&number.to_le_bytes()));
    }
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

/// OpenAI's messages as they are, and ShareGPT's turned into them.
fn messages(list: &Value) -> Option<Vec<Message>> {
    let convert = |item: &Value| {
        if item["role"].is_string() {
            return Some(Message(item.clone()));
        }
        let role = match item["from"].as_str()?.to_lowercase().as_str() {
            "human" | "user" => Message::USER,
            "system" => "system",
            _ => Message::ASSISTANT,
        };
        Some(Message::new(role, item["value"].as_str()?.to_owned()))
    };
    list.as_array()?.iter().map(convert).collect()
}

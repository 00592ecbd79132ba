//! A file's chats: which messages make the first request, and which make later turns.

use serde_json::{Map, Value};

use super::rows::is_empty;
use crate::openai::Message;

const SYSTEM: &str = "system";
/// The fields beside `role` and `content` that servers put into the prompt. Data sets add others,
/// such as a message's language, which change nothing.
const ATTACHMENT_FIELDS: [&str; 9] = [
    "audio",
    "function_call",
    "images",
    "name",
    "reasoning",
    "reasoning_content",
    "tool_call_id",
    "tool_calls",
    "tools",
];

pub struct Chat {
    /// The messages of the first request.
    pub opening: Vec<Message>,
    pub first_answer: Option<String>,
    /// Each later question, and its recorded answer.
    pub later_turns: Vec<(Message, String)>,
    pub has_unsent_questions: bool,
}

impl Chat {
    /// A logged request is sent whole. Only an answer at its end is not part of it.
    pub fn from_logged_request(messages: Vec<Message>) -> Option<Self> {
        let last = messages.iter().rposition(|message| message.role() != Message::ASSISTANT)?;
        Some(Self::split(messages, last + 1, 1))
    }

    /// A dialogue is sent a question at a time, up to `turns` of them.
    pub fn from_dialogue(mut messages: Vec<Message>, turns: u32) -> Option<Self> {
        // Dialogues that were split for training may begin with an answer.
        let first_question = messages.iter().position(is_question)?;
        let is_answer = |message: &mut Message| message.role() == Message::ASSISTANT;
        let stray_answers = messages.extract_if(..first_question, is_answer).count();
        Some(Self::split(messages, first_question - stray_answers + 1, turns))
    }

    fn split(mut opening: Vec<Message>, opening_len: usize, turns: u32) -> Self {
        let rest = opening.split_off(opening_len);
        let pairs = rest.get(1..).unwrap_or_default().chunks_exact(2).take(turns as usize - 1);
        let later_turns: Vec<_> =
            pairs.map_while(|pair| later_question(&pair[0]).zip(answer_text(&pair[1]))).collect();
        let questions = rest.iter().filter(|message| message.role() != Message::ASSISTANT).count();
        Self {
            opening,
            first_answer: rest.first().and_then(answer_text),
            has_unsent_questions: questions > later_turns.len(),
            later_turns,
        }
    }
}

fn is_question(message: &Message) -> bool {
    message.role() == Message::USER
}

fn later_question(message: &Message) -> Option<Message> {
    is_question(message).then(|| message.clone())
}

fn answer_text(message: &Message) -> Option<String> {
    Some(message.text()).filter(|text| message.role() == Message::ASSISTANT && !text.is_empty())
}

/// Takes OpenAI's messages as they are, and turns ShareGPT's into them. `on_unused` gets the name
/// of each field that is lost that way. Returns `None` if `list` is neither.
pub fn messages(list: &Value, mut on_unused: impl FnMut(&str)) -> Option<Vec<Message>> {
    let convert = |item: &Value| {
        if item["role"].is_string() {
            return Some(Message(item.clone()));
        }
        let role = match item["from"].as_str()?.to_lowercase().as_str() {
            "human" | "user" => Message::USER,
            SYSTEM => SYSTEM,
            _ => Message::ASSISTANT,
        };
        for (name, value) in item.as_object()? {
            if name != "from" && name != "value" && !is_empty(value) {
                on_unused(name);
            }
        }
        Some(Message::new(role, item["value"].as_str()?.to_owned()))
    };
    list.as_array()?.iter().map(convert).collect()
}

/// Names what a message holds besides text: its kinds of content, such as `image_url`, and fields
/// such as `tool_calls`.
pub fn attachments(message: &Message) -> impl Iterator<Item = &str> {
    let parts = message.0["content"].as_array().into_iter().flatten();
    let kinds = parts.filter(|part| !part["text"].is_string());
    let kinds = kinds.map(|part| part["type"].as_str().unwrap_or("content"));
    kinds.chain(ATTACHMENT_FIELDS.into_iter().filter(|&field| !is_empty(&message.0[field])))
}

pub fn has_attachments(message: &Message) -> bool {
    attachments(message).next().is_some()
}

/// Whether questions and answers alternate and end in a question, after at most one system
/// message. For any number of messages, only one order of roles does that.
pub fn has_usual_roles(messages: &[Message]) -> bool {
    messages.iter().enumerate().all(|(position, message)| {
        let is_question = (messages.len() - position) % 2 == 1;
        let otherwise = if position == 0 { SYSTEM } else { Message::ASSISTANT };
        message.role() == if is_question { Message::USER } else { otherwise }
    })
}

/// All of a message that reaches the prompt, written the same however the file orders its fields.
pub fn identity(message: &Message) -> String {
    let fields = ["role", "content"].into_iter().chain(ATTACHMENT_FIELDS);
    let filled = fields.filter(|&field| !is_empty(&message.0[field]));
    let kept: Map<_, _> =
        filled.map(|field| (field.to_owned(), message.0[field].clone())).collect();
    let mut kept = Value::Object(kept);
    kept.sort_all_objects();
    kept.to_string()
}

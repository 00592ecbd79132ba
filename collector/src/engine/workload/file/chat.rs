//! A file's chats: which messages make the first request, and which make later turns.

use serde_json::{Map, Value};

use super::rows::is_empty;
use super::unused::{Names, Unused};
use crate::protocol::Message;

pub const SYSTEM: &str = "system";
/// ShareGPT's names for a call of a tool and for its result. Any other unknown speaker is a model.
const TOOL_SPEAKERS: [&str; 8] = [
    "function",
    "function_call",
    "function_response",
    "ipython",
    "observation",
    "tool",
    "tool_call",
    "tool_response",
];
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
    pub fn from_logged_request(mut messages: Vec<Message>) -> Option<Self> {
        let last = messages.iter().rposition(|message| message.role() != Message::ASSISTANT)?;
        let first_answer = messages.split_off(last + 1).first().and_then(answer_text);
        Some(Self {
            opening: messages,
            first_answer,
            later_turns: Vec::new(),
            has_unsent_questions: false,
        })
    }

    /// A dialogue is sent a question at a time, up to `turns` of them. `unsent` gets the role of
    /// each message that is passed over on the way.
    pub fn from_dialogue(
        mut opening: Vec<Message>,
        turns: u32,
        unsent: &mut Names,
    ) -> Option<Self> {
        let rest = opening.split_off(opening.iter().position(is_question)? + 1);
        // Dialogues that were split for training may begin with an answer.
        let stray_answers = opening.extract_if(.., |message| message.role() == Message::ASSISTANT);
        stray_answers.for_each(|answer| unsent.add(answer.role()));

        let mut answers = rest.split(is_question).map(|replies| answer_among(replies, unsent));
        let first_answer = answers.next().flatten();
        let questions = || rest.iter().filter(|message| is_question(message));
        let asked = questions().take(turns as usize - 1).zip(answers);
        let later_turns =
            Vec::from_iter(asked.map_while(|(question, answer)| Some((question.clone(), answer?))));
        let has_unsent_questions = questions().count() > later_turns.len();
        Some(Self { opening, first_answer, later_turns, has_unsent_questions })
    }
}

/// The first answer in what follows a question. `unsent` gets the roles of the other messages.
fn answer_among(replies: &[Message], unsent: &mut Names) -> Option<String> {
    let mut answer = None;
    for message in replies {
        match answer_text(message) {
            Some(text) if answer.is_none() => answer = Some(text),
            _ if message.text().is_empty() && !has_attachments(message) => {}
            _ => unsent.add(message.role()),
        }
    }
    answer
}

fn is_question(message: &Message) -> bool {
    message.role() == Message::USER
}

fn answer_text(message: &Message) -> Option<String> {
    Some(message.text()).filter(|text| message.role() == Message::ASSISTANT && !text.is_empty())
}

/// Takes OpenAI's messages as they are, and turns ShareGPT's into them. `unused` gets the fields
/// and turns that are lost that way. Returns `None` if the list under `key` is neither.
pub fn messages(key: &str, list: &Value, unused: &mut Unused) -> Option<Vec<Message>> {
    let mut messages = Vec::new();
    for item in list.as_array()? {
        if item["role"].is_string() {
            messages.push(Message(item.clone()));
            continue;
        }
        let role = match item["from"].as_str()?.to_lowercase().as_str() {
            "human" | "user" => Message::USER,
            SYSTEM => SYSTEM,
            speaker if TOOL_SPEAKERS.contains(&speaker) => {
                unused.roles.add(speaker);
                continue;
            }
            _ => Message::ASSISTANT,
        };
        for (name, value) in item.as_object()? {
            if name != "from" && name != "value" && !is_empty(value) {
                unused.fields.add(&format!("{key}.{name}"));
            }
        }
        messages.push(Message::new(role, item["value"].as_str()?.to_owned()));
    }
    Some(messages)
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

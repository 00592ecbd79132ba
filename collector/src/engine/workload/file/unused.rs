//! The warnings about what a file holds and a run does not send.

use std::collections::BTreeSet;

use servescope_results::model::format;

use super::{Entry, chat};
use crate::protocol::Endpoint;

const MOST_NAMES_SHOWN: usize = 30;
const LONGEST_NAME_SHOWN: usize = 40;

/// The names of what a file's requests hold and a run does not use.
#[derive(Default)]
pub struct Unused {
    pub fields: Names,
    /// Of the messages that are passed over in a chat.
    pub roles: Names,
    pub repeated_keys: Names,
    /// How many requests have an image that cannot be sent, and why the first cannot.
    images: Option<(usize, String)>,
}

#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    pub fn add(&mut self, name: &str) {
        if !self.0.contains(name) {
            self.0.insert(name.to_owned());
        }
    }

    fn quoted(&self) -> Option<String> {
        quoted_list(self.0.iter().map(String::as_str))
    }
}

impl Unused {
    pub fn add_image(&mut self, line: u64, error: &anyhow::Error) {
        self.images.get_or_insert_with(|| (0, format!("On line {line}, {error:#}"))).0 += 1;
    }

    pub fn warnings(&self) -> [Option<String>; 4] {
        [
            self.images.as_ref().map(|(count, first)| format!(
                "the images of {} are not sent, and only the text is. {first}. Give each picture's \
                 address, or its path from this file's folder",
                format::counted(*count, "request")
            )),
            self.fields.quoted().map(|names| format!(
                "these fields are not used: {names}. To send a setting with every request, pass \
                 --extra-body"
            )),
            self.roles.quoted().map(|roles| format!(
                "some messages from {roles} are not used, because a dialogue gives only its \
                 opening, its questions and one answer to each. To send a chat whole, write it in \
                 OpenAI's form under messages"
            )),
            self.repeated_keys.quoted().map(|keys| format!(
                "these keys have two values in one object, and only the last is used: {keys}. \
                 Give each request an object of its own"
            )),
        ]
    }
}

/// A completion's prompt is only text.
pub fn attachments(entries: &[Entry], endpoint: Endpoint) -> Option<String> {
    if endpoint.sends_whole_messages {
        return None;
    }
    let messages = entries.iter().flat_map(Entry::requests).flat_map(Entry::messages);
    let kinds: BTreeSet<&str> = messages.flat_map(chat::attachments).collect();
    Some(format!(
        "--endpoint {} sends only the text of messages, and not their {}. Pass \
         --endpoint chat to send them whole",
        endpoint.name,
        quoted_list(kinds.into_iter())?
    ))
}

pub fn later_questions(entries: &[Entry], turns: u32) -> Option<String> {
    let count = entries.iter().filter(|entry| entry.has_unsent_questions).count();
    (count > 0).then(|| {
        format!(
            "later questions of {} are not sent, because they are beyond --turns {turns} or have no \
             recorded answer",
            share(count, entries)
        )
    })
}

pub fn missing_turns(entries: &[Entry], turns: u32) -> Option<String> {
    let count = entries.iter().filter(|entry| entry.turns() < turns).count();
    match entries.iter().map(Entry::turns).max()? {
        _ if count == 0 => None,
        1 => Some(format!(
            "--turns {turns} has no effect, and each request is sent by itself. Later turns come \
             only from a conversations field with several questions and answers, from turns, or from a session_id"
        )),
        longest => Some(format!(
            "--turns {turns} is more than {} can fill. The longest has {longest} turns",
            share(count, entries)
        )),
    }
}

fn share(count: usize, entries: &[Entry]) -> String {
    format!("{} of {}", format::count(count), format::counted(entries.len(), "conversation"))
}

/// Returns `None` if there are no names.
fn quoted_list<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Option<String> {
    let others = names.len().saturating_sub(MOST_NAMES_SHOWN);
    let quote = |name| format!("{:?}", format!("{name:.LONGEST_NAME_SHOWN$}"));
    let mut shown: Vec<String> = names.take(MOST_NAMES_SHOWN).map(quote).collect();
    shown.extend((others > 0).then(|| format!("{} more", format::count(others))));
    (!shown.is_empty()).then(|| format::list(&shown))
}

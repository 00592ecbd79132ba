//! Our own questions. Stored scores are compared by their name, so any change to a question needs
//! a new [`BUILT_IN`] name. A test pins them.

use serde_json::{Value, json};
use servescope_results::model::quality::{BUILT_IN, Skill};
use twox_hash::XxHash64;

use super::{Expected, Question, QuestionSet};

/// With this many, a fall from 0.80 to 0.65 shows even if the two runs' mistakes are unrelated.
const QUESTIONS: usize = 400;
const ANSWER_TOKENS: u32 = 96;
/// The tokens of a recall question besides its filler, with a chat template.
const RECALL_OVERHEAD: u32 = 100;
const TOKENS_PER_SENTENCE: u32 = 8;
/// Recall questions have the workload's length until they have taken this many tokens, and a few
/// always do. The others are short, so that long workloads still take about a minute.
const RECALL_BUDGET: u32 = 400_000;
const FEWEST_LONG_RECALLS: u32 = 8;
const SHORT_RECALL: u32 = 500;

const COLOURS: [&str; 8] = ["red", "blue", "green", "black", "white", "brown", "yellow", "gray"];
const LOCKED: [&str; 10] =
    ["door", "gate", "safe", "locker", "box", "chest", "cabinet", "drawer", "garage", "cellar"];
const THINGS: [&str; 12] = [
    "boat", "horse", "chair", "book", "train", "bird", "lamp", "coat", "truck", "dog", "cup",
    "flag",
];
const PLACES: [&str; 10] =
    ["river", "hill", "school", "market", "bridge", "farm", "station", "park", "church", "lake"];
const NAMES: [&str; 12] = [
    "Maria", "Omar", "Chen", "Anna", "Ivan", "Priya", "Tom", "Lena", "Kofi", "Sara", "Hugo", "Mia",
];
const CITIES: [&str; 10] =
    ["Paris", "Rome", "Oslo", "Tokyo", "Cairo", "Lima", "Berlin", "Madrid", "Dublin", "Sydney"];

/// One question's random choices. They come from a hash, which no library's update can change.
struct Choices {
    question: u64,
    drawn: u64,
}

impl Choices {
    fn number(&mut self, range: std::ops::RangeInclusive<i64>) -> i64 {
        self.drawn += 1;
        let hash = XxHash64::oneshot(self.question, &self.drawn.to_le_bytes());
        range.start() + (hash % (range.end() - range.start() + 1) as u64) as i64
    }

    fn one_of(&mut self, words: &[&'static str]) -> &'static str {
        words[self.number(0..=words.len() as i64 - 1) as usize]
    }
}

/// `prompt_tokens` is the length of the workload's prompts.
pub fn set(prompt_tokens: u32) -> QuestionSet {
    let long_recalls = (RECALL_BUDGET / prompt_tokens.max(1)).max(FEWEST_LONG_RECALLS) as usize;
    let question = |place: usize| {
        let (choices, round) = (&mut Choices { question: place as u64, drawn: 0 }, place / 5);
        match Skill::of_question(place) {
            Skill::Arithmetic => arithmetic(choices, round),
            Skill::Recall if round < long_recalls => recall(choices, round, prompt_tokens),
            Skill::Recall => recall(choices, round, SHORT_RECALL.min(prompt_tokens)),
            Skill::Json => to_schema(choices, round),
            Skill::ToolCalls => tool_call(choices, round),
        }
    };
    QuestionSet {
        name: format!("{BUILT_IN} with recall of {prompt_tokens}"),
        questions: (0..QUESTIONS).map(question).collect(),
        answer_tokens: ANSWER_TOKENS,
    }
}

/// They range from trivial to hard, so that every model has some at the edge of what it can do.
fn arithmetic(choices: &mut Choices, round: usize) -> Question {
    let mut pair = |first, second| (choices.number(first), choices.number(second));
    let sum = |(a, b)| (format!("What is {a} + {b}?"), a + b);
    let product = |(a, b)| (format!("What is {a} times {b}?"), a * b);
    let (question, result) = match round % 8 {
        0 => sum(pair(2..=20, 2..=9)),
        1 => product(pair(2..=12, 2..=9)),
        2 => sum(pair(11..=99, 11..=99)),
        3 => {
            let (a, b) = pair(500..=999, 101..=499);
            (format!("What is {a} - {b}?"), a - b)
        }
        4 => product(pair(12..=99, 3..=9)),
        5 => sum(pair(10_000..=99_999, 10_000..=99_999)),
        6 => {
            let ((boxes, each), (lost, _)) = (pair(3..=9, 6..=24), pair(2..=15, 0..=0));
            let story = format!(
                "A shop has {boxes} boxes of {each} pens, and sells {lost} pens. How many pens are left?"
            );
            (story, boxes * each - lost)
        }
        _ => product(pair(101..=499, 12..=99)),
    };
    let prompt = format!("{question} Reply with the number only.");
    Question { prompt, tools: None, expected: Expected::Number(result as f64) }
}

/// Two other codes stand in the text too, so that copying any number is not enough.
fn recall(choices: &mut Choices, round: usize, tokens: u32) -> Question {
    let lock = |step: usize| {
        format!(
            "{} {}",
            COLOURS[(round + step) % COLOURS.len()],
            LOCKED[(round / COLOURS.len() + step) % LOCKED.len()]
        )
    };
    let codes = [0, 1, 2]
        .map(|step| (lock(step), choices.number(10_000..=99_999), choices.number(0..=100)));
    let sentence = |_| {
        let (colour, thing) = (choices.one_of(&COLOURS), choices.one_of(&THINGS));
        format!("The {colour} {thing} is near the {}.", choices.one_of(&PLACES))
    };
    let mut sentences = Vec::from_iter(
        (0..tokens.saturating_sub(RECALL_OVERHEAD) / TOKENS_PER_SENTENCE).map(sentence),
    );
    for (lock, code, depth) in &codes {
        sentences.insert(
            sentences.len() * *depth as usize / 100,
            format!("The code of the {lock} is {code}."),
        );
    }
    let (lock, code, _) = &codes[0];
    let prompt = format!(
        "{}\n\nWhat is the code of the {lock}? Reply with the number only.",
        sentences.join(" ")
    );
    Question { prompt, tools: None, expected: Expected::Number(*code as f64) }
}

/// The schema of an object that needs all of its fields.
fn schema(fields: &[(&str, &str)]) -> Value {
    let properties = fields.iter().map(|&(name, kind)| match kind {
        "array" => (name, json!({ "items": { "type": "integer" }, "type": kind })),
        _ => (name, json!({ "type": kind })),
    });
    let required = Vec::from_iter(fields.iter().map(|field| field.0));
    let mut schema = json!({ "properties": Value::from_iter(properties), "required": required, "type": "object" });
    schema.sort_all_objects();
    schema
}

fn to_schema(choices: &mut Choices, round: usize) -> Question {
    let (name, city, age) =
        (choices.one_of(&NAMES), choices.one_of(&CITIES), choices.number(18..=90));
    let (fields, facts, object): (&[_], _, _) = match round % 3 {
        0 => (
            &[("age", "integer"), ("name", "string")],
            format!("{name} is {age} years old."),
            json!({ "age": age, "name": name }),
        ),
        1 => {
            let is_member = choices.number(0..=1) == 1;
            let member = if is_member { "a member" } else { "not a member" };
            (
                &[
                    ("age", "integer"),
                    ("city", "string"),
                    ("is_member", "boolean"),
                    ("name", "string"),
                ],
                format!("{name} lives in {city}, is {age} years old, and is {member}."),
                json!({ "age": age, "city": city, "is_member": is_member, "name": name }),
            )
        }
        _ => {
            let [a, b, c] = [(); 3].map(|()| choices.number(10..=99));
            (
                &[("name", "string"), ("scores", "array")],
                format!("{name} scored {a}, then {b}, and then {c}."),
                json!({ "name": name, "scores": [a, b, c] }),
            )
        }
    };
    let prompt = format!(
        "Here is a JSON schema: {}\nReply with one JSON object that follows it, and nothing else. Its values are these facts:\n{facts}",
        schema(fields)
    );
    Question { prompt, tools: None, expected: Expected::Json(object) }
}

fn tool_call(choices: &mut Choices, round: usize) -> Question {
    const NAMES_OF_TOOLS: [&str; 3] = ["get_weather", "book_table", "set_timer"];
    let descriptions: [(_, &[_]); 3] = [
        ("Get the weather in a city.", &[("city", "string")]),
        ("Book a restaurant table.", &[("name", "string"), ("people", "integer")]),
        ("Start a timer.", &[("minutes", "integer")]),
    ];
    let tools = NAMES_OF_TOOLS.iter().zip(descriptions).map(|(name, (description, fields))| {
        json!({ "function": { "description": description, "name": name, "parameters": schema(fields) }, "type": "function" })
    });
    let (name, city, count) =
        (choices.one_of(&NAMES), choices.one_of(&CITIES), choices.number(2..=45));
    let (request, arguments) = match round % 3 {
        0 => (format!("{name} wants to know the weather in {city}."), json!({ "city": city })),
        1 => (
            format!("Book a table for {count} people under the name {name}."),
            json!({ "name": name, "people": count }),
        ),
        _ => (format!("{name} needs a timer of {count} minutes."), json!({ "minutes": count })),
    };
    let expected = Expected::ToolCall { name: NAMES_OF_TOOLS[round % 3], arguments };
    Question { prompt: format!("{request} Use a tool."), tools: Some(tools.collect()), expected }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest;

    #[test]
    fn the_questions_are_those_that_stored_scores_were_measured_on() {
        let text = |it: &Question| {
            format!("{} {:?} {}", it.prompt, it.tools.as_ref().map(Value::to_string), it.expected)
        };
        let all = String::from_iter(set(1000).questions.iter().map(text));
        assert_eq!(digest::of(all.as_bytes()), "f640c9ee75067cc8");
    }

    #[test]
    fn recall_is_as_long_as_the_workload_until_its_budget_is_spent() {
        for (tokens, long) in [(1000, 80), (8000, 50), (100_000, 8)] {
            let size = |it: &&Question| {
                it.prompt.split_whitespace().count() + it.prompt.matches('.').count()
            };
            let set = set(tokens);
            let is_long =
                |it: &&Question| (tokens as usize - 70..tokens as usize).contains(&size(it));
            assert_eq!(set.questions.iter().filter(is_long).count(), long, "{tokens}");
        }
    }
}

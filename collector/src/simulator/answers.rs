//! What the simulator says. It knows the built-in questions by heart, so that `--quality` can be
//! tried without a model.

use std::collections::HashMap;
use std::sync::LazyLock;

use twox_hash::XxHash64;

use crate::questions::{Expected, built_in};

const WRONG: &str = "I do not know.";

/// The last line of a question is enough to know it by, whatever stands before that.
static BY_LAST_LINE: LazyLock<HashMap<String, Expected>> = LazyLock::new(|| {
    let questions = built_in::set(0).questions.into_iter();
    questions.map(|question| (last_line(&question.prompt).to_owned(), question.expected)).collect()
});

/// The answer to a question that the simulator knows.
pub struct Known {
    pub text: String,
    /// If there is one, the text is its arguments.
    pub tool: Option<&'static str>,
}

fn last_line(prompt: &str) -> &str {
    let question = prompt.trim_end_matches("\nAnswer:").lines().next_back().unwrap_or_default();
    question.trim_start_matches("Question: ")
}

/// The same questions are answered wrongly each time, and more of them as `wrong_share` rises.
pub fn to(prompt: &str, wrong_share: f64) -> Option<Known> {
    let (question, expected) = BY_LAST_LINE.get_key_value(last_line(prompt))?;
    let hardness = XxHash64::oneshot(0, question.as_bytes()) as f64 / u64::MAX as f64;
    Some(match expected {
        _ if hardness < wrong_share => Known { text: WRONG.to_owned(), tool: None },
        Expected::ToolCall { name, arguments } => {
            Known { text: arguments.to_string(), tool: Some(name) }
        }
        other => Known { text: other.to_string(), tool: None },
    })
}

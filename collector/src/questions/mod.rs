//! Questions with known answers, and how an answer to one is graded. No clock, no HTTP.

pub mod built_in;
mod degenerate;
mod expected;

use serde_json::Value;
use servescope_results::measure::answers::GradedAnswer;
use servescope_results::model::quality::{Fingerprint, Mark};
use twox_hash::XxHash64;

use crate::protocol::Answer;
pub use expected::{Expected, number_in};

/// The end of a long question is enough to know it by.
const MOST_CHARACTERS_KEPT: usize = 2000;
/// Answers that differ at all have usually parted by then.
const MOST_TOKENS_FINGERPRINTED: usize = 8;

pub struct QuestionSet {
    /// The `quality_set` column. Sets of one name have the same questions in the same order.
    pub name: String,
    pub questions: Vec<Question>,
    /// The tokens that an answer may take, besides any reasoning.
    pub answer_tokens: u32,
}

#[derive(Debug)]
pub struct Question {
    pub prompt: String,
    /// The tools on offer, in OpenAI's form.
    pub tools: Option<Value>,
    pub expected: Expected,
}

impl Question {
    /// `answer` is the server's, or why there is none.
    pub fn grade(&self, answer: Result<Answer, String>) -> GradedAnswer {
        let start = self.prompt.char_indices().nth_back(MOST_CHARACTERS_KEPT).map_or(0, |it| it.0);
        let (mark, fingerprint, answer) = match answer {
            Ok(answer) => (self.mark(&answer), fingerprint(&answer), as_kept(&answer)),
            Err(reason) => (Mark::Unanswered, Fingerprint::default(), reason),
        };
        let (question, expected) = (self.prompt[start..].to_owned(), self.expected.to_string());
        GradedAnswer { question, expected, answer, mark, fingerprint }
    }

    fn mark(&self, answer: &Answer) -> Mark {
        let is_right = self.expected.is_met_by(answer);
        match degenerate::kind_of(answer) {
            // The right answer to a user's question may be a row of signs, or repeat itself.
            Some(_) if is_right && self.expected.is_whole_answer() => Mark::Right,
            Some(mark) => mark,
            None if is_right => Mark::Right,
            None => Mark::Wrong,
        }
    }
}

/// An answer that never left its reasoning is kept as that, to show why it got its mark.
fn as_kept(answer: &Answer) -> String {
    match answer.written_out() {
        text if text.is_empty() && !answer.reasoning.is_empty() => {
            format!("<think>{}", answer.reasoning)
        }
        text => text,
    }
}

fn fingerprint(answer: &Answer) -> Fingerprint {
    let hash = |text: &str| XxHash64::oneshot(0, text.as_bytes());
    let tokens = answer.logprobs.iter().take(MOST_TOKENS_FINGERPRINTED);
    Fingerprint {
        answer: hash(&answer.written_out()) as u16,
        tokens: tokens.map(|(token, logprob)| (hash(token) as u8, *logprob)).collect(),
    }
}

//! How good a run's answers were, as its row holds that.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::schema::Field;
use crate::model::table::{Row, RowId};

/// The `quality_set` of servescope's own questions begins so. Other questions get another number.
pub const BUILT_IN: &str = "built-in 1";

/// What a built-in question tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Skill {
    /// Sums, products and short word problems.
    Arithmetic,
    /// Finding one fact in a long prompt.
    Recall,
    /// Writing JSON to a schema.
    Json,
    /// Calling the right tool with the right arguments.
    ToolCalls,
}

impl Skill {
    /// Returns the skill of the built-in question at this place. They take turns, so that each
    /// meets the whole of the load.
    pub fn of_question(place: usize) -> Self {
        [Self::Arithmetic, Self::Recall, Self::Json, Self::Arithmetic, Self::ToolCalls][place % 5]
    }

    /// Returns its name for people.
    pub fn label(self) -> &'static str {
        match self {
            Self::Arithmetic => "Arithmetic",
            Self::Recall => "Recall",
            Self::Json => "JSON",
            Self::ToolCalls => "Tool calls",
        }
    }
}

/// What became of one question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The answer was right.
    Right,
    /// The answer was wrong.
    Wrong,
    /// The answer held nothing.
    Empty,
    /// The answer repeated itself to its end.
    Looping,
    /// The answer was not text that anybody would write.
    Garbled,
    /// The request failed, or could not be made. The question counts in no score.
    Unanswered,
}

/// Each mark, with its letter in `quality_marks` and its name.
const MARKS: [(Mark, char, &str); 6] = [
    (Mark::Right, 'R', "right"),
    (Mark::Wrong, 'W', "wrong"),
    (Mark::Empty, 'E', "empty"),
    (Mark::Looping, 'L', "looping"),
    (Mark::Garbled, 'G', "garbled"),
    (Mark::Unanswered, 'U', "unanswered"),
];

impl Mark {
    /// Returns its letter in the `quality_marks` column.
    pub fn letter(self) -> char {
        MARKS[self as usize].1
    }

    /// Returns its name, such as "looping".
    pub fn label(self) -> &'static str {
        MARKS[self as usize].2
    }

    /// Reads a value of the `quality_marks` column.
    pub fn parse_all(letters: &str) -> Option<Vec<Self>> {
        letters.chars().map(|letter| Some(MARKS.iter().find(|it| it.1 == letter)?.0)).collect()
    }

    /// Whether the answer was empty, looping or garbled.
    pub fn is_degenerate(self) -> bool {
        matches!(self, Self::Empty | Self::Looping | Self::Garbled)
    }

    /// Returns 1 for a right answer and 0 for any other.
    pub fn points(self) -> Option<f64> {
        (self != Self::Unanswered).then_some(f64::from(self == Self::Right))
    }
}

/// The share of some questions that were answered rightly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// Names the questions. Only scores of one name can be compared.
    pub name: String,
    /// From 0 to 1.
    pub share: f64,
    /// How many questions it rests on.
    pub questions: f64,
}

/// If most questions got no answer, the few that did would pass for a score like any other.
pub(crate) fn earns_a_score(answered: f64, asked: f64) -> bool {
    answered > 0.0 && 2.0 * answered >= asked
}

impl Score {
    /// Returns the score on the questions that the run itself asked.
    pub(crate) fn own(row: Row) -> Option<Self> {
        Some(Self {
            name: row.text(Field::QualitySet).unwrap_or("unnamed questions").to_owned(),
            share: row.number(Field::QualityScore)?,
            questions: row.number(Field::QualityQuestions)?,
        })
    }

    /// Returns the row's own score, and then those of any evaluation that is attached to it.
    pub fn all_of(row: Row) -> Vec<Self> {
        let tasks = Self::parse_list(row.text(Field::EvalTasks).unwrap_or_default());
        Self::own(row).into_iter().chain(tasks).filter(|score| score.questions > 0.0).collect()
    }

    /// Every run answers the same questions, so more runs are not more questions.
    pub(crate) fn mean(of_runs: &[&(RowId, Self)]) -> Option<Self> {
        let total = of_runs.iter().map(|(_, score)| score.share).sum::<f64>();
        Some(Self { share: total / of_runs.len() as f64, ..of_runs.first()?.1.clone() })
    }

    /// Reads a value of the `eval_tasks` column.
    pub(crate) fn parse_list(text: &str) -> Vec<Self> {
        let parse = |entry: &str| {
            let (name, figures) = entry.rsplit_once(": ")?;
            let (share, questions) = figures.split_once(" of ")?;
            let share = share.parse().ok().filter(|share| (0.0..=1.0).contains(share))?;
            Some(Self { name: name.to_owned(), share, questions: questions.parse().ok()? })
        };
        text.split("; ").filter_map(parse).collect()
    }

    /// Returns the values of `eval_score` and `eval_tasks`. There must be a task.
    pub(crate) fn as_columns(tasks: &[Self]) -> (f64, String) {
        let mean = tasks.iter().map(|task| task.share).sum::<f64>() / tasks.len() as f64;
        (mean, Vec::from_iter(tasks.iter().map(Self::to_string)).join("; "))
    }

    /// The standard deviation of the difference from a score on other questions of the same kind.
    /// One right and one wrong answer are added to each, or a perfect score would seem exact.
    pub(crate) fn error_against(&self, other: &Self) -> f64 {
        let variance = |score: &Self| {
            let share = (score.share * score.questions + 1.0) / (score.questions + 2.0);
            share * (1.0 - share) / (score.questions + 2.0)
        };
        (variance(self) + variance(other)).sqrt()
    }
}

/// As an entry of `eval_tasks`: "gsm8k 5-shot exact_match: 0.8124 of 1319".
impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:.4} of {}", self.name, self.share, self.questions)
    }
}

/// Enough of an answer to tell whether another is the same, and how sure the model was of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fingerprint {
    /// A hash of the answer.
    pub answer: u16,
    /// A hash of each of its first tokens, with the token's log-probability.
    pub tokens: Vec<(u8, f64)>,
}

impl Fingerprint {
    /// Reads a value of the `quality_fingerprints` column.
    pub(crate) fn parse_all(text: &str) -> Option<Vec<Self>> {
        let token = |text: &str| {
            let (hash, thousandths) = text.split_at_checked(2)?;
            let thousandths = f64::from(thousandths.parse::<u32>().ok()?);
            Some((u8::from_str_radix(hash, 16).ok()?, -thousandths / 1000.0))
        };
        let parse = |entry: &str| {
            let mut parts = entry.split(':');
            let answer = u16::from_str_radix(parts.next()?, 16).ok()?;
            Some(Self { answer, tokens: parts.map(token).collect::<Option<_>>()? })
        };
        text.split(' ').map(parse).collect()
    }
}

/// As an entry of `quality_fingerprints`: "9f3a:c4120:0b5".
impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04x}", self.answer)?;
        let thousandths = |logprob: f64| (-logprob * 1000.0).round() as u32;
        self.tokens
            .iter()
            .try_for_each(|&(hash, logprob)| write!(f, ":{hash:02x}{}", thousandths(logprob)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_column_reads_back_as_it_was_written() {
        let marks = MARKS.map(|it| it.0);
        assert_eq!(Mark::parse_all(&String::from_iter(marks.map(Mark::letter))).unwrap(), marks);
        let print = Fingerprint { answer: 0x0f3a, tokens: vec![(0xc4, -0.12), (0x0b, -0.005)] };
        assert_eq!(print.to_string(), "0f3a:c4120:0b5");
        assert_eq!(
            Fingerprint::parse_all("0f3a:c4120:0b5 0000").unwrap(),
            [print, Fingerprint::default()]
        );
        let task = |name: &str, share| Score { name: name.to_owned(), share, questions: 1319.0 };
        let tasks = [task("gsm8k 5-shot", 0.75), task("mmlu", 0.25)];
        let (mean, text) = Score::as_columns(&tasks);
        assert_eq!((mean, &Score::parse_list(&text)[..]), (0.5, &tasks[..]));
    }
}

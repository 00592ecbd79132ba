//! Turns the graded answers of one step into a row's quality columns.

use crate::model::quality::{Fingerprint, Mark, earns_a_score};
use crate::model::schema::Field;
use crate::model::table::Record;

/// One question, and what became of it.
#[derive(Clone, Debug, PartialEq)]
pub struct GradedAnswer {
    /// The question, or its end if it is long.
    pub question: String,
    /// The right answer.
    pub expected: String,
    /// What the server answered, or why it did not.
    pub answer: String,
    /// The grade.
    pub mark: Mark,
    /// What a comparison keeps of the answer.
    pub fingerprint: Fingerprint,
}

/// Returns the columns for the answers to the questions named `set`, in those questions' order.
pub fn summarize(set: &str, answers: &[GradedAnswer]) -> Record {
    let marks = || answers.iter().map(|answer| answer.mark);
    let answered = marks().filter_map(Mark::points).count();
    let is_scored = earns_a_score(answered as f64, answers.len() as f64);
    let share = |count: usize| is_scored.then(|| count as f64 / answered as f64);
    let degenerate = share(marks().filter(|mark| mark.is_degenerate()).count());
    let fingerprints = Vec::from_iter(answers.iter().map(|answer| answer.fingerprint.to_string()));
    Record::default()
        .with(Field::QualityScore, share(marks().filter(|&mark| mark == Mark::Right).count()))
        .with(Field::Degenerate, degenerate.map(|share| 100.0 * share))
        .with(Field::QualityQuestions, answered)
        .with(Field::Unanswered, answers.len() - answered)
        .with(Field::QualitySet, set)
        .with(Field::QualityMarks, String::from_iter(marks().map(Mark::letter)))
        .with(Field::QualityFingerprints, fingerprints.join(" "))
}

//! Answers files: an Arrow row for every graded question of a step, for people to read.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray, UInt32Array};

use super::DecodeError;
use super::steps::{RecordKind, StepKey};
use crate::measure::answers::GradedAnswer;

/// The version of the answers files that this release writes.
pub const VERSION: u32 = 1;
pub(super) const VERSION_KEY: &str = "servescope.answers_version";

/// Returns a file of one step's answers.
pub fn encode(step: &StepKey, answers: &[GradedAnswer]) -> Result<Vec<u8>, DecodeError> {
    let text = |of: fn(&GradedAnswer) -> &str| -> ArrayRef {
        Arc::new(StringArray::from_iter_values(answers.iter().map(of)))
    };
    let columns: [(&str, ArrayRef); _] = [
        ("run_id", Arc::new(StringArray::from_iter_values(answers.iter().map(|_| &step.run_id)))),
        ("run_step", Arc::new(UInt32Array::from_value(step.step, answers.len()))),
        ("number", Arc::new(UInt32Array::from_iter_values(1..=answers.len() as u32))),
        ("question", text(|it| &it.question)),
        ("expected", text(|it| &it.expected)),
        ("answer", text(|it| &it.answer)),
        ("mark", text(|it| it.mark.label())),
    ];
    let batch = super::batch(answers.len(), columns.into_iter(), (VERSION_KEY, VERSION))?;
    super::write_after(&[], &batch, RecordKind::Answers)
}

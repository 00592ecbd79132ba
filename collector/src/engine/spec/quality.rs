//! Whether to grade the server's answers, and on which questions.

use std::path::PathBuf;

use anyhow::Result;

use super::RunOption;
use crate::engine::quality::read_questions;
use crate::engine::workload::Workload;
use crate::questions::{QuestionSet, built_in};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct QualitySpec {
    pub is_asked_for: bool,
    /// The user's own questions, in place of ours. Naming them is enough to have them asked.
    pub questions: Option<PathBuf>,
}

impl QualitySpec {
    pub fn is_on(&self) -> bool {
        self.is_asked_for || self.questions.is_some()
    }

    pub fn own_questions(&self) -> Result<Option<QuestionSet>> {
        let questions = self.questions.as_deref().map(read_questions).transpose();
        Ok(questions.map_err(|error| RunOption::Questions.error(error))?)
    }

    pub fn open(&self, workload: &Workload) -> Result<Option<QuestionSet>> {
        let ours = || self.is_asked_for.then(|| built_in::set(workload.typical_prompt()));
        Ok(self.own_questions()?.or_else(ours))
    }
}

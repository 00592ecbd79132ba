//! What could make the winner of a tuning the wrong choice.

use crate::analysis::tune::{Candidate, Tuning};
use crate::model::schema::Field;

impl Tuning {
    /// Returns a sentence for each thing that limits the result.
    pub fn caveats(&self) -> Vec<String> {
        let Some(winner) = self.leader().map(|at| &self.0[at]) else { return Vec::new() };
        let measured =
            Vec::from_iter(self.0.iter().filter(|candidate| !candidate.steps.is_empty()));
        let accelerator =
            |candidate: &Candidate| candidate.steps.row(0).value(Field::Accelerator).to_string();
        let doubts = [
            (
                measured.len() > 1
                    && measured.iter().any(|candidate| candidate.gpu_count().is_none()),
                "A deployment with no GPU count is taken to have one GPU. If they differ in size, give each tp or gpus.",
            ),
            (
                measured.iter().any(|candidate| accelerator(candidate) != accelerator(winner)),
                "This ranks by output per GPU, though different GPUs cost different amounts. To rank by cost, tune each accelerator alone, and give their results and prices to servescope plan.",
            ),
            (
                winner.is_at_highest_load_given(),
                "The best is at the highest load that the campaign allows, and may do better above it.",
            ),
        ];
        let mut caveats = Vec::from_iter(
            doubts.into_iter().filter(|doubt| doubt.0).map(|doubt| doubt.1.to_owned()),
        );
        let findings = winner.best().into_iter().flat_map(|row| winner.steps.findings(row));
        caveats.extend(
            findings.map(|finding| format!("About the best: {}", finding.problem.reason())),
        );
        caveats
    }
}

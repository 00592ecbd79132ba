//! Plan's job.

use serde::{Deserialize, Serialize};
use servescope_results::analysis::advice::{Advice, Question, SpeedCurve};
use servescope_results::{Dataset, Field, RowId};

use super::{Job, ROWS_FITTED_IN_A_FRAME};
use crate::data::Results;

/// Gives the ranking at one place on the page, and how many rankings there are.
#[derive(Serialize, Deserialize)]
pub struct Advising {
    pub question: Question,
    /// Whether the user has left the limits as they were suggested, for streamed text.
    pub has_usual_limits: bool,
    pub place: usize,
}

/// The advice for one model and workload, with the parts of it that need fitted models.
#[derive(Serialize, Deserialize)]
pub struct Advised {
    pub question: Question,
    pub advice: Advice,
    pub caveats: Vec<String>,
    /// The throughput that the curves are of.
    pub field: Field,
    /// One for each of the [charted](Advice::charted) estimates.
    pub curves: Vec<SpeedCurve>,
}

impl Advised {
    pub fn of(dataset: &Dataset, rows: &[RowId], asked: &Advising) -> Self {
        let mut question = asked.question.clone();
        if asked.has_usual_limits {
            question = question.without_limits_foreign_to(dataset.row(rows[0]));
        }
        let advice = question.advise(dataset, rows);
        let charted = advice.charted(dataset);
        let is_per_gpu = charted.first().is_some_and(|best| best.choice.output_per_gpu.is_some());
        let field = if is_per_gpu {
            advice.replies.throughput_per_gpu()
        } else {
            advice.replies.throughput()
        };
        let limits = &question.requirements.limits;
        let curves =
            charted.iter().map(|each| advice.curve(dataset, each, limits, field)).collect();
        let caveats = advice.caveats(dataset, &question);
        Self { question, advice, caveats, field, curves }
    }
}

/// The rows of each ranking, in the order of Explore's charts.
pub fn scenarios(data: &Results, rows: &[RowId], question: &Question) -> Vec<Vec<RowId>> {
    question.regroup(&data.dataset, data.scenarios(rows))
}

impl Job for Advising {
    const NAME: &str = "advising";
    type Output = (Option<Advised>, usize);

    fn run(&self, data: &Results, rows: &[RowId]) -> Self::Output {
        let scenarios = scenarios(data, rows, &self.question);
        let rows = scenarios.get(self.place);
        (rows.map(|rows| Advised::of(&data.dataset, rows, self)), scenarios.len())
    }

    /// Only the first ranking is on the first screen.
    fn most_rows_on_page(&self) -> usize {
        if self.place == 0 { ROWS_FITTED_IN_A_FRAME } else { 0 }
    }
}

//! For each model, the deployment with the most output per GPU at a stated speed per user.

use serde::{Deserialize, Serialize};

use crate::analysis::advice::{self, Advice, Estimate, MOST_CHARTED, Question};
use crate::analysis::plan::speed_limit;
use crate::analysis::{Query, curves, predict};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// Asks for a [`Leader`] for each model, with the most measured model first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeadersQuery {
    /// The tokens per second that each user must get.
    pub speed: f64,
}

/// One model's most measured workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The rows of that model and workload, valid or not.
    pub rows: Vec<RowId>,
    /// How many further workloads the model was measured under.
    pub other_workloads: usize,
    /// Whether the rows are of several accelerators, which are then what is compared.
    pub compares_accelerators: bool,
}

/// The best deployments of one [`Subject`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leader {
    /// The deployments that are fast enough, by output per GPU. Prices play no part in it.
    pub advice: Advice,
    /// Whether accelerators are compared, each by its best deployment.
    pub compares_accelerators: bool,
}

impl Query for LeadersQuery {
    type Answer = Vec<Leader>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Vec<Leader> {
        Self::subjects(dataset, rows).iter().map(|subject| self.leader(dataset, subject)).collect()
    }
}

impl LeadersQuery {
    /// Returns what there is to rank, without fitting any model.
    pub fn subjects(dataset: &Dataset, rows: &[RowId]) -> Vec<Subject> {
        let models = dataset.labels_of(Field::Model);
        let mut scenarios = curves::richest_scenarios(dataset, rows);
        scenarios.retain(|rows| !dataset.row(rows[0]).is_part_of_mix());
        let by_model = group_by(scenarios, |rows| models.code(rows[0]));
        let subject = |mut workloads: Vec<Vec<RowId>>| {
            let rows = workloads.swap_remove(0);
            Subject {
                compares_accelerators: advice::has_several_accelerators(dataset, &rows),
                rows,
                other_workloads: workloads.len(),
            }
        };
        by_model.into_iter().map(subject).collect()
    }

    /// Returns the question of a plan that ranks as this does, if it is given no prices.
    pub fn question(&self) -> Question {
        let mut question = Question { most: Some(MOST_CHARTED), ..Question::default() };
        question.requirements.limits.push(speed_limit(self.speed));
        question
    }

    /// Ranks one subject's deployments.
    pub fn leader(&self, dataset: &Dataset, subject: &Subject) -> Leader {
        let question = self.question().without_limits_foreign_to(dataset.row(subject.rows[0]));
        let advice = question.advise_with_prices(dataset, &subject.rows, &|_| None);
        Leader { compares_accelerators: subject.compares_accelerators, advice }
    }
}

impl Leader {
    /// Whether nothing is ranked because no run has a speed per user.
    pub fn lacks_speeds(&self) -> bool {
        let lack = advice::Reason::Lacks(predict::Lack::Unmeasured(Field::Interactivity));
        let Advice { estimates, left_out, .. } = &self.advice;
        estimates.is_empty() && !left_out.is_empty() && left_out.iter().all(|it| it.reason == lack)
    }

    /// Returns the best deployment of each accelerator, or the few best of the only one, best first.
    /// If the best has an output per GPU, deployments of unknown size are left out.
    pub fn shortlist(&self, dataset: &Dataset) -> Vec<&Estimate> {
        self.advice.charted(dataset)
    }

    /// Returns the second of the shortlist, and the best's extra output as a fraction of that one's.
    pub fn lead(&self, dataset: &Dataset) -> Option<(&Estimate, f64)> {
        let [best, next, ..] = self.shortlist(dataset)[..] else { return None };
        Some((next, best.output().value / next.output().value - 1.0))
    }
}

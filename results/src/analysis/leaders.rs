//! For each model, the deployment with the most output per GPU at a stated speed per user.

use serde::{Deserialize, Serialize};

use crate::analysis::plan::{self, Choice, Lead, Plan, Requirements};
use crate::analysis::{Query, curves};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// How many of the best deployments are set side by side.
const SHORTLIST_LENGTH: usize = 5;

/// Asks for a [`Leader`] for each model, with the most measured model first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeadersQuery {
    /// The tokens per second that each user must get.
    pub speed: f64,
}

impl Query for LeadersQuery {
    type Answer = Vec<Leader>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Vec<Leader> {
        let speed = self.speed;
        let models = dataset.labels_of(Field::Model);
        let by_model =
            group_by(curves::richest_scenarios(dataset, rows), |rows| models.code(rows[0]));
        let leader = |mut workloads: Vec<Vec<RowId>>| {
            let rows = workloads.swap_remove(0);
            let plan = plan::plan_with_prices(dataset, &rows, &requirements(speed), &|_| None);
            Leader { rows, plan, other_workloads: workloads.len(), speed }
        };
        by_model.into_iter().map(leader).collect()
    }
}

/// The best deployments of one model, under its most measured workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Leader {
    /// The rows of that model and workload, valid or not.
    pub rows: Vec<RowId>,
    /// The deployments that are fast enough, by output per GPU. Prices play no part in it.
    pub plan: Plan,
    /// How many further workloads the model was measured under.
    pub other_workloads: usize,
    speed: f64,
}

impl Leader {
    /// Returns how far the best deployment is ahead of all the others, if it has rivals.
    pub fn lead(&self, dataset: &Dataset) -> Option<Lead> {
        self.plan.lead(dataset, self.speed)
    }

    /// Returns the chosen row of each of the few best deployments, best first.
    pub fn shortlist(&self) -> Vec<RowId> {
        self.plan.choices.iter().take(SHORTLIST_LENGTH).map(|choice| choice.row).collect()
    }

    /// Returns the shortlist with each row's output in tokens per second. If the best has an output
    /// per GPU, all are per GPU, and deployments of unknown size are left out.
    pub fn shortlist_outputs(&self) -> Vec<(RowId, f64)> {
        let choices = &self.plan.choices;
        let is_per_gpu = choices.first().is_some_and(|best| best.output_per_gpu.is_some());
        let output = |choice: &Choice| {
            Some((choice.row, if is_per_gpu { choice.output_per_gpu? } else { choice.throughput }))
        };
        choices.iter().take(SHORTLIST_LENGTH).filter_map(output).collect()
    }

    pub(crate) fn requirements(&self) -> Requirements {
        requirements(self.speed)
    }
}

fn requirements(speed: f64) -> Requirements {
    Requirements { limits: vec![plan::speed_limit(speed)], ..Requirements::default() }
}

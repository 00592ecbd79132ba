//! For each model, the deployment with the most output per GPU at a stated speed per user.

use crate::analysis::curves;
use crate::analysis::plan::{self, Lead, Limit, Plan, Relation, Requirements};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// One model under its most measured workload.
#[derive(Clone, Debug)]
pub struct Leader {
    pub rows: Vec<RowId>,
    /// The deployments that are fast enough, by output per GPU. Prices play no part in it.
    pub plan: Plan,
    /// How many further workloads the model was measured under.
    pub other_workloads: usize,
    speed: f64,
}

impl Leader {
    /// How far the best deployment is ahead of all the others.
    pub fn lead(&self, dataset: &Dataset) -> Option<Lead> {
        self.plan.lead(dataset, self.speed)
    }

    /// What could make the best deployment the wrong choice.
    pub fn warnings(&self, dataset: &Dataset) -> Vec<String> {
        self.plan.warnings(dataset, &requirements(self.speed))
    }
}

fn requirements(speed: f64) -> Requirements {
    let limit = Limit { field: Field::Interactivity, relation: Relation::AtLeast, value: speed };
    Requirements { limits: vec![limit], ..Requirements::default() }
}

/// A leader for each model, the most measured first. `speed` is in tokens per second per user.
pub fn leaders(dataset: &Dataset, rows: &[RowId], speed: f64) -> Vec<Leader> {
    let models = dataset.labels_of(Field::Model);
    let by_model = group_by(curves::richest_scenarios(dataset, rows), |rows| models.code(rows[0]));
    let leader = |mut workloads: Vec<Vec<RowId>>| {
        let rows = workloads.swap_remove(0);
        let plan = plan::plan_with_prices(dataset, &rows, &requirements(speed), &|_| None);
        Leader { rows, plan, other_workloads: workloads.len(), speed }
    };
    by_model.into_iter().map(leader).collect()
}

//! Checks the model against real rows, by predicting some of them from the others.

use super::{Interval, Lengths, PredictQuery};
use crate::analysis::{Query, alike};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// The fewest loads from which anything is predicted here.
const FEWEST_LOADS: usize = 3;

/// What is left out, and then predicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A sweep, from its lowest, middle and highest load alone.
    SweepFromThree,
    /// A load of at most twice the one before, from the lower loads of its sweep alone.
    NextLoad,
    /// A workload, from its highest load and the deployment's other workloads.
    WorkloadFromOne,
    /// A workload, from the deployment's other workloads.
    WorkloadFromNone,
}

/// One prediction, and what had been measured there.
#[derive(Clone, Copy, Debug)]
pub struct Trial {
    /// The number of the deployment.
    pub deployment: u32,
    /// The metric.
    pub field: Field,
    /// The estimate.
    pub predicted: Interval,
    /// The measurement.
    pub measured: f64,
}

/// How well some trials went. All figures are fractions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The median of the relative errors.
    pub median_error: f64,
    /// Their 90th percentile.
    pub high_error: f64,
    /// The share of the measurements that lie in their intervals.
    pub coverage: f64,
    /// That share when each deployment's intervals are scaled to cover 90% of the others' trials.
    /// It shows whether widths that were chosen on some deployments hold for another.
    pub coverage_left_out: f64,
}

impl Task {
    /// Every task, from the easiest.
    pub const ALL: [Self; 4] =
        [Self::SweepFromThree, Self::NextLoad, Self::WorkloadFromOne, Self::WorkloadFromNone];

    /// Predicts, as `servescope predict` would, every valid row that the task leaves out.
    pub fn trials(self, dataset: &Dataset, rows: &[RowId]) -> Vec<Trial> {
        let mut rows = dataset.valid(rows);
        rows.retain(|&row| !Load::of(dataset, row).is_rate());
        let names = dataset.labels_of(Field::WorkloadName);
        let mut trials = Vec::new();
        for deployment in alike::deployments(dataset, &rows) {
            for mut sweep in group_by(deployment.iter().copied(), |&row| names.code(row)) {
                dataset.sort_by_load(&mut sweep);
                let others =
                    deployment.iter().copied().filter(|row| !sweep.contains(row)).collect();
                let loads = group_by(sweep.iter().copied(), |&row| Load::of(dataset, row));

                for (known, left_out) in self.splits(dataset, &loads, others) {
                    trials
                        .extend(left_out.into_iter().flat_map(|row| try_row(dataset, &known, row)));
                }
            }
        }
        trials
    }

    /// Each set of rows to predict from, with the rows to predict.
    fn splits(
        self,
        dataset: &Dataset,
        loads: &[Vec<RowId>],
        others: Vec<RowId>,
    ) -> Vec<(Vec<RowId>, Vec<RowId>)> {
        let last = loads.len() - 1;
        let streams = |at: usize| Load::of(dataset, loads[at][0]).concurrency().unwrap_or(0.0);
        let split = |mut known: Vec<RowId>, kept: &[usize]| {
            let mut left_out = Vec::new();
            for (at, repeats) in loads.iter().enumerate() {
                if kept.contains(&at) { &mut known } else { &mut left_out }.extend(repeats);
            }
            vec![(known, left_out)]
        };
        match self {
            Self::SweepFromThree => split(Vec::new(), &[0, loads.len() / 2, last]),
            Self::NextLoad => (FEWEST_LOADS..=last)
                .filter(|&at| streams(at) <= 2.0 * streams(at - 1))
                .map(|at| (loads[..at].concat(), loads[at].clone()))
                .collect(),
            _ if others.len() < FEWEST_LOADS => Vec::new(),
            Self::WorkloadFromOne => split(others, &[last]),
            Self::WorkloadFromNone => split(others, &[]),
        }
    }
}

fn try_row(dataset: &Dataset, known: &[RowId], left_out: RowId) -> Vec<Trial> {
    let row = dataset.row(left_out);
    let Some((lengths, streams)) = Lengths::of(row).zip(row.number(Field::Concurrency)) else {
        return Vec::new();
    };
    let predictions =
        PredictQuery { lengths, concurrencies: vec![streams as u32] }.answer(dataset, known);
    let trial = |&(field, predicted): &(Field, Interval)| {
        let measured = row.number(field).filter(|&value| value > 0.0)?;
        Some(Trial { deployment: dataset.deployment_id(left_out), field, predicted, measured })
    };
    predictions.iter().flat_map(|prediction| &prediction.figures).filter_map(trial).collect()
}

impl Trial {
    /// How far the measurement lies from the estimate. It is 1 at either end of the interval.
    fn reach(&self) -> f64 {
        let Interval { value, low, high } = self.predicted;
        let end = if self.measured > value { high } else { low };
        (self.measured / value).ln() / (end / value).ln()
    }
}

impl Score {
    /// Scores some trials. There is no score without any.
    pub fn of(trials: &[Trial]) -> Option<Self> {
        let error = |trial: &Trial| (trial.predicted.value / trial.measured - 1.0).abs();
        let errors = Distribution::of(trials.iter().map(error));
        let covered_left_out = |own: &Vec<&Trial>| {
            let others = trials.iter().filter(|trial| trial.deployment != own[0].deployment);
            let width = Distribution::of(others.map(Trial::reach)).quantile(0.9).unwrap_or(1.0);
            own.iter().filter(|trial| trial.reach() <= width).count()
        };
        let deployments = group_by(trials, |trial| trial.deployment);
        let share = |count: usize| count as f64 / trials.len() as f64;
        Some(Self {
            median_error: errors.quantile(0.5)?,
            high_error: errors.quantile(0.9)?,
            coverage: share(trials.iter().filter(|trial| trial.reach() <= 1.0).count()),
            coverage_left_out: share(deployments.iter().map(covered_left_out).sum()),
        })
    }
}

//! Rivals whose sweeps stop too early to show that the best choice beats them.

use rustc_hash::FxHashMap;

use super::search::{MORE_LOAD, MORE_THROUGHPUT, is_failing};
use super::{Choice, Plan};
use crate::analysis::alike::{self, Load};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Speeds per user within this factor of each other count as the same.
const SAME_SPEED: f64 = 1.05;

impl Plan {
    /// The chosen row of each rival that was still gaining throughput at the highest load that it
    /// ran, and was more lightly loaded there than the best choice.
    pub(super) fn unfinished_rivals(&self, dataset: &Dataset) -> Vec<RowId> {
        let Some((best, rivals)) = self.choices.split_first() else { return Vec::new() };
        let is_ranked_alike =
            |rival: &&Choice| rival.output_per_gpu.is_some() == best.output_per_gpu.is_some();
        let lighter = (rivals.iter().filter(is_ranked_alike))
            .filter(|rival| is_lighter(dataset, rival.row, best.row));
        let mut lighter = Vec::from_iter(lighter.map(|rival| rival.row));
        if !lighter.is_empty() {
            let sweeps = alike::deployments(dataset, &self.rows);
            let sweep_of: FxHashMap<u32, &Vec<RowId>> = (sweeps.iter())
                .flat_map(|rows| rows.iter().map(move |&row| (dataset.deployment_id(row), rows)))
                .collect();
            lighter.retain(|&row| !has_peaked(dataset, row, sweep_of[&dataset.deployment_id(row)]));
        }
        lighter
    }
}

/// Judges by the speed per user, or by the concurrency where that is not recorded.
fn is_lighter(dataset: &Dataset, rival: RowId, best: RowId) -> bool {
    let both = |field| dataset.row(rival).number(field).zip(dataset.row(best).number(field));
    match both(Field::Interactivity) {
        Some((rival, best)) => rival > best * SAME_SPEED,
        None => both(Field::Concurrency).is_some_and(|(rival, best)| rival < best),
    }
}

/// Whether the sweep tried a higher load than this row's, had already stopped gaining, or had
/// reached the most requests that the server runs at once.
fn has_peaked(dataset: &Dataset, row: RowId, sweep: &[RowId]) -> bool {
    let load = Load::of(dataset, row);
    let went_further = |&other: &RowId| {
        let other_load = Load::of(dataset, other);
        other_load.is_rate() == load.is_rate()
            && other_load > load
            && (dataset.is_valid(other) || is_failing(dataset, other))
    };
    let gave_as_much = |&lower: &RowId| {
        let both = |field| dataset.row(lower).number(field).zip(dataset.row(row).number(field));
        let loads = both(Field::RequestRate).or_else(|| both(Field::Concurrency));
        dataset.is_valid(lower)
            && loads.is_some_and(|(before, now)| before * MORE_LOAD <= now)
            && both(dataset.row(row).replies().throughput())
                .is_some_and(|(before, now)| now < before * MORE_THROUGHPUT)
    };
    let most_streams = dataset.row(row).most_streams();
    (most_streams.is_some() && !load.is_rate() && most_streams == load.concurrency())
        || sweep.iter().any(|other| went_further(other) || gave_as_much(other))
}

//! How many GPUs a row used, and how well that is known.

use arrow_array::Int64Array;
use serde::Serialize;

use super::Dataset;
use crate::dataset::config::GpuCorrection;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::settings::Layout;
use crate::model::table::{Column, RowId, group_by};

/// Where a row's GPU count comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GpuSource {
    /// `servescope.toml` corrects the count.
    Configured,
    /// The row states it.
    Stated,
    /// TP × PP × DP × PCP, which misses replicas and any parallelism that wasn't recorded.
    Inferred,
    /// `servescope.toml` says that the row's count cannot be trusted.
    Disowned,
    /// The row says too little to tell.
    Unknown,
}

impl Dataset {
    /// Returns where the row's GPU count comes from.
    pub fn gpu_source(&self, row: RowId) -> GpuSource {
        count(self, row).1
    }

    /// Whether the row has no GPU count because the one that its columns suggest is not trusted.
    pub(crate) fn doubts_gpu_count(&self, row: RowId) -> bool {
        match self.gpu_source(row) {
            GpuSource::Disowned => true,
            GpuSource::Unknown => Layout::of_row(self.row(row)).is_partial(),
            GpuSource::Configured | GpuSource::Stated | GpuSource::Inferred => false,
        }
    }

    /// Returns a warning if the winner of a per-GPU or cost ranking has a GPU count that is only
    /// inferred, and is not the one that most of its rivals have. A mistyped `tp` would win every
    /// such ranking.
    pub fn gpu_caveat(&self, winner: RowId, rivals: &[RowId]) -> Option<String> {
        let gpus = |row| self.row(row).number(Field::GpuCount).map(|count| count as usize);
        let winners_count =
            gpus(winner).filter(|_| self.gpu_source(winner) == GpuSource::Inferred)?;
        let others =
            rivals.iter().filter(|&&row| self.deployment_id(row) != self.deployment_id(winner));
        let counts = group_by(others.filter_map(|&row| gpus(row)), |&count| count);
        let usual = counts.iter().max_by_key(|same| same.len())?[0];
        (usual != winners_count).then(|| {
            format!(
                "{} leads with {}, a count only inferred from tp, where most of its rivals have \
                 {usual}. If that is wrong, so is its lead; correct it in servescope.toml.",
                self.deployment_label(winner),
                format::counted(winners_count, "GPU"),
            )
        })
    }
}

fn count(dataset: &Dataset, id: RowId) -> (Option<f64>, GpuSource) {
    match dataset.rules(id).find_map(|rule| rule.gpus) {
        Some(GpuCorrection::Count(count)) => return (Some(count.into()), GpuSource::Configured),
        Some(GpuCorrection::Unknown) => return (None, GpuSource::Disowned),
        None => {}
    }
    let row = dataset.row(id);
    let layout = Layout::of_row(row);
    match (layout.stated(), layout.inferred().filter(|_| layout.has_tp())) {
        (Some(stated), _) => (Some(stated), GpuSource::Stated),
        (None, Some(inferred)) => (Some(inferred), GpuSource::Inferred),
        (None, None) => (None, GpuSource::Unknown),
    }
}

pub(super) fn counts(dataset: &Dataset) -> Column {
    let rows = dataset.table().row_ids();
    let counts: Int64Array = rows.map(|row| count(dataset, row).0.map(|n| n as i64)).collect();
    Column::Integer(counts).or_empty()
}

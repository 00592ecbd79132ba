//! Arranges valid rows as curves: one deployment under one workload, across its loads.

use rustc_hash::FxHashSet;

use crate::dataset::Dataset;
use crate::frontier::{self, Frontier, Point};
use crate::schema::Field;
use crate::table::{RowId, group_by};

/// The valid rows of each deployment and workload, by rising load. A sweep of request rates and
/// one of concurrencies are different curves.
pub fn curves(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let workloads = dataset.labels_of(Field::WorkloadName);
    let valid = rows.iter().copied().filter(|&row| dataset.is_valid(row));
    let mut curves = group_by(valid, |&row| {
        (dataset.deployment_id(row), workloads.code(row), Load::of(dataset, row).is_rate())
    });
    for curve in &mut curves {
        curve.sort_by_key(|&row| Load::of(dataset, row));
    }
    curves
}

/// The rows of each model and workload, in name order. Only rows within one are comparable.
pub fn scenarios(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let (models, workloads) =
        (dataset.ranks_of(Field::Model), dataset.ranks_of(Field::WorkloadName));
    let key = |&row: &RowId| (models.of(row), workloads.of(row));
    let mut scenarios = group_by(rows.iter().copied(), key);
    scenarios.sort_by_key(|rows| key(&rows[0]));
    scenarios
}

/// Scenarios with the most rows first: they have the most to show.
pub fn richest_scenarios(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let mut scenarios = scenarios(dataset, rows);
    scenarios.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    scenarios
}

/// "llama, 1000/1000".
pub fn scenario_name(dataset: &Dataset, row: RowId) -> String {
    let name = |field| dataset.row(row).text(field);
    format!(
        "{}, {}",
        name(Field::Model).unwrap_or("Unknown model"),
        name(Field::WorkloadName).unwrap_or_default()
    )
}

/// A curve's path: one vertex per load, at the mean of its repeats.
pub fn path(dataset: &Dataset, points: &[Point]) -> Vec<(f64, f64)> {
    let mean = |repeats: &[Point]| {
        let count = repeats.len() as f64;
        repeats.iter().fold((0.0, 0.0), |(x, y), point| (x + point.x / count, y + point.y / count))
    };
    let same_load = |a: &Point, b: &Point| Load::of(dataset, a.row) == Load::of(dataset, b.row);
    points.chunk_by(same_load).map(mean).collect()
}

/// Orders one scenario's curves by how much they deserve a place on a crowded chart, and says
/// how many to start with: the best of each accelerator (or, with one accelerator, each backend),
/// then those closest to the frontier.
pub fn rank_for_display(dataset: &Dataset, curves: Vec<Vec<RowId>>) -> (Vec<Vec<RowId>>, usize) {
    const USUAL_COUNT: usize = 5;
    const MAX_COUNT: usize = 7;
    let rows = curves.concat();
    let throughput = frontier::throughput_field(dataset, &rows);
    let frontier = Frontier::of_throughput(dataset, &rows, throughput);
    let closeness = |curve: &[RowId]| {
        let best = frontier.points();
        let share = |point: Point| {
            let rival = best.get(best.partition_point(|rival| rival.x < point.x));
            rival.map_or(0.0, |rival| point.y / rival.y)
        };
        let shares = frontier::points(dataset, curve, Field::Interactivity, throughput)
            .into_iter()
            .map(share);
        shares.sum::<f64>() / curve.len() as f64
    };
    let mut scored: Vec<_> = curves.into_iter().map(|curve| (closeness(&curve), curve)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    let accelerators = dataset.labels_of(Field::Accelerator);
    let has_one_accelerator =
        rows.iter().all(|&row| accelerators.code(row) == accelerators.code(rows[0]));
    let families =
        if has_one_accelerator { dataset.labels_of(Field::Backend) } else { accelerators };
    let mut seen = FxHashSet::default();
    let (mut ranked, others): (Vec<_>, Vec<_>) = scored
        .into_iter()
        .map(|(_, curve)| curve)
        .partition(|curve| seen.insert(families.code(curve[0])));
    let leaders = ranked.len();
    ranked.extend(others);
    let count = if ranked.len() <= MAX_COUNT {
        ranked.len()
    } else {
        leaders.clamp(USUAL_COUNT, MAX_COUNT)
    };
    (ranked, count)
}

/// A row's load, for ordering and pairing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Load {
    /// The bits of a positive float, which sort as it does.
    request_rate: Option<u64>,
    concurrency: Option<u64>,
}

impl Load {
    #[inline]
    pub fn of(dataset: &Dataset, row: RowId) -> Self {
        let bits = |field| dataset.row(row).number(field).map(f64::to_bits);
        Self { request_rate: bits(Field::RequestRate), concurrency: bits(Field::Concurrency) }
    }

    pub fn is_rate(self) -> bool {
        self.request_rate.is_some()
    }

    pub fn is_known(self) -> bool {
        self.request_rate.is_some() || self.concurrency.is_some()
    }
}

//! Arranges valid rows as curves: one deployment under one workload, across its loads.

use rustc_hash::FxHashSet;

pub use crate::analysis::alike::{Load, deployments, repeats, scenarios};
use crate::analysis::frontier::{self, Point};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::distinct;
use crate::model::table::{RowId, group_by};

/// Returns the valid rows of each deployment and workload, by rising load. A sweep of request rates
/// and one of concurrencies are different curves.
pub fn curves(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let workloads = dataset.labels_of(Field::WorkloadName);
    let valid = rows.iter().copied().filter(|&row| dataset.is_valid(row));
    let mut curves = group_by(valid, |&row| {
        (dataset.deployment_id(row), workloads.code(row), Load::of(dataset, row).is_rate())
    });
    for curve in &mut curves {
        dataset.sort_by_load(curve);
    }
    curves
}

/// Returns the rows of each model and workload. Those with the most rows come first, because they
/// have the most to show. The simulator's come after them, and those without a valid row last.
pub fn richest_scenarios(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let mut scenarios = scenarios(dataset, rows);
    scenarios.sort_by_key(|rows| {
        let is_blank = !rows.iter().any(|&row| dataset.is_valid(row));
        (is_blank, dataset.row(rows[0]).is_set(Field::Simulated), std::cmp::Reverse(rows.len()))
    });
    scenarios
}

/// Names a row's model and workload, as in "llama, 1000/1000". Links identify a chart by this name.
pub fn scenario_name(dataset: &Dataset, row: RowId) -> String {
    let row = dataset.row(row);
    format!("{}, {}", row.model_name(), row.text(Field::WorkloadName).unwrap_or_default())
}

/// Returns the place of the scenario whose [name](scenario_name) is `focus`, or 0 if there is none.
/// `scenarios` has a row of each.
pub fn focused(
    dataset: &Dataset,
    scenarios: impl IntoIterator<Item = RowId>,
    focus: Option<&str>,
) -> usize {
    let is_focused = |row| focus == Some(&scenario_name(dataset, row));
    scenarios.into_iter().position(is_focused).unwrap_or(0)
}

/// Returns the vertices of a curve's line: one for each load, at the mean of its repeats.
pub fn path(dataset: &Dataset, points: &[Point]) -> Vec<(f64, f64)> {
    let mean = |repeats: &[Point]| {
        let count = repeats.len() as f64;
        repeats.iter().fold((0.0, 0.0), |(x, y), point| (x + point.x / count, y + point.y / count))
    };
    let same_load = |a: &Point, b: &Point| Load::of(dataset, a.row) == Load::of(dataset, b.row);
    points.chunk_by(same_load).map(mean).collect()
}

/// Orders one scenario's curves by how much they deserve a place on a crowded chart, and returns
/// how many of them to start with.
///
/// The best curve of each accelerator comes first, or of each backend if there is one accelerator.
/// So does the curve with the highest throughput. The rest follow, best first. The best curve is
/// the one with the largest area under throughput against interactivity.
pub fn rank_for_display(dataset: &Dataset, curves: Vec<Vec<RowId>>) -> (Vec<Vec<RowId>>, usize) {
    const USUAL_COUNT: usize = 5;
    const MAX_COUNT: usize = 7;
    let rows = curves.concat();
    let throughput = frontier::throughput_field(dataset, &rows);
    let area = |curve: &[RowId]| {
        let points = frontier::points_by_speed(dataset, curve, throughput);
        // By rising load, so by falling interactivity: each point adds what it has over the last.
        let mut reached = 0.0_f64;
        let gain = |point: &Point| {
            let gain = (point.y - reached).max(0.0);
            reached += gain;
            gain * point.x
        };
        points.iter().map(gain).sum::<f64>()
    };
    let mut scored: Vec<_> = curves.into_iter().map(|curve| (area(&curve), curve)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    let accelerators = dataset.labels_of(Field::Accelerator);
    let has_one_accelerator =
        rows.iter().all(|&row| accelerators.code(row) == accelerators.code(rows[0]));
    let families =
        if has_one_accelerator { dataset.labels_of(Field::Backend) } else { accelerators };
    let mut seen = FxHashSet::default();
    let peak = |curve: &Vec<RowId>| {
        curve.iter().filter_map(|&row| dataset.row(row).number(throughput)).fold(0.0, f64::max)
    };
    let highest_peak =
        scored.iter().map(|(_, curve)| peak(curve)).fold(f64::MIN_POSITIVE, f64::max);
    let (mut ranked, others): (Vec<_>, Vec<_>) = scored
        .into_iter()
        .map(|(_, curve)| curve)
        .partition(|curve| seen.insert(families.code(curve[0])) || peak(curve) == highest_peak);
    let leaders = ranked.len();
    ranked.extend(others);
    let count = if ranked.len() <= MAX_COUNT {
        ranked.len()
    } else {
        leaders.clamp(USUAL_COUNT, MAX_COUNT)
    };
    (ranked, count)
}

/// Names the loads of some rows, as in "concurrency 1, 50 and 100". Many loads become a range.
pub fn describe_loads(dataset: &Dataset, rows: impl Iterator<Item = RowId>) -> String {
    const MOST_LISTED: usize = 6;
    let loads = distinct(rows.map(|row| Load::of(dataset, row)));
    let name = |(position, load): (usize, Load)| match position {
        0 => load.to_string(),
        _ => describe_further_load(load),
    };
    let names: Vec<String> = loads.into_iter().enumerate().map(name).collect();
    if names.len() > MOST_LISTED {
        format!("{} to {}", names[0], names[names.len() - 1])
    } else {
        format::list(&names)
    }
}

/// Names a load that follows another in a sentence, where a concurrency needs only its number.
pub(crate) fn describe_further_load(load: Load) -> String {
    match load.concurrency() {
        Some(streams) if !load.is_rate() => streams.to_string(),
        _ => load.to_string(),
    }
}

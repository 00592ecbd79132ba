//! Arranges valid rows as curves: one deployment under one workload, across its loads.

use rustc_hash::FxHashSet;

pub use crate::analysis::alike::{Load, deployments, repeats, scenarios};
use crate::analysis::frontier::{self, Point};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::sort::Sort;
use crate::model::table::{RowId, group_by};

/// The valid rows of each deployment and workload, by rising load. A sweep of request rates and
/// one of concurrencies are different curves.
pub fn curves(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let workloads = dataset.labels_of(Field::WorkloadName);
    let valid = rows.iter().copied().filter(|&row| dataset.is_valid(row));
    let mut curves = group_by(valid, |&row| {
        (dataset.deployment_id(row), workloads.code(row), Load::of(dataset, row).is_rate())
    });
    for curve in &mut curves {
        curve.order_by_key(|&row| Load::of(dataset, row));
    }
    curves
}

/// Scenarios with the most rows first: they have the most to show. The simulator's come after,
/// and last those in which nothing worked.
pub fn richest_scenarios(dataset: &Dataset, rows: &[RowId]) -> Vec<Vec<RowId>> {
    let mut scenarios = scenarios(dataset, rows);
    scenarios.order_by_key(|rows| {
        let is_blank = !rows.iter().any(|&row| dataset.is_valid(row));
        (is_blank, dataset.row(rows[0]).is_set(Field::Simulated), std::cmp::Reverse(rows.len()))
    });
    scenarios
}

/// "llama, 1000/1000".
pub fn scenario_name(dataset: &Dataset, row: RowId) -> String {
    let row = dataset.row(row);
    format!("{}, {}", row.model_name(), row.text(Field::WorkloadName).unwrap_or_default())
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
/// the one with the highest throughput, then the best of the rest. Best is the largest area under throughput against interactivity.
pub fn rank_for_display(dataset: &Dataset, curves: Vec<Vec<RowId>>) -> (Vec<Vec<RowId>>, usize) {
    const USUAL_COUNT: usize = 5;
    const MAX_COUNT: usize = 7;
    let rows = curves.concat();
    let throughput = frontier::throughput_field(dataset, &rows);
    let area = |curve: &[RowId]| {
        let points = frontier::points(dataset, curve, Field::Interactivity, throughput);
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
    scored.order_by(|a, b| b.0.total_cmp(&a.0));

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

/// "concurrency 1, 50 and 100", or a range where there are many.
pub fn describe_loads(dataset: &Dataset, rows: impl Iterator<Item = RowId>) -> String {
    const MOST_LISTED: usize = 6;
    let mut rows: Vec<RowId> = rows.collect();
    rows.order_by_key(|&row| Load::of(dataset, row));
    let mut names: Vec<String> = rows.iter().map(|&row| dataset.row(row).load()).collect();
    names.dedup();
    let brief = |(position, name): (usize, &String)| match name.strip_prefix("concurrency ") {
        Some(number) if position > 0 => number.to_owned(),
        _ => name.clone(),
    };
    let names: Vec<String> = names.iter().enumerate().map(brief).collect();
    if names.len() > MOST_LISTED {
        format!("{} to {}", names[0], names[names.len() - 1])
    } else {
        format::list(&names)
    }
}

//! One metric across versions, with everything else held equal.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::History;
use crate::analysis::alike::{self, Load};
use crate::analysis::frontier::Point;
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// One configuration at one load. A point's `x` is its version's place in the history.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// Trends of one configuration share a number. The most measured configuration is 0.
    pub configuration: usize,
    /// A point for each run, with the oldest version first.
    pub points: Vec<Point>,
    /// The line's vertices: one for each release's plainest label, at the mean of its repeats.
    pub path: Vec<(f64, f64)>,
}

/// Finds the trends among the rows for which `is_wanted` holds. Those rows must share a model and a
/// workload.
pub fn trends(
    dataset: &Dataset,
    history: &History,
    metric: Field,
    is_wanted: impl Fn(RowId) -> bool,
) -> Vec<Trend> {
    let mut points = Vec::new();
    for (position, version) in history.versions.iter().enumerate() {
        let rows =
            version.rows.iter().copied().filter(|&row| is_wanted(row) && dataset.is_valid(row));
        points.extend(rows.filter_map(|row| {
            Some(Point { x: position as f64, y: dataset.row(row).number(metric)?, row })
        }));
    }
    let mut configurations =
        alike::lineages(dataset, points, |point| (point.row, point.x as usize));
    configurations.sort_by_key(|points| std::cmp::Reverse(points.len()));

    let mut trends = Vec::new();
    for (configuration, points) in configurations.into_iter().enumerate() {
        let mut loads = group_by(points, |point| Load::of(dataset, point.row));
        loads.sort_by_key(|points| Load::of(dataset, points[0].row));
        trends.extend(loads.into_iter().map(|points| Trend {
            configuration,
            path: path(history, &points),
            points,
        }));
    }
    trends
}

/// Returns the places of at most `most` trends that a chart starts with. With several accelerators,
/// each has one, at the same load if it ran that. With one, they are its main configuration at the
/// loads that most versions ran.
pub(super) fn featured(dataset: &Dataset, trends: &[Trend], most: usize) -> Vec<usize> {
    let row = |at: usize| trends[at].points[0].row;
    let accelerator = |at| dataset.row(row(at)).text(Field::Accelerator);
    let mut main: Vec<usize> =
        (0..trends.len()).filter(|&at| trends[at].configuration == 0).collect();
    let most_versions = main.iter().map(|&at| trends[at].points.len()).max().unwrap_or(0);
    main.retain(|&at| 2 * trends[at].points.len() >= most_versions);
    if (0..trends.len()).all(|at| accelerator(at) == accelerator(0)) {
        return main.iter().copied().step_by(main.len().div_ceil(most).max(1)).collect();
    }
    let load = Load::of(dataset, row(main[main.len() / 2]));
    let mut seen = FxHashSet::default();
    let at_load = (0..trends.len()).filter(|&at| Load::of(dataset, row(at)) == load);
    let candidates = at_load.chain(0..trends.len());
    candidates.filter(|&at| seen.insert(accelerator(at))).take(most).collect()
}

/// A tag such as `-tuned` stands for settings that no column records, so the line passes it by.
fn path(history: &History, points: &[Point]) -> Vec<(f64, f64)> {
    let is_plain =
        |repeats: &&[Point]| history.release_start(repeats[0].x as usize) == repeats[0].x as usize;
    let vertex = |repeats: &[Point]| {
        (repeats[0].x, repeats.iter().map(|point| point.y).sum::<f64>() / repeats.len() as f64)
    };
    points.chunk_by(|a, b| a.x == b.x).filter(is_plain).map(vertex).collect()
}

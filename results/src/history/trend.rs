//! One metric across versions, with everything else held equal.

use super::History;
use crate::curves::Load;
use crate::dataset::Dataset;
use crate::frontier::Point;
use crate::schema::{Field, Role};
use crate::sort::Sort;
use crate::table::{RowId, group_by};

/// Older results often leave these out. For other settings, such as speculative decoding, an
/// empty cell means "off".
const OFTEN_UNRECORDED: [Field; 6] = [
    Field::PrefixCaching,
    Field::RequestType,
    Field::GpuMemoryUtilization,
    Field::MaxNumSeqs,
    Field::MaxSeqLen,
    Field::ChunkedPrefill,
];

/// One configuration at one load. A point's `x` is its version's place in the history.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    /// Trends of one configuration share a number. The most measured configuration is 0.
    pub configuration: usize,
    pub points: Vec<Point>,
    /// Through each release's plainest label, at the mean of its repeats.
    pub path: Vec<(f64, f64)>,
}

/// The trends among the rows for which `is_wanted` holds, which must share a model and a workload.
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
    let mut configurations = by_configuration(dataset, points);
    configurations.order_by_key(|points| std::cmp::Reverse(points.len()));

    let mut trends = Vec::new();
    for (configuration, points) in configurations.into_iter().enumerate() {
        let mut loads = group_by(points, |point| Load::of(dataset, point.row));
        loads.order_by_key(|points| Load::of(dataset, points[0].row));
        trends.extend(loads.into_iter().map(|points| Trend {
            configuration,
            path: path(history, &points),
            points,
        }));
    }
    trends
}

/// Joins deployments of different versions unless a setting is known to differ. Points stay in
/// the order of their versions.
fn by_configuration(dataset: &Dataset, points: Vec<Point>) -> Vec<Vec<Point>> {
    let strict = Field::with_role(Role::Setting).filter(|field| !OFTEN_UNRECORDED.contains(field));
    let strict: Vec<Field> = strict.chain([Field::Accelerator, Field::GpuCount]).collect();
    let identity = |row, field| dataset.table().column(field).identity(row);
    let recorded =
        |row, field| identity(row, field).filter(|_| !dataset.row(row).value(field).is_null());

    let deployments = group_by(points, |point| dataset.deployment_id(point.row));
    let families = group_by(deployments, |own| {
        Vec::from_iter(strict.iter().map(|&field| identity(own[0].row, field)))
    });
    let mut configurations = Vec::new();
    for family in families {
        let mut joined: Vec<([Option<u64>; OFTEN_UNRECORDED.len()], Vec<Point>)> = Vec::new();
        for deployment in family {
            let settings = OFTEN_UNRECORDED.map(|field| recorded(deployment[0].row, field));
            let agrees = |known: &[Option<u64>]| {
                known.iter().zip(settings).all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a == b))
            };
            match joined.iter_mut().find(|(known, _)| agrees(known)) {
                Some((known, points)) => {
                    known.iter_mut().zip(settings).for_each(|(known, own)| *known = known.or(own));
                    points.extend(deployment);
                }
                None => joined.push((settings, deployment)),
            }
        }
        configurations.extend(joined.into_iter().map(|(_, points)| points));
    }
    configurations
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

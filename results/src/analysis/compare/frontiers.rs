//! Lines up two sides at equal interactivity, where their loads cannot be paired.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::noise::Repeats;
use super::points::{Draft, DraftMetric, DraftPoint, distinct, runs_at_load};
use super::{Method, Omission, Place, Sides};
use crate::analysis::alike::{self, Load};
use crate::analysis::envelope::{Envelope, Height};
use crate::analysis::frontier::{self, Point, Reading};
use crate::dataset::Dataset;
use crate::model::replies::Replies;
use crate::model::table::RowId;

pub(super) fn along_frontiers(
    dataset: &Dataset,
    rows: &Sides<Vec<RowId>>,
    why: &'static str,
) -> Result<Draft, Omission> {
    let fields = rows.map(|rows| frontier::throughput_field(dataset, rows));
    let replies = rows.map(|rows| frontier::replies(dataset, rows));
    if replies.baseline != replies.candidate {
        return Err(Omission::NoSharedSpeed);
    } else if fields.baseline != fields.candidate {
        return Err(Omission::GpuCountUnknown);
    }
    let field = fields.baseline;
    let envelopes = rows.map(|rows| Envelope::of(dataset, rows, field));
    let best = envelopes.map(Envelope::points);
    let mut speeds: Vec<f64> = best.both().into_iter().flatten().map(|point| point.x).collect();
    speeds.sort_by(f64::total_cmp);
    speeds.dedup();
    let mut points: Vec<DraftPoint> =
        speeds.iter().filter_map(|&speed| at_speed(&envelopes, speed)).collect();
    if points.is_empty() {
        points.push(nearest_ends(&best).ok_or(Omission::NoSharedSpeed)?);
    }
    let cells = rows.both().into_iter().flat_map(|rows| alike::repeats(dataset, rows));
    let repeats = cells
        .filter_map(|cell| Some(runs_at_load(dataset, &distinct(dataset, cell), field)?.repeats))
        .sum();
    let left_over = Sides {
        baseline: left_over(dataset, &rows.baseline, &best.baseline, &points),
        candidate: left_over(dataset, &rows.candidate, &best.candidate, &points),
    };
    if replies.candidate != Replies::Streamed {
        points.reverse();
        points.iter_mut().for_each(|point| restate_as_latency(&mut point.place));
    }
    let metrics = vec![DraftMetric { field, is_usual: true, points, repeats, learned: None }];
    Ok(Draft { method: Method::Frontier(why), metrics, left_over })
}

/// The frontiers of replies that come in one piece run along one over their latency.
fn restate_as_latency(place: &mut Place) {
    if let Place::Interactivity { tokens_per_second: speed, is_interpolated } = *place {
        *place = Place::Latency { seconds: speed.recip(), is_interpolated };
    }
}

/// There is no point where a side is ahead only on the bridge between two of its deployments.
fn at_speed(envelopes: &Sides<Envelope>, speed: f64) -> Option<DraftPoint> {
    let (baseline, candidate) = (envelopes.baseline.at(speed)?, envelopes.candidate.at(speed)?);
    let is_unproven = |own: Height, other: Height| {
        own.reading.y > other.reading.y && own.assured <= other.reading.y
    };
    if is_unproven(baseline, candidate) || is_unproven(candidate, baseline) {
        return None;
    }
    let readings = Sides { baseline: baseline.reading, candidate: candidate.reading };
    let is_interpolated = readings.both().iter().any(|reading| reading.is_interpolated());
    let place = Place::Interactivity { tokens_per_second: speed, is_interpolated };
    let mut point = frontier_point(place, readings);
    if baseline.reading.y != candidate.reading.y {
        let behind = if baseline.reading.y < candidate.reading.y { baseline } else { candidate };
        point.interpolation_error += behind.headroom;
    }
    Some(point)
}

/// Of two frontiers that don't overlap, the faster is ahead if it also has more throughput where
/// they come closest. That needs no extrapolation.
fn nearest_ends(best: &Sides<Vec<Point>>) -> Option<DraftPoint> {
    let Sides { baseline, candidate } = best;
    let is_candidate_faster = candidate.first()?.x > baseline.first()?.x;
    let (slower, faster) = if is_candidate_faster {
        (*baseline.last()?, candidate[0])
    } else {
        (*candidate.last()?, baseline[0])
    };
    let ends = if is_candidate_faster {
        Sides { baseline: slower, candidate: faster }
    } else {
        Sides { baseline: faster, candidate: slower }
    };
    let readings = ends.map(|&end| Reading { y: end.y, between: [end, end] });
    (faster.x > slower.x && faster.y >= slower.y)
        .then(|| frontier_point(Place::NearestEnds, readings))
}

/// Returns a side's best points that were not compared. A single deployment's loads behind its
/// frontier are added, as someone may look for them. Among many, being behind is the usual case.
fn left_over(
    dataset: &Dataset,
    rows: &[RowId],
    best: &[Point],
    compared: &[DraftPoint],
) -> Vec<RowId> {
    let speed = |draft: &DraftPoint| match draft.place {
        Place::Interactivity { tokens_per_second, .. } => Some(tokens_per_second.to_bits()),
        _ => None,
    };
    let speeds: FxHashSet<u64> = compared.iter().filter_map(speed).collect();
    let is_compared = |point: &Point| match compared {
        [only] if only.place == Place::NearestEnds => {
            only.rows.both().iter().any(|rows| rows.contains(&point.row))
        }
        _ => speeds.contains(&point.x.to_bits()),
    };
    let mut left_over: Vec<RowId> =
        best.iter().filter(|point| !is_compared(point)).map(|point| point.row).collect();
    if alike::deployments(dataset, rows).len() == 1 {
        let on_frontier: FxHashSet<Load> =
            best.iter().map(|point| Load::of(dataset, point.row)).collect();
        left_over
            .extend(rows.iter().filter(|&&row| !on_frontier.contains(&Load::of(dataset, row))));
    }
    left_over
}

fn frontier_point(place: Place, readings: Sides<Reading>) -> DraftPoint {
    /// Frontiers are often steep, and then noise in interactivity moves a reading most.
    const MAX_SLOPE: f64 = 4.0;
    let slope = readings
        .both()
        .iter()
        .map(|reading| reading.log_slope().abs())
        .fold(1.0, f64::max)
        .min(MAX_SLOPE);
    let interpolation_error = match place {
        Place::Interactivity { tokens_per_second, .. } => {
            readings.both().iter().map(|r| r.log_error(tokens_per_second)).sum()
        }
        _ => 0.0,
    };
    let rows = readings.map(|reading| {
        let mut rows = reading.between.map(|point| point.row).to_vec();
        rows.dedup();
        rows
    });
    DraftPoint {
        place,
        loads: None,
        values: readings.map(|reading| reading.y),
        rows: Arc::new(rows),
        decides: true,
        repeats: Repeats::default(),
        scatter: 0.0,
        noise_gain: (2.0 * (1.0 + slope * slope)).sqrt(),
        interpolation_error,
    }
}

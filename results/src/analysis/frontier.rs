//! The Pareto frontier: the operating points that no other point beats on both axes.

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::model::replies::Replies;
use crate::model::schema::{Better, Field};
use crate::model::table::RowId;

/// One run's place in a chart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The value along the horizontal axis.
    pub x: f64,
    /// The value along the vertical axis.
    pub y: f64,
    /// The run.
    pub row: RowId,
}

/// Returns a point for each valid row that has both values.
pub fn points(dataset: &Dataset, rows: &[RowId], x: Field, y: Field) -> Vec<Point> {
    let (xs, ys) = (dataset.table().column(x), dataset.table().column(y));
    let valid = rows.iter().filter(|&&row| dataset.is_valid(row));
    valid.filter_map(|&row| Some(Point { x: xs.number(row)?, y: ys.number(row)?, row })).collect()
}

/// Chooses the throughput by which to compare these rows: per GPU if any valid row has that, and
/// otherwise the whole deployment's.
pub fn throughput_field(dataset: &Dataset, rows: &[RowId]) -> Field {
    let replies = replies(dataset, rows);
    let per_gpu = replies.throughput_per_gpu();
    let has_it = |&row: &RowId| dataset.is_valid(row) && dataset.row(row).number(per_gpu).is_some();
    if rows.iter().any(has_it) { per_gpu } else { replies.throughput() }
}

/// Returns the kind of reply of some rows that share a workload.
pub fn replies(dataset: &Dataset, rows: &[RowId]) -> Replies {
    rows.first().map_or(Replies::Streamed, |&row| dataset.row(row).replies())
}

/// Returns points of throughput against a speed of which more is better: interactivity, or one over
/// the latency where replies come in one piece.
pub(crate) fn points_by_speed(dataset: &Dataset, rows: &[RowId], throughput: Field) -> Vec<Point> {
    let speed = replies(dataset, rows).speed();
    let mut points = points(dataset, rows, speed, throughput);
    if speed.better() == Better::Lower {
        points.iter_mut().for_each(|point| point.x = point.x.recip());
    }
    points
}

/// The points that no other point beats on both axes, by rising `x`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frontier(Vec<Point>);

/// A curve's height at some `x`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The height.
    pub y: f64,
    /// The measured points on either side, or twice the one that lies at that `x`.
    pub between: [Point; 2],
}

impl Reading {
    /// Whether the reading lies between two measured points rather than on one.
    pub fn is_interpolated(&self) -> bool {
        self.between[0].row != self.between[1].row
    }

    /// The relative change of `y` for a relative change of `x`; 0 on a measured point.
    pub(crate) fn log_slope(&self) -> f64 {
        let [left, right] = self.between;
        if self.is_interpolated() { (right.y / left.y).ln() / (right.x / left.x).ln() } else { 0.0 }
    }

    /// How far the reading at `x` may be off, as a log ratio: half the gap between a straight line
    /// and a power law through its two points. It grows with their distance.
    pub(crate) fn log_error(&self, x: f64) -> f64 {
        let [left, right] = self.between;
        if !self.is_interpolated() {
            return 0.0;
        }
        let straight = left.y + (right.y - left.y) * (x - left.x) / (right.x - left.x);
        let power_law = left.y * (x / left.x).powf(self.log_slope());
        (straight / power_law).ln().abs() / 2.0
    }
}

impl Frontier {
    /// Finds the frontier among some points. It is empty if an axis has no better direction.
    pub fn of(mut points: Vec<Point>, x_better: Better, y_better: Better) -> Self {
        let sign = |better| match better {
            Better::Higher => Some(1.0),
            Better::Lower => Some(-1.0),
            Better::Neither => None,
        };
        let (Some(x_sign), Some(y_sign)) = (sign(x_better), sign(y_better)) else {
            return Self::default();
        };
        points.sort_unstable_by(|a, b| {
            let by_x = (b.x * x_sign).total_cmp(&(a.x * x_sign));
            by_x.then_with(|| (b.y * y_sign).total_cmp(&(a.y * y_sign))).then(a.row.cmp(&b.row))
        });
        let mut best_y = f64::NEG_INFINITY;
        points.retain(|point| {
            let is_better = point.y * y_sign > best_y;
            best_y = best_y.max(point.y * y_sign);
            is_better
        });
        if x_better == Better::Higher {
            points.reverse();
        }
        Self(points)
    }

    /// Finds the frontier of throughput against [speed](Replies::speed), the trade that every
    /// deployment makes.
    pub fn of_throughput(dataset: &Dataset, rows: &[RowId], throughput: Field) -> Self {
        let speed = replies(dataset, rows).speed();
        Self::of(points(dataset, rows, speed, throughput), speed.better(), Better::Higher)
    }

    /// Finds that frontier after averaging each load's repeats, so that it doesn't pick the
    /// luckiest. Where replies come in one piece, its `x` is one over the latency.
    pub fn of_repeats(dataset: &Dataset, rows: &[RowId], throughput: Field) -> Self {
        let mean = |repeats: &Vec<RowId>| {
            let measured = points_by_speed(dataset, repeats, throughput);
            let average = |of: fn(&Point) -> f64| {
                measured.iter().map(of).sum::<f64>() / measured.len() as f64
            };
            Some(Point {
                row: measured.first()?.row,
                x: average(|point| point.x),
                y: average(|point| point.y),
            })
        };
        let means =
            crate::analysis::alike::repeats(dataset, rows).iter().filter_map(mean).collect();
        Self::of(means, Better::Higher, Better::Higher)
    }

    /// Returns the points by rising `x`.
    pub fn points(&self) -> &[Point] {
        &self.0
    }

    /// Reads the frontier's height at `x`. Nothing is extrapolated, so there is no reading outside
    /// the measured range. Between two points it follows a straight line over log `x`, the least
    /// biased of the shapes tried on real sweeps (docs/analysis.md).
    pub fn at(&self, x: f64) -> Option<Reading> {
        let position = self.0.partition_point(|point| point.x < x);
        let right = *self.0.get(position)?;
        if right.x == x {
            return Some(Reading { y: right.y, between: [right, right] });
        }
        let left = self.0[position.checked_sub(1)?];
        let y = left.y + (right.y - left.y) * (x / left.x).ln() / (right.x / left.x).ln();
        y.is_finite().then_some(Reading { y, between: [left, right] })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn numbered(points: &[(f64, f64)]) -> Vec<Point> {
        (0..).zip(points).map(|(row, &(x, y))| Point { x, y, row }).collect()
    }

    #[test]
    fn the_better_direction_decides_what_is_dominated() {
        let points = numbered(&[(1.0, 9.0), (2.0, 5.0), (3.0, 7.0), (4.0, 1.0)]);
        let rows =
            |x, y| Vec::from_iter(Frontier::of(points.clone(), x, y).0.iter().map(|p| p.row));
        assert_eq!(rows(Better::Higher, Better::Higher), [0, 2, 3]);
        assert_eq!(rows(Better::Lower, Better::Lower), [0, 1, 3]);
        assert_eq!(rows(Better::Lower, Better::Higher), [0]);
        assert!(rows(Better::Neither, Better::Higher).is_empty());
    }

    #[test]
    fn it_interpolates_and_never_extrapolates() {
        let frontier =
            Frontier::of(numbered(&[(10.0, 400.0), (40.0, 100.0)]), Better::Higher, Better::Higher);
        let middle = frontier.at(20.0).unwrap();
        assert!((middle.y - 250.0).abs() < 1e-9 && middle.is_interpolated());
        assert!(!frontier.at(40.0).unwrap().is_interpolated());
        assert_eq!((frontier.at(9.9), frontier.at(40.1)), (None, None));
    }

    proptest! {
        #[test]
        fn it_covers_every_point_and_holds_none_that_is_beaten(
            pairs in prop::collection::vec((1..9_u8, 1..9_u8), 0..20),
        ) {
            let points = numbered(&Vec::from_iter(pairs.iter().map(|&(x, y)| (x.into(), y.into()))));
            let frontier = Frontier::of(points.clone(), Better::Higher, Better::Higher).0;
            let covers = |a: &Point, b: &Point| a.x >= b.x && a.y >= b.y;
            for point in &points {
                prop_assert!(frontier.iter().any(|best| covers(best, point)));
                prop_assert!(frontier.iter().all(|best| !covers(point, best) || covers(best, point)));
            }
        }
    }
}

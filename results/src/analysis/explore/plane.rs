//! Where a run lies in a chart whose axes are metrics, or the cost of its output.

use serde::{Deserialize, Serialize};

use super::CurvesQuery;
use crate::analysis::advice::SpeedCurve;
use crate::analysis::frontier::{self, Frontier, Point};
use crate::analysis::plan::{Requirements, usd_per_million};
use crate::analysis::predict;
use crate::dataset::Dataset;
use crate::model::schema::{Better, Field};
use crate::model::table::{RowId, distinct, group_by};

/// The axis that shows the cost of a million output tokens, in place of its metric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CostAxis {
    /// The horizontal one.
    X,
    /// The vertical one.
    Y,
}

/// Many hand-made tables have no median ITL. Their charts take the first of these that they have.
const IN_PLACE_OF_INTERACTIVITY: [Field; 7] = [
    Field::ItlMean,
    Field::TpotMedian,
    Field::TpotMean,
    Field::ItlP99,
    Field::Concurrency,
    Field::RequestRate,
    Field::MeasuredConcurrency,
];

pub(super) struct Plane<'a> {
    pub dataset: &'a Dataset,
    /// An axis of cost has the output per GPU, from which the cost follows.
    pub x: Field,
    pub y: Field,
    pub lacks_interactivity: bool,
    cost: Option<CostAxis>,
    prices: Requirements,
}

impl<'a> Plane<'a> {
    pub fn of(query: &CurvesQuery, dataset: &'a Dataset, rows: &[RowId]) -> Self {
        let y = query.y.unwrap_or_else(|| frontier::throughput_field(dataset, rows));
        let replies = frontier::replies(dataset, rows);
        let metric = |axis, field| {
            replies.in_place_of(if query.cost == Some(axis) { Field::OutputPerGpu } else { field })
        };
        let x = metric(CostAxis::X, query.x);
        let has = |field| rows.iter().any(|&row| dataset.row(row).number(field).is_some());
        let has_valid_run = || rows.iter().any(|&row| dataset.is_valid(row));
        let stand_in = (x == Field::Interactivity && !has(x) && has_valid_run())
            .then(|| IN_PLACE_OF_INTERACTIVITY.into_iter().find(|&field| has(field)))
            .flatten();
        Self {
            dataset,
            x: stand_in.unwrap_or(x),
            lacks_interactivity: stand_in.is_some(),
            y: metric(CostAxis::Y, y),
            cost: query.cost,
            prices: Requirements { prices: query.prices.clone(), ..Requirements::default() },
        }
    }

    fn price(&self, row: RowId) -> Option<f64> {
        let accelerator = self.dataset.row(row).text(Field::Accelerator)?;
        Some(self.prices.price(self.dataset, accelerator)?.usd_per_gpu_hour())
    }

    /// Turns a point of the two metrics into one of the chart. Without a price, it has no cost.
    pub fn place(&self, point: Point) -> Option<Point> {
        Some(match self.cost {
            None => point,
            Some(CostAxis::X) => {
                Point { x: usd_per_million(self.price(point.row)?, point.x), ..point }
            }
            Some(CostAxis::Y) => {
                Point { y: usd_per_million(self.price(point.row)?, point.y), ..point }
            }
        })
    }

    pub fn points(&self, rows: &[RowId]) -> Vec<Point> {
        let mut points = frontier::points(self.dataset, rows, self.x, self.y);
        if self.cost.is_some() {
            points = points.into_iter().filter_map(|point| self.place(point)).collect();
        }
        points
    }

    pub fn frontier(&self, points: Vec<Point>) -> Vec<Point> {
        let better = |axis, field: Field| {
            if self.cost == Some(axis) { Better::Lower } else { field.better() }
        };
        Frontier::of(points, better(CostAxis::X, self.x), better(CostAxis::Y, self.y))
            .points()
            .to_vec()
    }

    /// Whether the model can draw these rows' line: throughput, or its cost, against speed.
    pub fn can_model(&self, rows: &[RowId]) -> bool {
        self.x == Field::Interactivity
            && matches!(self.y, Field::OutputPerGpu | Field::OutputThroughput)
            && rows.first().is_some_and(|&row| predict::can_estimate(self.dataset.row(row)))
    }

    /// Returns the model's frontier of these rows, and the runs that lie on it. For a cost, each
    /// price has a frontier of its own, and the cheapest counts at each speed.
    pub fn modelled_frontier(
        &self,
        rows: &[RowId],
        also: &[RowId],
    ) -> (Vec<Point>, Vec<(f64, f64)>) {
        /// A run that costs this much more than the line still lies on it.
        const TOLERANCE: f64 = 1.02;
        let price = |&row: &RowId| self.cost.and_then(|_| self.price(row)).map(f64::to_bits);
        let (mut points, mut paths) = (Vec::new(), Vec::new());
        for rows in group_by(rows.iter().copied(), price) {
            let curve = SpeedCurve::frontier(self.dataset, &rows, self.y, also);
            points.extend(curve.points.into_iter().filter_map(|point| self.place(point)));
            paths.push(self.path(rows[0], curve.line.into_iter().map(|(x, y)| (x, y.value))));
        }
        if paths.len() == 1 {
            return (points, paths.remove(0));
        }
        let cheapest = |x: f64| paths.iter().filter_map(|path| height(path, x)).reduce(f64::min);
        // Just past a price's fastest, the line jumps to the next one's.
        let ends = paths.iter().filter_map(|path| Some(path.last()?.0.next_up()));
        let mut speeds = Vec::from_iter(paths.iter().flatten().map(|&(x, _)| x).chain(ends));
        speeds.sort_by(f64::total_cmp);
        points.retain(|point| cheapest(point.x).is_none_or(|cost| point.y <= cost * TOLERANCE));
        (points, speeds.into_iter().filter_map(|x| Some((x, cheapest(x)?))).collect())
    }

    /// Places a line of the model's, which belongs to the deployment of `row`.
    pub fn path(&self, row: RowId, line: impl IntoIterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
        let placed = line.into_iter().filter_map(|(x, y)| self.place(Point { x, y, row }));
        placed.map(|point| (point.x, point.y)).collect()
    }

    /// The accelerators of the valid rows that have no cost to draw for lack of a price.
    pub fn unpriced(&self, rows: &[RowId]) -> Vec<String> {
        let valid = rows.iter().filter(|&&row| self.cost.is_some() && self.dataset.is_valid(row));
        let unpriced = valid.filter(|&&row| self.price(row).is_none());
        let name = |&row: &RowId| {
            self.dataset.row(row).text(Field::Accelerator).unwrap_or("an unnamed accelerator")
        };
        distinct(unpriced.map(name)).into_iter().map(str::to_owned).collect()
    }
}

/// A frontier's height at a speed. Below its slowest point, that point is fast enough.
fn height(path: &[(f64, f64)], speed: f64) -> Option<f64> {
    let after = path.partition_point(|&(x, _)| x < speed);
    let (right_x, right_y) = *path.get(after)?;
    let Some(&(left_x, left_y)) = path[..after].last() else { return Some(right_y) };
    Some(left_y + (right_y - left_y) * (speed - left_x) / (right_x - left_x))
}

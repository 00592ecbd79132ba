//! The most throughput that any of several deployments gives at each interactivity.

use super::alike;
use super::frontier::{Frontier, Point, Reading};
use crate::dataset::Dataset;
use crate::model::schema::{Better, Field};
use crate::model::table::RowId;

/// The best of several deployments' curves.
///
/// The frontier of all their points is not enough. A slow deployment's run that falls between two
/// loads of a fast one lies on that frontier, and would pull it far below the fast one's curve.
pub(crate) struct Envelope {
    /// Each deployment's own frontier.
    curves: Vec<Frontier>,
    /// The frontier of all the points, which bridges the gaps between the curves.
    pooled: Frontier,
}

impl Envelope {
    pub fn of(dataset: &Dataset, rows: &[RowId], throughput: Field) -> Self {
        let curve = |rows: &Vec<RowId>| Frontier::of_repeats(dataset, rows, throughput);
        let curves: Vec<Frontier> = alike::deployments(dataset, rows).iter().map(curve).collect();
        let points = curves.iter().flat_map(Frontier::points).copied().collect();
        Self { curves, pooled: Frontier::of(points, Better::Higher, Better::Higher) }
    }

    /// Returns the measured points that no deployment's curve passes above, by rising `x`.
    pub fn points(&self) -> Vec<Point> {
        let is_best = |point: &Point| self.on_curves(point.x).all(|other| other.y <= point.y);
        self.pooled.points().iter().copied().filter(is_best).collect()
    }

    /// Reads the height at `x`. There is no reading outside the measured range.
    pub fn at(&self, x: f64) -> Option<Reading> {
        let higher = |best: Reading, other: Reading| if other.y > best.y { other } else { best };
        Some(self.on_curves(x).fold(self.pooled.at(x)?, higher))
    }

    /// Returns the throughput that a single deployment gives at `x` or faster. This is less than
    /// the reading where that bridges two deployments, because no deployment runs on the bridge.
    pub fn assured_at(&self, x: f64) -> f64 {
        let next_faster = self.pooled.at(x).map_or(0.0, |reading| reading.between[1].y);
        self.on_curves(x).map(|reading| reading.y).fold(next_faster, f64::max)
    }

    fn on_curves(&self, x: f64) -> impl Iterator<Item = Reading> {
        self.curves.iter().filter_map(move |curve| curve.at(x))
    }
}

//! The most throughput that any of several deployments gives at each interactivity.

use super::alike;
use super::frontier::{Frontier, Point, Reading};
use crate::dataset::Dataset;
use crate::model::schema::{Better, Field};
use crate::model::table::RowId;

/// A run that is at most this much too slow may have missed a speed through noise alone.
const SAME_SPEED: f64 = 1.05;

/// An envelope's throughput at one speed.
#[derive(Clone, Copy)]
pub(crate) struct Height {
    /// The figure to compare.
    pub reading: Reading,
    /// What a single deployment gives at that speed or faster. This is less than the reading where
    /// that bridges two deployments, because no deployment runs on the bridge.
    pub assured: f64,
    /// How far a bridge lies above the reading, as a log ratio. The faster deployment might reach
    /// that at a load that was not measured.
    pub headroom: f64,
}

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
    pub fn at(&self, x: f64) -> Option<Height> {
        let bridge = self.pooled.at(x)?;
        let [slower, faster] = bridge.between;
        let higher = |best: Reading, other: Reading| if other.y > best.y { other } else { best };
        let assured = self.on_curves(x).fold(Reading { y: faster.y, between: [faster; 2] }, higher);
        let bridged = higher(assured, bridge);
        let takes_bridge = self.on_curves(x).next().is_none() || x <= slower.x * SAME_SPEED;
        let reading = if takes_bridge { bridged } else { assured };
        Some(Height { reading, assured: assured.y, headroom: (bridged.y / reading.y).ln() })
    }

    /// Returns the line that [`at`](Self::at) reads from, by rising `x`.
    pub fn path(&self) -> Vec<(f64, f64)> {
        const STEPS: i32 = 16;
        let points = self.points();
        let between = |pair: &[Point]| {
            let (start, step) = (pair[0].x, (pair[1].x - pair[0].x) / f64::from(STEPS));
            (0..STEPS).map(move |number| start + step * f64::from(number))
        };
        let speeds = points.windows(2).flat_map(between).chain(points.last().map(|last| last.x));
        speeds.filter_map(|x| Some((x, self.at(x)?.reading.y))).collect()
    }

    fn on_curves(&self, x: f64) -> impl Iterator<Item = Reading> {
        self.curves.iter().filter_map(move |curve| curve.at(x))
    }
}

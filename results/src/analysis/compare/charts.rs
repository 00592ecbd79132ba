//! What a matchup's charts hold: its changes against the noise, and both sides' curves.

use serde::{Deserialize, Serialize};

use super::{Matchup, Method, MetricChange, Place, Sides};
use crate::analysis::curves;
use crate::analysis::envelope::Envelope;
use crate::analysis::frontier::{self, Point};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Both sides' throughput against interactivity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchupCurves {
    /// The speed: interactivity, or the latency where replies come in one piece.
    pub x: Field,
    /// The throughput, which is per GPU if both sides know their GPU count.
    pub y: Field,
    /// The curve of each side.
    pub sides: Sides<SideCurve>,
}

/// One side's throughput against interactivity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SideCurve {
    /// A point for each run, by rising load.
    pub points: Vec<Point>,
    /// The line through each load's mean, or along the frontier as the comparison reads it.
    pub path: Vec<(f64, f64)>,
    /// The side's frontier, if that is what was compared.
    pub frontier: Option<Vec<Point>>,
}

impl Matchup {
    /// Returns the changes of the chosen metric, or of the first if that one was not compared.
    pub fn metric_or_first(&self, chosen: Option<Field>) -> &MetricChange {
        self.metrics.iter().find(|metric| Some(metric.field) == chosen).unwrap_or(&self.metrics[0])
    }

    /// Whether each side can be named and coloured as one deployment.
    pub fn has_one_deployment_per_side(&self, dataset: &Dataset) -> bool {
        let is_single = |rows: &Vec<RowId>| {
            rows.iter().all(|&row| dataset.deployment_id(row) == dataset.deployment_id(rows[0]))
        };
        // Paired sides may also hold declared reruns, which count as the deployment they repeat.
        self.method == Method::Paired || self.rows.both().into_iter().all(is_single)
    }

    /// Returns both sides' curves, to be drawn over each other.
    pub fn curves(&self, dataset: &Dataset) -> MatchupCurves {
        let fields = self.rows.map(|rows| frontier::throughput_field(dataset, rows));
        let replies = frontier::replies(dataset, &self.rows.candidate);
        let is_same = fields.baseline == fields.candidate;
        let y = if is_same { fields.baseline } else { replies.throughput() };
        let x = replies.speed();
        let sides = self.rows.map(|rows| {
            let mut rows = rows.clone();
            dataset.sort_by_load(&mut rows);
            let points = frontier::points(dataset, &rows, x, y);
            if self.method == Method::Paired {
                SideCurve { path: curves::path(dataset, &points), points, frontier: None }
            } else {
                let envelope = Envelope::of(dataset, &rows, y);
                let (mut frontier, mut path) = (envelope.points(), envelope.path());
                if x != Field::Interactivity {
                    frontier.iter_mut().for_each(|point| point.x = point.x.recip());
                    path.iter_mut().for_each(|(x, _)| *x = x.recip());
                }
                SideCurve { points, path, frontier: Some(frontier) }
            }
        });
        MatchupCurves { x, y, sides }
    }
}

impl MetricChange {
    /// Returns the quantity in which the places of the points differ: a kind of load, or
    /// interactivity if frontiers were compared.
    pub fn place_field(&self) -> Field {
        match self.points[0].loads {
            Some(loads) if loads.candidate.is_rate() => Field::RequestRate,
            Some(_) => Field::Concurrency,
            None if matches!(self.points[0].place, Place::Latency { .. }) => Field::LatencyMedian,
            None => Field::Interactivity,
        }
    }

    /// Returns the changes as points, whose `x` is their place in [`Self::points`] and whose row is
    /// the candidate's.
    pub fn change_points(&self) -> Vec<Point> {
        let placed = (0..).map(f64::from).zip(&self.points);
        placed
            .map(|(x, point)| Point { x, y: point.change.fraction, row: point.rows.candidate[0] })
            .collect()
    }

    /// Returns the `x`, the lower edge and the upper edge of the noise band at each point that counts
    /// towards the verdict.
    pub fn noise_bands(&self) -> Vec<(f64, f64, f64)> {
        let placed = (0..).map(f64::from).zip(self.points.iter().map(|point| point.change));
        let deciding = placed.filter(|(_, change)| change.decides);
        deciding.map(|(x, change)| (x, change.noise_band.0, change.noise_band.1)).collect()
    }
}

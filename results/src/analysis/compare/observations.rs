//! What the servers and their GPUs were doing at each load. It may explain a change, and has no
//! part in the verdict.

use serde::{Deserialize, Serialize};

use super::{Matchup, Place, PointChange, Sides};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::measure::readings::OBSERVED;
use crate::model::schema::Field;

/// The readings of both sides' servers and GPUs, at each load that they share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observed {
    /// The readings that either side has at some load.
    pub fields: Vec<Field>,
    /// The loads, in rising order.
    pub loads: Vec<ObservedLoad>,
}

/// The readings of both sides at one load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObservedLoad {
    /// The load.
    pub place: Place,
    /// For each of the fields, the mean over each side's repeats, if any of them has the reading.
    pub means: Vec<Sides<Option<f64>>>,
}

impl Matchup {
    /// Returns what was read from the servers and GPUs, if the sides are paired and have readings.
    pub fn observed(&self, dataset: &Dataset) -> Option<Observed> {
        let points = || self.metrics[0].points.iter().filter(|point| point.loads.is_some());
        let means = |point: &PointChange, field| {
            point.rows.map(|rows| {
                Distribution::of(rows.iter().filter_map(|&row| dataset.row(row).number(field)))
                    .mean()
            })
        };
        let mut fields = OBSERVED.to_vec();
        fields.retain(|&field| points().any(|point| means(point, field) != Sides::default()));
        if fields.is_empty() {
            return None;
        }
        let at_load = |point: &PointChange| ObservedLoad {
            place: point.place.clone(),
            means: fields.iter().map(|&field| means(point, field)).collect(),
        };
        Some(Observed { loads: points().map(at_load).collect(), fields })
    }
}

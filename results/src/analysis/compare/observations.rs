//! What the servers and their GPUs were doing at each load. It may explain a change, and has no
//! part in the verdict.

use super::{Matchup, Place, PointChange};
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::measure::readings::OBSERVED;
use crate::model::format;
use crate::model::schema::Field;

/// A table of "baseline → candidate", each the mean of its repeats.
pub struct Observations {
    /// Those that either side has at some load.
    pub fields: Vec<Field>,
    /// The load, and then a cell for each field.
    pub lines: Vec<Vec<String>>,
}

impl Matchup {
    pub fn observations(&self, dataset: &Dataset) -> Option<Observations> {
        let points = || {
            let points = self.metrics.iter().take(1).flat_map(|metric| &metric.points);
            points.filter(|point| matches!(point.place, Place::Load(_)))
        };
        let means = |point: &PointChange, field| {
            point.rows.map(|rows| {
                Distribution::of(rows.iter().filter_map(|&row| dataset.row(row).number(field)))
                    .mean()
            })
        };
        let mut fields = OBSERVED.to_vec();
        fields.retain(|&field| points().any(|point| means(point, field) != Default::default()));
        let line = |point: &PointChange| {
            let mut cells = vec![point.place.to_string()];
            for &field in &fields {
                let sides = means(point, field).map(|mean| {
                    mean.map_or(format::MISSING.into(), |mean| format::figure(field, mean))
                });
                cells.push(format!("{} → {}", sides.baseline, sides.candidate));
            }
            cells
        };
        let lines = points().map(line).collect();
        (!fields.is_empty()).then_some(Observations { fields, lines })
    }
}

//! The table at equal interactivity, as a file.

use std::io;

use crate::analysis::standings::{Basis, Rank, Standing, Standings};
use crate::dataset::Dataset;
use crate::formats::export::csv;
use crate::model::format;
use crate::model::schema::{Field, Kind};
use crate::model::table::{Column, Value};

impl Standings {
    /// Names the deployments that have no figure per GPU, if there are any.
    pub fn left_out_for_gpus(&self, dataset: &Dataset) -> Option<String> {
        let names = self.without_gpu_count.iter().map(|&row| dataset.deployment_label(row));
        let names = Vec::from_iter(names);
        (!names.is_empty())
            .then(|| format!("Left out, as the GPU count is unknown: {}.", format::list(&names)))
    }

    /// Writes a line for each deployment and speed that has a figure, with the best first.
    pub fn write_csv(&self, dataset: &Dataset, out: impl io::Write) -> io::Result<()> {
        let headings = [
            (Field::Model.key(), Kind::Text),
            (Field::WorkloadName.key(), Kind::Text),
            (Field::Deployment.key(), Kind::Text),
            (Field::Interactivity.key(), Kind::Float),
            (self.field.key(), Kind::Float),
            ("basis", Kind::Text),
            ("rank", Kind::Text),
        ];
        let line = |standing: &Standing, at: usize| -> Option<[Value; 7]> {
            let (row, (throughput, basis)) = (dataset.row(standing.row), standing.readings[at]?);
            let basis = match basis {
                Basis::Measured => "measured",
                Basis::Interpolated => "estimated",
                Basis::AtLeast => "at least",
            };
            let rank = match self.rank_of(standing, at)? {
                Rank::Best => Some("best"),
                Rank::BestSoFar => Some("best so far"),
                Rank::Tied => Some("tie"),
                Rank::Behind => None,
            };
            Some([
                row.value(Field::Model),
                row.value(Field::WorkloadName),
                dataset.deployment_label(row.id).into(),
                self.speeds[at].into(),
                throughput.into(),
                basis.into(),
                rank.into(),
            ])
        };
        let of_each = |standing| (0..self.speeds.len()).filter_map(move |at| line(standing, at));
        let lines = Vec::from_iter(self.deployments.iter().flat_map(of_each));
        let column = |place: usize| {
            let values = lines.iter().map(|line| line[place].clone());
            Column::from_values(headings[place].1, values)
                .expect("each value has its column's kind")
        };
        let columns = Vec::from_iter((0..headings.len()).map(column));
        let named = Vec::from_iter(headings.iter().map(|(name, _)| *name).zip(&columns));
        csv::write_columns(&named, &Vec::from_iter(0..lines.len() as u32), out)
    }
}

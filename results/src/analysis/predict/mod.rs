//! Estimates what a deployment does at lengths and loads that were not measured.
//!
//! The model is fitted to one deployment's valid rows, and passes through them. Every estimate has
//! a 90% interval. Nothing here is ever stored, and comparisons never use it.
//!
//! ```
//! use servescope_results::analysis::Query;
//! use servescope_results::analysis::predict::{Basis, Lengths, PredictQuery};
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset, Field};
//!
//! let csv = "isl,osl,concurrency,output_tok/sec,itl_median\n\
//!            1000,500,1,98,10\n\
//!            1000,500,16,1200,13\n\
//!            1000,500,64,2800,22\n";
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let query = PredictQuery { lengths: Lengths { isl: 1000.0, osl: 500.0 }, concurrencies: vec![32] };
//! let prediction = &query.answer(&dataset, &[0, 1, 2])[0];
//! assert_eq!(prediction.basis, Basis::Interpolated);
//! let itl = prediction.figure(Field::ItlMedian).unwrap();
//! assert!(13.0 < itl.low && itl.low < 16.0 && 16.0 < itl.high && itl.high < 22.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod backtest;
mod curve;
mod grounds;
mod interval;
mod lengths;
mod metric;
mod model;

use serde::{Deserialize, Serialize};

pub(crate) use grounds::{Point, Target, can_estimate, counts_first_wave};
pub use interval::Interval;
pub(crate) use interval::Outlook;
pub use lengths::Lengths;
pub(crate) use lengths::{by_kind, kind};
pub(crate) use metric::{USUAL, is_modelled};
pub use model::{Basis, Lack};
pub(crate) use model::{Model, Scope};

use crate::analysis::{Query, alike, timeline};
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Asks what each deployment does under one workload, at some loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictQuery {
    /// The lengths of the workload.
    pub lengths: Lengths,
    /// The numbers of requests in flight.
    pub concurrencies: Vec<u32>,
}

/// What one deployment does at one load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// The run of the deployment that is most like the one asked about.
    pub row: RowId,
    /// The lengths asked about.
    pub lengths: Lengths,
    /// The load asked about.
    pub concurrency: u32,
    /// How the figures were obtained.
    pub basis: Basis,
    /// The metrics for which there are grounds.
    pub figures: Vec<(Field, Interval)>,
    /// The runs that the figures rest on most.
    pub support: Vec<RowId>,
    /// Why there are no figures, if there are none.
    pub lack: Option<Lack>,
    /// Whether the load holds more requests, or more tokens, than any run did. A queue may then
    /// begin that no row shows.
    pub is_above_measured: bool,
}

impl Prediction {
    /// Returns the estimate of one metric.
    pub fn figure(&self, field: Field) -> Option<Interval> {
        self.figures.iter().find(|(each, _)| *each == field).map(|&(_, interval)| interval)
    }
}

impl Query for PredictQuery {
    /// By model and deployment, and then in the order of the loads.
    type Answer = Vec<Prediction>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Self::Answer {
        let mut rows = timeline::current_rows(dataset, rows).to_vec();
        rows.retain(|&row| !dataset.row(row).is_part_of_mix());
        let mut deployments = alike::contenders(dataset, &rows);
        let names = dataset.ranks_of(Field::Deployment);
        deployments.sort_by_key(|rows| names.of(rows[0]));
        deployments.iter().flat_map(|rows| self.of_deployment(dataset, rows)).collect()
    }
}

impl PredictQuery {
    fn of_deployment(&self, dataset: &Dataset, rows: &[RowId]) -> Vec<Prediction> {
        let rows = self.telling_rows(dataset, rows);
        let [alone, with_others] = [Scope::OwnSweep, Scope::AllWorkloads]
            .map(|scope| Model::new(dataset, &rows, Target::Lengths(self.lengths), scope));
        let predict = |&concurrency: &u32| {
            let streams = f64::from(concurrency);
            let basis = alone.basis(streams);
            let model = if basis == Basis::Extrapolated { &with_others } else { &alone };
            let figure = |field| Some((field, model.estimate(field, streams)?));
            let figures = Vec::from_iter(USUAL.into_iter().filter_map(figure));
            let unmeasured =
                figures.is_empty().then_some(Lack::Unmeasured(Field::OutputThroughput));
            Prediction {
                row: model.nearest_row(streams).unwrap_or(rows[0]),
                lengths: self.lengths,
                concurrency,
                basis,
                support: if figures.is_empty() { Vec::new() } else { model.support(streams) },
                figures,
                lack: model.lack(streams).or(unmeasured),
                is_above_measured: streams > model.highest_load(),
            }
        };
        self.concurrencies.iter().map(predict).collect()
    }

    /// The rows of one kind of workload and one kind of load. Those that have the lengths asked
    /// about are preferred, then plain prompts, and then a fixed concurrency.
    fn telling_rows(&self, dataset: &Dataset, rows: &[RowId]) -> Vec<RowId> {
        let by_pacing = |rows: Vec<RowId>| {
            let (rates, streams): (Vec<_>, Vec<_>) =
                rows.iter().partition(|&&row| Load::of(dataset, row).is_rate());
            [streams, rates]
        };
        let sweeps = by_kind(dataset, rows).into_iter().flat_map(by_pacing);
        let merit = |rows: &Vec<RowId>| {
            let valid = dataset.valid(rows);
            let is_plain = kind(dataset.row(rows[0])).is_empty();
            let has_lengths = valid.iter().any(|&row| self.lengths.are_stated_by(dataset.row(row)));
            (!is_plain || valid.is_empty(), !has_lengths, valid.len() < 2)
        };
        sweeps.filter(|rows| !rows.is_empty()).min_by_key(merit).unwrap_or_default()
    }
}

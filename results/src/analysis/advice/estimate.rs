//! One deployment at the load where the limits bind.

use serde::{Deserialize, Serialize};

use crate::analysis::plan::{Choice, Limit, usd_per_million};
use crate::analysis::predict::{Basis, Interval, Lack};
use crate::dataset::Dataset;
use crate::model::quality::Score;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// An estimate whose best case is this many times its safe one says little.
const TOO_VAGUE: f64 = 3.0;

/// What a deployment gives at the highest load that is safely within the limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Its throughput, cost and fleet. Unless the basis is a measurement, the row is only the run
    /// that is most like it.
    pub choice: Choice,
    /// How the figures were obtained.
    pub basis: Basis,
    /// The requests in flight on one replica. Under a request rate, it is their typical number.
    pub streams: f64,
    /// The requests that one replica takes each second, if the load is a rate.
    pub request_rate: Option<f64>,
    /// Whether that rate was worked out from steady runs, with an allowance for random arrivals.
    pub allows_for_arrivals: bool,
    /// The usual metrics, and those that the limits are judged by.
    pub figures: Vec<(Field, Interval)>,
    /// The runs that the figures rest on most.
    pub support: Vec<RowId>,
    /// The choice if the throughput turns out at the low end of its interval.
    pub worst_case: Choice,
    /// The choice if the limits bind where they most likely do.
    pub likely_case: Choice,
    /// The choice if the limits bind only at the hopeful ends of their intervals.
    pub best_case: Choice,
    /// The load at which the limits most likely bind, if that is no higher than those measured.
    pub likely_streams: f64,
    /// Whether it stops at the highest load measured, before any limit binds.
    pub is_at_highest_load: bool,
    /// The failed run that keeps it from a higher load, if one does.
    pub stopped_by_failure: Option<RowId>,
    /// The place in the ranking, from 0, of the best deployment that the data cannot tell it from.
    /// That is its own place if it is the best of a tie, and `None` if it is in none.
    pub tied_with: Option<usize>,
    /// The output tokens of a request, where that is known.
    pub tokens_per_answer: Option<f64>,
    /// The deployment's rows of this kind of workload and load.
    pub(super) rows: Vec<RowId>,
}

/// A deployment that has no estimate within the limits.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// Any row of the deployment.
    pub row: RowId,
    /// Why it has none.
    pub reason: Reason,
}

/// Why a deployment is not ranked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Its rows give no grounds for an estimate.
    Lacks(Lack),
    /// No load is safely within a limit.
    Misses {
        /// The limit.
        limit: Limit,
        /// The metric by which the limit is judged.
        field: Field,
        /// That metric at the load that comes closest.
        closest: Interval,
    },
    /// Each limit is met at some load, but no load is safely within all, or serves without failing.
    NoLoad,
    /// Its answers are broken, as [`Dataset::damage`](crate::Dataset::damage) tells.
    BrokenAnswers,
}

impl Estimate {
    /// The scores of its run, or of a repeat that was graded where that run was not.
    pub(crate) fn scores(&self, dataset: &Dataset) -> Vec<Score> {
        let graded = self.score(dataset, Field::QualityScore).and_then(|lowest| {
            let has_it =
                |&&row: &&RowId| dataset.row(row).number(Field::QualityScore) == Some(lowest);
            self.rows.iter().find(has_it).copied()
        });
        Score::all_of(dataset.row(graded.unwrap_or(self.choice.row)))
    }

    /// Returns the lowest score of the runs that the estimate rests on, which a limit is held against.
    pub fn score(&self, dataset: &Dataset, field: Field) -> Option<f64> {
        let of = |&row: &RowId| dataset.lowest_score(row, &self.rows, field);
        self.support.iter().filter_map(of).reduce(f64::min)
    }

    /// Returns the estimate of one metric.
    pub fn figure(&self, field: Field) -> Option<Interval> {
        self.figures.iter().find(|(each, _)| *each == field).map(|&(_, interval)| interval)
    }

    /// Returns the output per GPU, or of the whole deployment if its size is unknown, with the
    /// range from the worst case to the best.
    pub fn output(&self) -> Interval {
        let of = |choice: &Choice| choice.output_per_gpu.unwrap_or(choice.throughput);
        Interval { value: of(&self.choice), low: of(&self.worst_case), high: of(&self.best_case) }
    }

    /// Returns the cost of a million output tokens, with the range from the best case to the worst.
    pub fn usd_per_million_output_tokens(&self) -> Option<Interval> {
        Some(Interval {
            value: self.choice.usd_per_million_output_tokens?,
            low: self.best_case.usd_per_million_output_tokens?,
            high: self.worst_case.usd_per_million_output_tokens?,
        })
    }

    /// Returns what a million output tokens would cost at another output per GPU, if it has a cost.
    pub fn usd_at(&self, output_per_gpu: f64) -> Option<f64> {
        Some(usd_per_million(
            self.choice.output_per_gpu.and(self.choice.usd_per_gpu_hour)?,
            output_per_gpu,
        ))
    }

    /// Returns how many times as much it may serve at best, if that is too many to size a fleet by.
    pub fn vagueness(&self) -> Option<f64> {
        Some(self.best_case.throughput / self.choice.throughput)
            .filter(|&factor| factor >= TOO_VAGUE)
    }

    /// Whether it is in a tie for the first place.
    pub fn is_tied_for_best(&self) -> bool {
        self.tied_with == Some(0)
    }

    /// Whether the likely figure of either lies within the other's range.
    pub(crate) fn ties_with(&self, better: &Self) -> bool {
        expense(&self.best_case) <= expense(&better.likely_case)
            || expense(&self.likely_case) <= expense(&better.worst_case)
    }
}

/// What decides a choice's rank, with a number for its kind first. Less is better.
pub(super) fn expense(choice: &Choice) -> (usize, f64) {
    let kinds = [
        choice.fleet.and_then(|fleet| fleet.usd_per_month),
        choice.usd_per_million_output_tokens,
        choice.fleet.and_then(|fleet| fleet.gpus_needed).map(|gpus| gpus as f64),
        choice.output_per_gpu.map(f64::recip),
    ];
    let known = kinds.into_iter().enumerate().find_map(|(kind, figure)| Some((kind, figure?)));
    known.unwrap_or((kinds.len(), choice.throughput.recip()))
}

//! What should I deploy, for my own lengths, limits and load?
//!
//! A [plan](crate::analysis::plan) ranks measured loads, so it depends on which were run. Advice
//! ranks each deployment at the load where the limits bind, by the
//! [model](crate::analysis::predict). A limit is met only if the cautious end of its interval meets
//! it, and no load is above those measured.
//!
//! ```
//! use servescope_results::analysis::Query;
//! use servescope_results::analysis::advice::Question;
//! use servescope_results::analysis::predict::Basis;
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset};
//!
//! let csv = "isl,osl,concurrency,output_tok/sec,itl_median\n\
//!            1000,500,1,98,10\n\
//!            1000,500,16,1200,13\n\
//!            1000,500,64,2800,22\n";
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let mut question = Question::default();
//! question.requirements.limits.push("itl_median<=20ms".parse()?);
//! let advice = &question.answer(&dataset, &[0, 1, 2]).scenarios[0];
//! assert_eq!(advice.measured.as_ref().unwrap().choices[0].throughput, 1200.0);
//! assert_eq!(advice.estimates[0].basis, Basis::Interpolated);
//! assert!(advice.estimates[0].choice.throughput > 2300.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arrivals;
mod capacity;
mod estimate;
mod money;
mod next_runs;
mod ranking;
mod speed_curve;
mod sweep;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use capacity::Terms;
pub use estimate::{Estimate, LeftOut, Reason};
pub use money::{ApiPrice, BadApiPrice, BadHeadroom, BreakEven, Headroom};
pub use next_runs::{NextRun, Purpose};
pub use speed_curve::SpeedCurve;
pub(crate) use speed_curve::line_by_load;
pub(crate) use sweep::Sweep;

use crate::analysis::plan::{self, Demand, Limit, Plan, Requirements};
use crate::analysis::predict::{self, Lengths, Target};
use crate::analysis::timeline;
use crate::analysis::{Query, alike};
use crate::dataset::Dataset;
use crate::dataset::config::Price;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, group_by};
use ranking::{Contest, Ranking};

/// How many of one accelerator's deployments are set side by side.
pub(crate) const MOST_CHARTED: usize = 5;
/// A limit binds if a figure may reach this share of it.
const NEARLY: f64 = 0.8;
/// A tail of this many times the median is more than steady streams cause.
const WAVE_FACTOR: f64 = 3.0;

/// Asks which deployment serves a workload best.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Question {
    /// The limits, the prices and the load.
    pub requirements: Requirements,
    /// The lengths to plan for. Without any, each measured workload is planned for.
    pub lengths: Option<Lengths>,
    /// The spare capacity that a fleet must have.
    pub headroom: Headroom,
    /// The prices of an API to compare with.
    pub api_price: Option<ApiPrice>,
    /// How many of the best deployments are wanted, besides the best of each accelerator. Others
    /// may then go unfitted, which is quicker.
    pub most: Option<usize>,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The advice for each model and workload, in name order.
    pub scenarios: Vec<Advice>,
    /// The accelerators that were given a price, but that no row of the dataset has.
    pub unused_prices: Vec<String>,
    /// Whether a deployment is within the limits. Only a question about lengths may be settled by
    /// an estimate, so that a gate on a measured workload depends on measurements alone.
    pub is_settled: bool,
}

/// The answer for one model and workload.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advice {
    /// Any row of the model and of the kind of workload. It has the workload's lengths unless the
    /// question named some.
    pub scenario: RowId,
    /// The workload's lengths, if they are known.
    pub lengths: Option<Lengths>,
    /// Whether the question named those lengths.
    pub has_asked_lengths: bool,
    /// The deployments that are within the limits, best first.
    pub estimates: Vec<Estimate>,
    /// The deployments that are not, with those that came closest first.
    pub left_out: Vec<LeftOut>,
    /// How many deployments were not fitted, because they cannot be among those wanted.
    pub not_fitted: usize,
    /// How many rows were left out, because their deployment has changed since.
    #[serde(default)]
    pub outdated_rows: usize,
    /// How many rows were left out, because they are invalid.
    #[serde(default)]
    pub invalid_rows: usize,
    /// The ranking of the measured loads alone, if the workload was measured.
    pub measured: Option<Plan>,
    /// What the workload's requests get back.
    #[serde(default)]
    pub replies: Replies,
    /// The rows that the estimates draw on, valid or not.
    rows: Vec<RowId>,
}

impl Query for Question {
    type Answer = Answer;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Answer {
        let scenarios = self.regroup(dataset, alike::scenarios(dataset, rows));
        let scenarios =
            Vec::from_iter(scenarios.iter().map(|scenario| self.advise(dataset, scenario)));
        let is_settled = |advice: &Advice| match self.lengths {
            Some(_) => !advice.estimates.is_empty(),
            None => advice.measured.iter().any(|plan| !plan.choices.is_empty()),
        };
        Answer {
            is_settled: scenarios.iter().any(is_settled),
            unused_prices: self.requirements.unused_prices(dataset),
            scenarios,
        }
    }
}

impl Question {
    /// Returns the load with its headroom.
    pub fn demand(&self) -> Option<Demand> {
        let demand = self.requirements.demand?;
        Some(Demand { amount: demand.amount * (1.0 + self.headroom.0), ..demand })
    }

    /// Drops the limits that this row's kind of reply cannot have, such as one on the TTFT of an
    /// embedding. It is for limits that were suggested, and not for those that a user chose.
    #[must_use]
    pub fn without_limits_foreign_to(mut self, row: Row) -> Self {
        self.requirements.limits.retain(|limit| row.replies().can_have(limit.field));
        self
    }

    /// Turns the rows of each model and workload into the rows of each piece of advice. With
    /// lengths, a model's workloads are taken together unless they differ in more than those.
    /// The classes of a mix are left out, because the row of the whole has their requests too.
    pub fn regroup(&self, dataset: &Dataset, mut scenarios: Vec<Vec<RowId>>) -> Vec<Vec<RowId>> {
        scenarios.retain(|rows| !dataset.row(rows[0]).is_part_of_mix());
        if self.lengths.is_none() {
            return scenarios;
        }
        let models = dataset.labels_of(Field::Model);
        let by_model = group_by(scenarios.concat(), |&row| models.code(row));
        by_model.iter().flat_map(|rows| predict::by_kind(dataset, rows)).collect()
    }

    /// Advises on one of the groups that [`Self::regroup`] makes.
    pub fn advise(&self, dataset: &Dataset, rows: &[RowId]) -> Advice {
        self.advise_with_prices(dataset, rows, &|name| self.requirements.price(dataset, name))
    }

    pub(crate) fn advise_with_prices(
        &self,
        dataset: &Dataset,
        rows: &[RowId],
        price_of: &dyn Fn(&str) -> Option<Price>,
    ) -> Advice {
        let (given, rows) = (rows.len(), &timeline::current_rows(dataset, rows)[..]);
        let target = self.lengths.map_or(Target::WorkloadOf(rows[0]), Target::Lengths);
        let (limits, demand) = (&self.requirements.limits[..], self.demand());
        let contest = Contest { dataset, target, limits, demand, price_of, most: self.most };
        let Ranking { estimates, left_out, not_fitted } = contest.rank(rows);

        let own = Vec::from_iter(
            rows.iter().copied().filter(|&row| target.includes(dataset.row(row), dataset)),
        );
        let requirements = Requirements { demand, ..self.requirements.clone() };
        Advice {
            scenario: rows[0],
            replies: dataset.row(rows[0]).replies(),
            lengths: target.lengths(dataset),
            has_asked_lengths: self.lengths.is_some(),
            estimates,
            left_out,
            not_fitted,
            outdated_rows: given - rows.len(),
            invalid_rows: rows.len() - dataset.valid(rows).len(),
            measured: (!own.is_empty())
                .then(|| plan::plan_with_prices(dataset, &own, &requirements, price_of)),
            rows: rows.to_vec(),
        }
    }
}

pub(crate) fn has_several_accelerators(dataset: &Dataset, rows: &[RowId]) -> bool {
    let accelerators = dataset.labels_of(Field::Accelerator);
    let mut codes =
        rows.iter().filter(|&&row| dataset.is_valid(row)).map(|&row| accelerators.code(row));
    codes.next().is_some_and(|first| codes.any(|code| code != first))
}

impl Advice {
    fn target(&self) -> Target {
        let asked = self.lengths.filter(|_| self.has_asked_lengths);
        asked.map_or(Target::WorkloadOf(self.scenario), Target::Lengths)
    }

    /// Returns the estimates to list, each list best first: the best of each accelerator, and then
    /// others up to `most` in all. With only one accelerator, the first list has the `most` best.
    pub fn listed(&self, dataset: &Dataset, most: usize) -> (Vec<&Estimate>, Vec<&Estimate>) {
        if !self.has_several_accelerators(dataset) {
            return (self.estimates.iter().take(most).collect(), Vec::new());
        }
        let accelerators = dataset.labels_of(Field::Accelerator);
        let mut seen = FxHashSet::default();
        let (firsts, mut rest): (Vec<_>, Vec<_>) = self
            .estimates
            .iter()
            .partition(|estimate| seen.insert(accelerators.code(estimate.choice.row)));
        rest.truncate(most.saturating_sub(firsts.len()));
        (firsts, rest)
    }

    /// Returns the few estimates to set side by side: the first list of [`Self::listed`], without
    /// those that lack the price or the GPU count that the best has.
    pub fn charted(&self, dataset: &Dataset) -> Vec<&Estimate> {
        let known = |estimate: &Estimate| {
            (
                estimate.choice.usd_per_million_output_tokens.is_some(),
                estimate.choice.output_per_gpu.is_some(),
            )
        };
        let mut firsts = self.listed(dataset, MOST_CHARTED).0;
        firsts.retain(|estimate| known(estimate) == known(&self.estimates[0]));
        firsts
    }

    /// Whether the valid rows are of more than one accelerator.
    pub fn has_several_accelerators(&self, dataset: &Dataset) -> bool {
        has_several_accelerators(dataset, &self.rows)
    }

    /// Whether the best stops at a limit on a TTFT percentile that is only its runs' first wave.
    pub(crate) fn is_held_back_by_first_wave(
        &self,
        dataset: &Dataset,
        question: &Question,
    ) -> bool {
        let Some(best) = self.estimates.first().filter(|best| !best.is_at_highest_load) else {
            return false;
        };
        let binds = |limit: &Limit| {
            let tail = limit
                .proofs()
                .find_map(|field| best.figure(field))
                .zip(best.figure(Field::TtftMedian));
            [Field::TtftP95, Field::TtftP99, Field::TtftP999].contains(&limit.field)
                && tail.is_some_and(|(tail, median)| {
                    tail.high > NEARLY * limit.value && tail.value > WAVE_FACTOR * median.value
                })
        };
        predict::counts_first_wave(dataset.row(best.choice.row))
            && question.requirements.limits.iter().any(binds)
    }

    /// The estimates as the choices of a plan, which knows what could make a ranking wrong.
    pub(crate) fn as_plan(&self) -> Plan {
        Plan {
            scenario: self.scenario,
            choices: self.estimates.iter().map(|estimate| estimate.choice.clone()).collect(),
            near_misses: self.measured.iter().flat_map(|plan| plan.near_misses.clone()).collect(),
            rows: self.rows.clone(),
            invalid_rows: self.invalid_rows,
        }
    }
}

//! Chooses the runs that would most change a decision.

use serde::{Deserialize, Serialize};

use super::estimate::{Estimate, Reason, expense};
use super::{Advice, Question};
use crate::analysis::plan::search::three_digits;
use crate::analysis::predict::{Basis, Lack, Outlook};
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{RowId, distinct};

const MOST_RUNS: usize = 2;
/// The sweep to suggest for a deployment about which nothing is known.
const FIRST_SWEEP: [f64; 3] = [4.0, 16.0, 64.0];
/// The throughput that a busy server typically gains from half as many streams again.
const GAIN_ABOVE_MEASURED: f64 = 1.22;
/// One load alone may lie far below the peak.
const GAIN_ABOVE_ONE_LOAD: f64 = 2.0;
/// Another accelerator is a larger decision than another setting, so its stake counts this much more.
const WEIGHT_OF_HARDWARE: f64 = 1.5;
/// A run that could change the cost by less than this factor is not worth its GPU-hours.
const LEAST_STAKE: f64 = 1.05;

/// A run that is worth making.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextRun {
    /// Any row of the deployment to measure.
    pub row: RowId,
    /// The loads to measure it at.
    pub loads: Vec<Load>,
    /// What the run would settle.
    pub purpose: Purpose,
}

/// What a run would settle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Whether the best deployment does what is estimated.
    Confirm,
    /// Whether a deployment is within the limits at a higher load than is now safe to say.
    Narrow,
    /// What a deployment does above its highest measured load.
    GoHigher,
    /// Whether a deployment that is not ranked belongs in the ranking.
    GiveGrounds,
}

impl Advice {
    /// Returns the one or two runs that would most change the decision, the most useful first.
    /// There are none if the best is measured and no rival can catch up.
    pub fn next_runs(&self, dataset: &Dataset, question: &Question) -> Vec<NextRun> {
        let mut staked = Vec::new();
        if let Some(best) = self.estimates.first() {
            staked.extend(
                self.estimates.iter().filter_map(|each| run_for(dataset, question, each, best)),
            );
        }
        let could_be_ranked = |reason| match reason {
            Reason::Lacks(lack) => match lack {
                Lack::Unmeasured(field) => self.replies.can_have(field),
                _ => !matches!(lack, Lack::Failed(_) | Lack::BeyondContext(_) | Lack::NotModelled),
            },
            Reason::Misses { limit, .. } if limit.field.is_score() => false,
            Reason::Misses { limit, closest, .. } => {
                limit.allows(closest.against(limit, Outlook::Hopeful))
            }
            Reason::NoLoad | Reason::BrokenAnswers => false,
        };
        for left_out in self.left_out.iter().filter(|each| could_be_ranked(each.reason)) {
            let lacks_grounds = matches!(left_out.reason, Reason::Lacks(_));
            let sweep: &[f64] = if lacks_grounds { &FIRST_SWEEP } else { &[1.0, 4.0] };
            let loads = sweep.iter().map(|&streams| Load::new(Some(streams), None)).collect();
            let run = NextRun { row: left_out.row, loads, purpose: Purpose::GiveGrounds };
            // One that barely meets a limit at its lightest load is seldom the cheapest.
            if lacks_grounds || self.estimates.is_empty() {
                staked.push((LEAST_STAKE, run));
            }
        }
        let highest_stake = || {
            let at = (0..staked.len()).min_by(|&a, &b| staked[b].0.total_cmp(&staked[a].0))?;
            Some(staked.remove(at).1)
        };
        std::iter::from_fn(highest_stake).take(MOST_RUNS).collect()
    }
}

/// A run for one ranked deployment, with the factor by which it could lower the cost of the best.
fn run_for(
    dataset: &Dataset,
    question: &Question,
    estimate: &Estimate,
    best: &Estimate,
) -> Option<(f64, NextRun)> {
    let ((kind, hoped), (best_kind, to_beat)) =
        (expense(&estimate.best_case), expense(&best.choice));
    let is_best = std::ptr::eq(estimate, best);
    let is_measured = estimate.basis == Basis::Measured;
    let can_go_higher = estimate.is_at_highest_load && estimate.basis != Basis::OtherWorkloads;
    let has_one_load = distinct(estimate.rows.iter().map(|&row| Load::of(dataset, row))).len() == 1;
    let gain = if has_one_load { GAIN_ABOVE_ONE_LOAD } else { GAIN_ABOVE_MEASURED };
    let stake = to_beat / hoped * if estimate.is_at_highest_load { gain } else { 1.0 };
    let accelerator = |of: &Estimate| dataset.row(of.choice.row).text(Field::Accelerator);
    let weight = if accelerator(estimate) == accelerator(best) { 1.0 } else { WEIGHT_OF_HARDWARE };
    let (stake, purpose) = match () {
        _ if kind != best_kind => return None,
        // Nothing matters more than that the recommendation holds.
        _ if is_best && !is_measured => (f64::INFINITY, Purpose::Confirm),
        _ if stake < LEAST_STAKE => return None,
        _ if can_go_higher => (stake, Purpose::GoHigher),
        _ if is_measured && estimate.likely_streams <= estimate.streams => return None,
        _ => (stake, Purpose::Narrow),
    };

    let row = dataset.row(estimate.choice.row);
    let share = question
        .demand()
        .zip(estimate.choice.fleet)
        .filter(|_| estimate.allows_for_arrivals && is_best && estimate.vagueness().is_none());
    let rate = share
        .map(|(demand, fleet)| demand.amount / fleet.replicas as f64)
        .or(estimate.request_rate);
    let factors: &[f64] = match (purpose, estimate.vagueness()) {
        // To confirm a load that is far too light would settle nothing.
        (_, Some(most)) => &[(most / 9.0).max(1.0), most / 3.0, most],
        (Purpose::GoHigher, _) => &[1.5],
        (Purpose::Narrow, _) if rate.is_some() => &[1.15],
        _ if estimate.is_at_highest_load => &[1.0, 1.5],
        _ => &[1.0],
    };
    let streams = if purpose == Purpose::Narrow && estimate.vagueness().is_none() {
        estimate.likely_streams
    } else {
        estimate.streams
    };
    let load = |factor: f64| match rate {
        Some(rate) => Load::new(None, Some(three_digits(rate * factor))),
        None => Load::new(Some((streams * factor).round().max(1.0)), None),
    };
    let mut loads = Vec::from_iter(factors.iter().map(|&factor| load(factor)));
    loads.dedup();
    Some((stake * weight, NextRun { row: row.id, loads, purpose }))
}

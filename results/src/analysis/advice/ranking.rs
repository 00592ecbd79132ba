//! Ranks the deployments of one model and workload, and fits no more of them than the answer needs.

use rustc_hash::FxHashMap;

use super::capacity::Terms;
use super::estimate::{Estimate, LeftOut, Reason};
use super::sweep::Sweep;
use crate::analysis::plan::{Choice, Demand, DemandUnit, Limit};
use crate::analysis::predict::{self, Target};
use crate::analysis::{alike, faults};
use crate::dataset::Dataset;
use crate::dataset::config::Price;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId};

/// Between two loads, a curve rises at most this much above the higher of them.
const OVERSHOOT: f64 = 1.03;

/// A question about the rows of one model and one kind of workload.
pub(super) struct Contest<'a> {
    pub dataset: &'a Dataset,
    pub target: Target,
    pub limits: &'a [Limit],
    pub demand: Option<Demand>,
    pub price_of: &'a dyn Fn(&str) -> Option<Price>,
    /// How many of the best deployments are wanted, besides the best of each accelerator.
    pub most: Option<usize>,
}

#[derive(Default)]
pub(super) struct Ranking {
    pub estimates: Vec<Estimate>,
    pub left_out: Vec<LeftOut>,
    pub not_fitted: usize,
}

impl Contest<'_> {
    pub fn terms(&self, row: RowId) -> Terms<'_> {
        let price = self.dataset.row(row).text(Field::Accelerator).and_then(self.price_of);
        Terms { limits: self.limits, price, demand: self.demand }
    }

    pub fn rank(&self, rows: &[RowId]) -> Ranking {
        let dataset = self.dataset;
        let mut deployments = alike::contenders(dataset, rows);
        if matches!(self.target, Target::WorkloadOf(_)) {
            deployments.retain(|rows| {
                rows.iter().any(|&row| self.target.includes(dataset.row(row), dataset))
            });
        }
        let mut bounded =
            Vec::from_iter(deployments.into_iter().map(|rows| (self.bound(&rows), rows)));
        bounded.sort_by(|(a, _), (b, _)| match (a, b) {
            (Some(a), Some(b)) => a.order(b),
            _ => a.is_some().cmp(&b.is_some()),
        });

        let accelerators = dataset.labels_of(Field::Accelerator);
        let mut best_of = FxHashMap::<u32, Choice>::default();
        let mut ranking = Ranking::default();
        for (bound, rows) in bounded {
            if let Some(row) = faults::ruled_out(dataset, &rows, self.limits) {
                ranking.left_out.insert(0, LeftOut { row, reason: Reason::BrokenAnswers });
                continue;
            }
            let accelerator = accelerators.code(rows[0]);
            let last_wanted = self.most.and_then(|most| ranking.estimates.get(most.max(1) - 1));
            let to_beat = [last_wanted.map(|last| &last.choice), best_of.get(&accelerator)];
            let is_beaten = |rival: &Option<&Choice>| {
                rival.zip(bound.as_ref()).is_some_and(|(rival, bound)| rival.order(bound).is_lt())
            };
            if to_beat.iter().all(is_beaten) {
                ranking.not_fitted += 1;
                continue;
            }
            let (sweeps, terms) = (Sweep::all(dataset, &rows, self.target), self.terms(rows[0]));
            let Some(estimate) = terms.estimate(&sweeps) else {
                let reason = terms.reason(&sweeps);
                let place = ranking
                    .left_out
                    .partition_point(|other| other.reason.distance() <= reason.distance());
                ranking.left_out.insert(place, LeftOut { row: rows[0], reason });
                continue;
            };
            let best = best_of.entry(accelerator).or_insert_with(|| estimate.choice.clone());
            if estimate.choice.order(best).is_lt() {
                *best = estimate.choice.clone();
            }
            let place = ranking.estimates.partition_point(|other| self.precedes(other, &estimate));
            ranking.estimates.insert(place, estimate);
        }
        ranking.mark_ties();
        ranking
    }

    /// Of two that are exactly equal, the newer version comes first.
    fn precedes(&self, a: &Estimate, b: &Estimate) -> bool {
        let age = || {
            let versions = self.dataset.ranks_of(Field::Version);
            versions
                .of(b.choice.row)
                .cmp(&versions.of(a.choice.row))
                .then(a.choice.row.cmp(&b.choice.row))
        };
        a.choice.order(&b.choice).then_with(age).is_lt()
    }

    /// A choice that the deployment's estimate cannot beat, if its measured loads give one: the
    /// most throughput up to the first load above those that are within the limits.
    fn bound(&self, rows: &[RowId]) -> Option<Choice> {
        let dataset = self.dataset;
        let is_own =
            |&row: &RowId| dataset.is_valid(row) && self.target.includes(dataset.row(row), dataset);
        let own = Vec::from_iter(rows.iter().copied().filter(is_own));
        let load = |row: RowId| Load::of(dataset, row);
        if self.most.is_none()
            || !predict::can_estimate(dataset.row(rows[0]))
            || own.iter().any(|&row| load(row).is_rate())
        {
            return None;
        }
        let is_within =
            |&&row: &&RowId| self.limits.iter().all(|limit| limit.is_proven_by(dataset.row(row)));
        let highest = own.iter().filter(is_within).map(|&row| load(row)).max();
        let next = own
            .iter()
            .map(|&row| load(row))
            .filter(|&each| Some(each) > highest)
            .min()
            .or(highest)?;
        let reachable = own.iter().map(|&row| dataset.row(row)).filter(|row| load(row.id) <= next);
        let throughput = |row: &Row| row.number(Field::OutputThroughput).unwrap_or(0.0);
        let row = reachable.max_by(|a, b| throughput(a).total_cmp(&throughput(b)))?;
        let served = throughput(&row) * OVERSHOOT;
        let sizing = match self.demand {
            None => None,
            Some(demand) => Some((
                demand,
                match demand.unit {
                    DemandUnit::Users => next.concurrency()?,
                    unit => unit.capacity(row)? * OVERSHOOT,
                },
            )),
        };
        Some(Choice::of(row, served, self.terms(row.id).price, sizing))
    }
}

impl Ranking {
    fn mark_ties(&mut self) {
        // Ties are not transitive, so each is with the best of its group.
        let mut heads: Vec<usize> = Vec::new();
        for place in 0..self.estimates.len() {
            let ties = |&head: &usize| self.estimates[place].ties_with(&self.estimates[head]);
            match heads.iter().copied().find(ties) {
                Some(head) => [head, place]
                    .into_iter()
                    .for_each(|each| self.estimates[each].tied_with = Some(head)),
                None => heads.push(place),
            }
        }
    }
}

impl Reason {
    /// Orders reasons with the deployments that came closest first.
    fn distance(self) -> f64 {
        match self {
            Self::NoLoad | Self::BrokenAnswers => 0.0,
            Self::Misses { limit, closest, .. } => {
                (closest.value / limit.value).ln().abs().min(1e9)
            }
            Self::Lacks(_) => f64::MAX,
        }
    }
}

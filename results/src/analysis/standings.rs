//! Deployments side by side at equal interactivity, each as a plan with that one limit finds it.

use serde::{Deserialize, Serialize};

use crate::analysis::advice::{Estimate, Sweep, Terms};
use crate::analysis::faults;
use crate::analysis::frontier::{self, Frontier};
use crate::analysis::plan::speed_limit;
use crate::analysis::predict::{self, Target};
use crate::analysis::{Query, alike, timeline};
use crate::dataset::Dataset;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::RowId;

const ROUND_SPEEDS: [f64; 17] = [
    1.0, 2.0, 5.0, 10.0, 15.0, 20.0, 30.0, 40.0, 50.0, 75.0, 100.0, 150.0, 200.0, 300.0, 500.0,
    750.0, 1000.0,
];
const MOST_SPEEDS: usize = 7;

/// Asks for the [`Standings`] of rows that share a model and a workload.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StandingsQuery;

impl Query for StandingsQuery {
    type Answer = Standings;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Standings {
        standings(dataset, rows)
    }
}

/// Each deployment's throughput at a few round speeds per user.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standings {
    /// The throughput that is compared, which is per GPU where that is known.
    pub field: Field,
    /// The speeds in tokens per second per user, in rising order.
    pub speeds: Vec<f64>,
    /// The deployments, with those nearest the best first.
    pub deployments: Vec<Standing>,
    /// The highest reading at each speed.
    pub best: Vec<f64>,
    /// A row of each deployment that is left out because its answers are broken.
    #[serde(default)]
    pub with_broken_answers: Vec<RowId>,
    /// A row of each deployment that is left out because its GPU count is unknown.
    #[serde(default)]
    pub without_gpu_count: Vec<RowId>,
    /// Any row of the model and workload.
    #[serde(default)]
    pub scenario: Option<RowId>,
}

/// One deployment's line in the [`Standings`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standing {
    /// Any row of the deployment.
    pub row: RowId,
    /// The throughput at each speed, or `None` where the deployment was never that fast.
    pub readings: Vec<Option<(f64, Basis)>>,
    /// At each speed, whether it may do as well as another that leads, or another as well as it.
    #[serde(default)]
    ties: Vec<bool>,
    /// The lowest speed per user in any of its runs, on its frontier or behind it.
    slowest: f64,
}

/// How a throughput at some speed was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// It is a run's, and no more load is safe at that speed.
    Measured,
    /// It is the model's estimate at the highest load that is safely that fast.
    Interpolated,
    /// It is the deployment's peak, which it reached while faster than asked. Leaving this out
    /// would hand the win to a slower rival.
    AtLeast,
}

/// How a deployment's throughput at one speed stands among its rivals'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rank {
    /// No rival has more.
    Best,
    /// No rival has more, but one was never loaded enough to be that slow.
    BestSoFar,
    /// It is among the best, which are too close to tell apart.
    Tied,
    /// Some rival has more.
    Behind,
}

impl Standings {
    /// Ranks a deployment at the speed in place `at`, with ties as a plan finds them.
    pub fn rank_of(&self, standing: &Standing, at: usize) -> Option<Rank> {
        let (throughput, _) = standing.readings[at]?;
        let is_tied = standing.ties.get(at) == Some(&true);
        Some(if is_tied { Rank::Tied } else { self.rank_at(at, throughput) })
    }

    /// Ranks a throughput that was read at the speed in place `at`.
    pub fn rank_at(&self, at: usize, throughput: f64) -> Rank {
        if throughput < self.best[at] {
            Rank::Behind
        } else if self.is_settled(at) {
            Rank::Best
        } else {
            Rank::BestSoFar
        }
    }

    /// Whether the best at the speed in this place is known to be the best. It is not if a rival
    /// was never loaded enough to be that slow.
    pub fn is_settled(&self, at: usize) -> bool {
        self.deployments.iter().all(|standing| {
            standing.slowest <= self.speeds[at]
                || standing.readings[at].is_none_or(|(value, _)| value == self.best[at])
        })
    }
}

/// Sets the deployments side by side. The rows must share a model and a workload.
pub fn standings(dataset: &Dataset, rows: &[RowId]) -> Standings {
    let rows = &timeline::current_rows(dataset, rows);
    let field = frontier::throughput_field(dataset, rows);
    // Failed runs stay in, because they rule out the loads around them.
    let mut deployments = alike::contenders(dataset, rows);
    let ruled_out = |rows: &Vec<RowId>| faults::ruled_out(dataset, rows, &[]);
    let with_broken_answers = deployments.iter().filter_map(ruled_out).collect();
    deployments
        .retain(|rows| ruled_out(rows).is_none() && rows.iter().any(|&row| dataset.is_valid(row)));
    let frontier = |rows| Frontier::of_repeats(dataset, &dataset.valid(rows), field);
    let frontiers: Vec<_> = deployments.iter().map(|rows| (rows, frontier(rows))).collect();

    let reach =
        |speed: f64| frontiers.iter().filter(|(_, frontier)| frontier.at(speed).is_some()).count();
    let mut speeds: Vec<(f64, usize)> =
        ROUND_SPEEDS.iter().map(|&speed| (speed, reach(speed))).collect();
    let replies = frontier::replies(dataset, rows);
    let is_part = rows.first().is_some_and(|&row| dataset.row(row).is_part_of_mix());
    speeds.retain(|&(_, reach)| reach > 0 && replies == Replies::Streamed && !is_part);
    while speeds.len() > MOST_SPEEDS {
        // Trims whichever end fewer deployments reach.
        speeds.remove(if speeds[0].1 <= speeds[speeds.len() - 1].1 { 0 } else { speeds.len() - 1 });
    }
    let speeds: Vec<f64> = speeds.into_iter().map(|(speed, _)| speed).collect();

    let standing = |(rows, _): &(&Vec<RowId>, Frontier)| {
        let sweeps = Sweep::all(dataset, rows, Target::WorkloadOf(rows[0]));
        let rows = dataset.valid(rows);
        let entry = |&speed: &f64| {
            let estimate = Terms { limits: &[speed_limit(speed)], price: None, demand: None }
                .estimate(&sweeps)?;
            let figure = estimate.figure(field)?.value;
            let is_peak = rows.iter().all(|&row| dataset.row(row).number(field) <= Some(figure));
            let basis = match estimate.figure(Field::Interactivity)?.value {
                _ if estimate.basis != predict::Basis::Measured => Basis::Interpolated,
                reached if reached > speed && (is_peak || estimate.is_at_highest_load) => {
                    Basis::AtLeast
                }
                _ => Basis::Measured,
            };
            Some(((figure, basis), estimate))
        };
        let measured = rows.iter().filter_map(|&row| dataset.row(row).number(Field::Interactivity));
        let slowest = measured.fold(f64::INFINITY, f64::min);
        let (readings, estimates): (Vec<_>, Vec<_>) =
            speeds.iter().map(|speed| entry(speed).unzip()).unzip();
        (Standing { row: rows[0], readings, ties: vec![false; speeds.len()], slowest }, estimates)
    };
    let (mut deployments, estimates): (Vec<_>, Vec<_>) = frontiers.iter().map(standing).unzip();
    (0..speeds.len()).for_each(|at| mark_ties(&mut deployments, &estimates, at));
    let lacks_count = |row: &RowId| {
        field == replies.throughput_per_gpu() && dataset.row(*row).number(Field::GpuCount).is_none()
    };
    let without_gpu_count = deployments.iter().map(|it| it.row).filter(lacks_count).collect();
    deployments.retain(|standing| standing.readings.iter().any(Option::is_some));
    let best_at = |at: usize| {
        deployments
            .iter()
            .filter_map(|standing| standing.readings[at])
            .map(|(value, _)| value)
            .fold(0.0, f64::max)
    };
    let best: Vec<f64> = (0..speeds.len()).map(best_at).collect();
    let score = |standing: &Standing| -> f64 {
        standing.readings.iter().zip(&best).filter_map(|(r, best)| Some(r.as_ref()?.0 / best)).sum()
    };
    deployments.sort_by(|a, b| score(b).total_cmp(&score(a)).then(a.row.cmp(&b.row)));
    Standings {
        field,
        speeds,
        deployments,
        best,
        with_broken_answers,
        without_gpu_count,
        scenario: rows.first().copied(),
    }
}

/// `estimates` holds, for each deployment, what its readings came from.
fn mark_ties(deployments: &mut [Standing], estimates: &[Vec<Option<Estimate>>], at: usize) {
    let figure = |place: usize| deployments[place].readings[at].map_or(0.0, |(figure, _)| figure);
    let best = (0..deployments.len()).max_by(|&a, &b| figure(a).total_cmp(&figure(b)));
    let Some((best, leader)) = best.and_then(|best| Some((best, estimates[best][at].as_ref()?)))
    else {
        return;
    };
    for place in (0..deployments.len()).filter(|&place| place != best) {
        if estimates[place][at].as_ref().is_some_and(|rival| rival.ties_with(leader)) {
            [best, place].into_iter().for_each(|each| deployments[each].ties[at] = true);
        }
    }
}

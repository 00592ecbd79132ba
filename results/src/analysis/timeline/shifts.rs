//! Finds where a row of numbers moves to another level.
//!
//! This is optimal partitioning with a capped squared loss (Fearnhead and Rigaill, "Changepoint
//! detection in the presence of outliers", 2019). One run can gain less than a change costs, so no
//! single night is ever a change, however bad it is.

use std::ops::Range;

use super::drifts;
use crate::model::table::distinct;

/// With fewer runs, the noise is too uncertain to find a change.
pub const FEWEST_RUNS: usize = 6;
/// How many runs must show a new level before it counts as a change.
pub const RUNS_TO_CONFIRM: usize = 3;

/// A run costs its squared distance from its level, in standard deviations, up to this distance.
pub(super) const REACH: f64 = 3.0;
/// What a change costs. It is more than two runs can gain, and less than three can.
pub(super) const COST_OF_CHANGE: f64 = 20.0;
/// Where a new image or driver makes a change likely, two runs are enough.
const COST_WITH_CAUSE: f64 = 15.0;
/// A run this many standard deviations from its level is odd.
const ODD: f64 = 4.0;
/// Runs that agree to the last digit do not prove that every small difference is a change.
const LEAST_DEVIATION: f64 = 0.002;
/// Levels are tried at this many places in a standard deviation.
const LEVELS_PER_DEVIATION: f64 = 4.0;

/// What a row of numbers does, apart from its noise.
#[derive(Debug)]
pub(crate) struct Fit {
    /// In order.
    pub shifts: Vec<Shift>,
    /// The level at each number.
    pub levels: Vec<f64>,
    pub is_odd: Vec<bool>,
}

/// A move from the level of some runs to that of others. In a drift, further runs lie between them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Shift {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

impl Shift {
    pub fn is_drift(&self) -> bool {
        self.before.end < self.after.start
    }
}

impl Fit {
    /// How many shifts have begun by this place.
    pub fn stretch(&self, at: usize) -> usize {
        self.shifts.partition_point(|shift| shift.before.end <= at)
    }
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// `values` must not be empty. `has_cause` says for each whether a change just before it is likely.
pub(super) fn fit(values: &[f64], has_cause: &[bool]) -> Fit {
    let deviation = deviation(values);
    let scaled = Vec::from_iter(values.iter().map(|value| value / deviation));
    let cost_of_change = |at: usize| match has_cause[at] {
        _ if values.len() < FEWEST_RUNS => f64::INFINITY,
        true => COST_WITH_CAUSE,
        false => COST_OF_CHANGE,
    };
    let (mut stretches, mut levels) = (Vec::new(), Vec::new());
    for (runs, rough) in partition(&scaled, cost_of_change) {
        let near =
            scaled[runs.clone()].iter().copied().filter(|value| (value - rough).abs() <= REACH);
        levels.resize(runs.end, mean(near).unwrap_or(rough));
        stretches.push(runs);
    }
    let is_judged = values.len() >= FEWEST_RUNS;
    let uneven = if is_judged {
        add_uneven_stretches(&scaled, &mut stretches, &mut levels)
    } else {
        Vec::new()
    };
    let shifts = drifts::tell_from_steps(&scaled, &stretches, &mut levels);
    let is_odd = |at: usize| {
        is_judged
            && (scaled[at] - levels[at]).abs() > ODD
            && !uneven.iter().any(|runs| runs.contains(&at))
    };
    let is_odd = (0..values.len()).map(is_odd).collect();
    Fit { shifts, levels: levels.iter().map(|level| level * deviation).collect(), is_odd }
}

/// Enough runs in a row that lie far to one side of their level are a change too, even if they agree
/// on no new level. Each such row becomes a stretch of its own, and is returned.
fn add_uneven_stretches(
    values: &[f64],
    stretches: &mut Vec<Range<usize>>,
    levels: &mut [f64],
) -> Vec<Range<usize>> {
    let (mut starts, mut uneven) =
        (Vec::from_iter(stretches.iter().map(|runs| runs.start)), Vec::new());
    for stretch in stretches.iter() {
        let side =
            |&at: &usize| ((values[at] - levels[at]).abs() > ODD).then(|| values[at] > levels[at]);
        let places = Vec::from_iter(stretch.clone());
        let far = places
            .chunk_by(|a, b| side(a) == side(b))
            .filter(|row| row.len() >= RUNS_TO_CONFIRM && side(&row[0]).is_some());
        uneven.extend(far.map(|row| row[0]..row[0] + row.len()));
    }
    for runs in &uneven {
        levels[runs.clone()].fill(mean(values[runs.clone()].iter().copied()).unwrap_or_default());
        starts.extend([runs.start, runs.end]);
    }
    let edges = distinct(starts.into_iter().chain([values.len()]));
    *stretches = edges.windows(2).map(|pair| pair[0]..pair[1]).collect();
    uneven
}

/// The noise's standard deviation, from the differences between neighbours. A step or a bad night
/// spoils only one or two of those, and a drift none.
fn deviation(values: &[f64]) -> f64 {
    /// A normal variable's median size, in standard deviations.
    const MEDIAN_SIZE: f64 = 0.6745;
    /// Few runs can agree by chance. This many runs' worth of doubt is added.
    const DOUBT: f64 = 3.0;
    let mut sizes =
        Vec::from_iter(values.windows(2).map(|pair| (pair[1] - pair[0]).abs() / 2_f64.sqrt()));
    sizes.sort_by(f64::total_cmp);
    let mut deviation = sizes.get(sizes.len() / 2).map_or(0.0, |median| median / MEDIAN_SIZE);
    for _ in 0..2 {
        let ordinary = sizes.iter().filter(|&&size| size <= REACH * deviation);
        deviation = mean(ordinary.map(|size| size * size)).unwrap_or_default().sqrt();
    }
    (deviation * (1.0 + DOUBT / values.len() as f64)).max(LEAST_DEVIATION)
}

/// The cheapest way to cut the values into stretches, each with its rough level.
fn partition(values: &[f64], cost_of_change: impl Fn(usize) -> f64) -> Vec<(Range<usize>, f64)> {
    /// The cheapest account of the values so far that ends on one level, which began at `start`.
    #[derive(Clone, Copy)]
    struct Account {
        cost: f64,
        start: usize,
        level: f64,
    }
    let means = values.windows(RUNS_TO_CONFIRM).filter_map(|runs| mean(runs.iter().copied()));
    let places = distinct(
        means
            .chain(values.iter().copied())
            .map(|value| (value * LEVELS_PER_DEVIATION).round() as i64),
    );
    let mut accounts = Vec::from_iter(places.iter().map(|&place| Account {
        cost: 0.0,
        start: 0,
        level: place as f64 / LEVELS_PER_DEVIATION,
    }));
    let mut cheapest: Vec<Account> = Vec::new();
    for (at, value) in values.iter().enumerate() {
        let after_change =
            cheapest.last().map_or(f64::INFINITY, |last| last.cost + cost_of_change(at));
        for account in &mut accounts {
            // In a tie, a run that fits neither level stays with the earlier one.
            if after_change <= account.cost + 1e-9 {
                (account.cost, account.start) = (after_change, at);
            }
            account.cost += (value - account.level).abs().min(REACH).powi(2);
        }
        cheapest.extend(accounts.iter().min_by(|a, b| a.cost.total_cmp(&b.cost)));
    }
    let (mut stretches, mut end) = (Vec::new(), values.len());
    while let Some(&Account { start, level, .. }) = cheapest[..end].last() {
        stretches.push((start..end, level));
        end = start;
    }
    stretches.reverse();
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stretches of these lengths and levels, with a little noise.
    fn fitted(stretches: &[(usize, f64)]) -> Fit {
        let levels = stretches.iter().flat_map(|&(length, level)| vec![level; length]);
        let noise = [0.004, -0.003, 0.0, -0.005, 0.004].into_iter().cycle();
        let values = Vec::from_iter(levels.zip(noise).map(|(level, noise)| level + noise));
        fit(&values, &vec![false; values.len()])
    }

    #[test]
    fn three_runs_make_a_step_and_two_are_only_odd_however_far_off() {
        assert_eq!(
            fitted(&[(10, 0.0), (3, -0.04)]).shifts,
            [Shift { before: 0..10, after: 10..13 }]
        );
        let unconfirmed = fitted(&[(10, 0.0), (2, -0.9)]);
        assert_eq!(
            (unconfirmed.shifts.len(), &unconfirmed.is_odd[9..]),
            (0, &[false, true, true][..])
        );
    }

    #[test]
    fn a_slowdown_that_is_mended_is_two_steps() {
        let starts = fitted(&[(10, 0.0), (6, -0.05), (10, 0.0)])
            .shifts
            .into_iter()
            .map(|shift| shift.after.start);
        assert_eq!(Vec::from_iter(starts), [10, 16]);
    }
}

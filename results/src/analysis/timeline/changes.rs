//! Turns the shifts of a series' metrics into the changes that are worth reporting.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::levels::{Cell, Levels};
use super::shifts::{self, Shift, mean};
use super::{Attention, Circumstance, FEWEST_RUNS, TimelineQuery, Watch, circumstances};
use crate::analysis::alike::Sides;
use crate::analysis::compare::Verdict;
use crate::model::load::Load;
use crate::model::period::Period;
use crate::model::schema::{Better, Field};
use crate::model::table::{RowId, distinct, group_by};

/// A change at one load alone must be this many times the threshold, because there are many loads
/// to look at.
const AT_ONE_LOAD: f64 = 2.5;
/// The share of a change that must have been taken back for it to be undone.
const UNDONE: f64 = 0.6;
/// Two metrics can date one change differently, by up to this many runs.
const SAME_EVENT_RUNS: usize = 2;

/// A lasting change of one metric.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimedChange {
    /// The metric.
    pub field: Field,
    /// When the first run after the change began, in milliseconds since the Unix epoch.
    pub first_at: i64,
    /// Whether it came at once or slowly.
    pub manner: Manner,
    /// The geometric mean of the change over the loads, so that -0.04 is 4% less.
    pub fraction: f64,
    /// Whether it goes in the metric's bad direction.
    pub is_worse: bool,
    /// The one load that `fraction` is of, if the sweep as a whole didn't change.
    pub only_at: Option<Load>,
    /// The change at each load, as a fraction.
    pub by_load: Vec<(Load, f64)>,
    /// The places in the series of the runs before it, and of those after it.
    pub runs: Sides<Range<usize>>,
    /// The times of those runs, in whole days where that selects the same ones.
    pub periods: Sides<Period>,
    /// A row of the first run after the change.
    pub row: RowId,
    /// What else changed then.
    pub circumstances: Vec<Circumstance>,
    /// Whether it is among the newest runs of a series that is still being measured.
    pub is_recent: bool,
    /// Whether it raises an alert.
    pub attention: Attention,
}

impl TimedChange {
    /// Returns the change that speaks for an [event](super::Timeline::events): the first that raises
    /// an alert, else the first for the worse, else the first.
    pub fn lead(event: &[Self]) -> &Self {
        let alert = event.iter().find(|change| change.attention == Attention::Alert);
        alert.or_else(|| event.iter().find(|change| change.is_worse)).unwrap_or(&event[0])
    }

    /// Returns whether an event's changes are all for the worse, all for the better, or mixed.
    /// No gain makes up for worse answers.
    pub fn outcome(event: &[Self]) -> Verdict {
        let of = |change: &Self| {
            if change.is_worse { Verdict::Regression } else { Verdict::Improvement }
        };
        let have_answers_fallen = event.iter().any(|it| it.field.is_score() && it.is_worse);
        Verdict::combine(event.iter().map(of)).unless_answers_fell(have_answers_fallen)
    }

    /// Returns the load that changed most, if it did so far more than the sweep as a whole.
    pub fn extreme(&self) -> Option<(Load, f64)> {
        let share = |&(_, fraction): &(Load, f64)| fraction / self.fraction;
        let most = self.by_load.iter().copied().max_by(|a, b| share(a).total_cmp(&share(b)))?;
        (self.only_at.is_none() && share(&most) >= 2.0).then_some(most)
    }
}

/// How a change came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Manner {
    /// From one run to the next.
    Step,
    /// Little by little, over ten runs or more.
    Drift,
}

/// A run whose throughput, ITL or quality is far from that of the runs around it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OddRun {
    /// Its place in the series.
    pub run: usize,
    /// The first metric in which it stands out.
    pub field: Field,
    /// How far, as a fraction.
    pub fraction: f64,
    /// Whether it is off in the metric's bad direction.
    pub is_worse: bool,
    /// Whether no ordinary run has followed it, so that it may be the start of a step.
    pub is_unconfirmed: bool,
}

/// Returns whether the series can be judged, its changes and its odd runs.
pub(super) fn find(watch: &Watch, query: &TimelineQuery) -> (bool, Vec<TimedChange>, Vec<OddRun>) {
    if watch.series.runs.len() < FEWEST_RUNS {
        return Default::default();
    }
    let mut metrics = Levels::usual(watch.dataset, watch.series);
    let left_out = distinct(metrics.iter().flat_map(Levels::odd_runs).map(|(run, _)| run));
    if watch.dataset.has_scores() {
        metrics.extend(Levels::of(watch.dataset, watch.series, Field::QualityScore));
    }
    let odd_runs = odd_runs(&metrics, query.threshold);
    for &field in [Field::TtftMedian].iter().chain(&query.metrics) {
        if metrics.iter().all(|levels| levels.field != field) {
            metrics.extend(Levels::of(watch.dataset, watch.series, field));
        }
    }
    let mut found: Vec<Found> = Vec::new();
    for levels in &metrics {
        let threshold =
            query.threshold * levels.field.usual_noise() / Field::OutputThroughput.usual_noise();
        let earlier = found.len();
        let wholes = levels
            .fit
            .shifts
            .iter()
            .filter_map(|shift| Found::new(levels, shift.clone(), None, &left_out));
        found.extend(wholes.filter(|it| it.size.exp_m1().abs() >= threshold));
        let mut singles = at_single_loads(levels, &left_out);
        singles.retain(|it| it.size.exp_m1().abs() >= AT_ONE_LOAD * threshold);
        for single in singles {
            if !found[earlier..]
                .iter()
                .any(|other| other.coincides_with(&single) && other.is_worse() == single.is_worse())
            {
                found.push(single);
            }
        }
    }
    let mut changes = Vec::from_iter(found.iter().map(|it| it.describe(watch, &found)));
    changes.sort_by_key(|change| (change.first_at, change.manner));
    (metrics.iter().any(|levels| levels.runs.len() >= FEWEST_RUNS), changes, odd_runs)
}

fn is_worse(field: Field, size: f64) -> bool {
    (field.better() == Better::Higher) == (size < 0.0)
}

fn odd_runs(metrics: &[Levels], threshold: f64) -> Vec<OddRun> {
    let of_metric = |levels: &Levels| {
        let last_ordinary =
            levels.fit.is_odd.iter().rposition(|is_odd| !is_odd).map(|at| levels.runs[at]);
        Vec::from_iter(levels.odd_runs().map(|(run, size)| OddRun {
            run,
            field: levels.field,
            fraction: size.exp_m1(),
            is_worse: is_worse(levels.field, size),
            is_unconfirmed: Some(run) > last_ordinary,
        }))
    };
    let big = metrics.iter().flat_map(of_metric).filter(|odd| odd.fraction.abs() >= threshold);
    let mut all = Vec::from_iter(
        group_by(big, |odd| odd.run).into_iter().map(|mut same| same.swap_remove(0)),
    );
    all.sort_by_key(|odd| odd.run);
    all
}

/// The steps of each load alone, the largest first. A gain at one load can hide a loss at another.
fn at_single_loads<'a>(levels: &'a Levels, left_out: &[usize]) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    for (&load, cells) in levels.loads.iter().filter(|_| levels.loads.len() > 1) {
        let values = Vec::from_iter(cells.iter().map(|&(_, value)| value));
        let has_cause = Vec::from_iter(cells.iter().map(|&(at, _): &Cell| levels.has_cause[at]));
        let among_all = |runs: &Range<usize>| cells[runs.start].0..cells[runs.end - 1].0 + 1;
        for shift in shifts::fit(&values, &has_cause).shifts {
            let (mut before, after) = (among_all(&shift.before), among_all(&shift.after));
            before.end = if shift.is_drift() { before.end } else { after.start };
            found.extend(Found::new(levels, Shift { before, after }, Some(load), left_out));
        }
    }
    found.sort_by(|a, b| b.size.abs().total_cmp(&a.size.abs()));
    found
}

/// A shift of one metric, with its size as a log ratio.
struct Found<'a> {
    levels: &'a Levels,
    shift: Shift,
    only_at: Option<Load>,
    by_load: Vec<(Load, f64)>,
    size: f64,
}

impl<'a> Found<'a> {
    fn new(
        levels: &'a Levels,
        shift: Shift,
        only_at: Option<Load>,
        left_out: &[usize],
    ) -> Option<Self> {
        let by_load = levels.changes_by_load(&shift.before, &shift.after, left_out);
        let counted = by_load.iter().filter(|(load, _)| only_at.is_none_or(|only| only == *load));
        let size = mean(counted.map(|&(_, size)| size))?;
        Some(Self { levels, shift, only_at, by_load, size })
    }

    fn is_worse(&self) -> bool {
        is_worse(self.levels.field, self.size)
    }

    /// The places in the series of the first run that moved, and of the first at the new level.
    fn moving(&self) -> (usize, usize) {
        (self.levels.runs[self.shift.before.end], self.levels.runs[self.shift.after.start])
    }

    fn coincides_with(&self, other: &Self) -> bool {
        let ((first, last), (other_first, other_last)) = (self.moving(), other.moving());
        first <= other_last + SAME_EVENT_RUNS && other_first <= last + SAME_EVENT_RUNS
    }

    /// Whether the loads that changed most have since come back by most of this change.
    fn is_undone(&self, all: &[Self]) -> bool {
        let later = all.iter().filter(|other| {
            other.levels.field == self.levels.field && other.moving() > self.moving()
        });
        let later = group_by(later, |other| other.moving());
        let most_changed = self.by_load.iter().filter(|&&(load, size)| {
            self.only_at.map_or(size / self.size >= 1.0 - 1e-9, |only| only == load)
        });
        let (mut lost, mut regained) = (0.0, 0.0);
        for &(load, size) in most_changed {
            let at_load =
                later.iter().flat_map(|same| &same[0].by_load).filter(|(other, _)| *other == load);
            lost += size;
            regained -= at_load.map(|(_, size)| size).sum::<f64>();
        }
        regained / lost >= UNDONE
    }

    /// `all` are the series' changes, with those of throughput first.
    fn describe(&self, watch: &Watch, all: &[Self]) -> TimedChange {
        let (dataset, runs) = (watch.dataset, &watch.series.runs);
        // One slowdown gets one date, which is that of the first metric that shows it.
        let is_same_event = |other: &&Self| {
            other.coincides_with(self)
                && other.shift.is_drift() == self.shift.is_drift()
                && other.is_worse() == self.is_worse()
        };
        let (first, last) = all.iter().find(is_same_event).unwrap_or(self).moving();
        let in_series = |places: &Range<usize>| {
            self.levels.runs[places.start]..self.levels.runs[places.end - 1] + 1
        };
        let sides = Sides {
            baseline: in_series(&self.shift.before),
            candidate: in_series(&self.shift.after),
        };
        let period = |places: &Range<usize>| {
            let exact = runs[places.start].until(&runs[places.end - 1]);
            let neighbours = [places.start.checked_sub(1), Some(places.end)]
                .into_iter()
                .filter_map(|at| runs.get(at?));
            if neighbours.into_iter().any(|run| run.until(run).overlaps(exact.whole_days())) {
                exact
            } else {
                exact.whole_days()
            }
        };
        let last_before = self.levels.runs[..self.levels.runs.partition_point(|&run| run < first)]
            .last()
            .map_or(first - 1, |&run| run);
        let is_recent = last >= watch.first_recent;
        let attention = match watch.acknowledgement(first, last) {
            _ if self.is_worse() && self.is_undone(all) => Attention::Undone,
            Some(acknowledged) => acknowledged,
            None if is_recent && self.is_worse() => Attention::Alert,
            None => Attention::None,
        };
        TimedChange {
            field: self.levels.field,
            first_at: runs[first].started_at,
            manner: if self.shift.is_drift() { Manner::Drift } else { Manner::Step },
            fraction: self.size.exp_m1(),
            is_worse: self.is_worse(),
            only_at: self.only_at,
            by_load: self.by_load.iter().map(|&(load, size)| (load, size.exp_m1())).collect(),
            periods: sides.map(period),
            runs: sides,
            row: runs[first].example(dataset),
            circumstances: circumstances::between(
                dataset,
                Sides { baseline: last_before, candidate: last }
                    .map(|&run| runs[run].example(dataset)),
            ),
            is_recent,
            attention,
        }
    }
}

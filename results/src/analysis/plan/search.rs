//! Chooses the loads to measure, so that the highest one within some limits is found in few steps.
//! It keeps no state of its own: the steps so far decide the next.

use super::{Limit, Relation};
use crate::dataset::Dataset;
use crate::dataset::validity::{self, Problem, Severity};
use crate::model::format;
use crate::model::schema::{Field, Unit};
use crate::model::table::{RowId, group_by};

/// The search ends when the lowest load that failed is within this factor of the best.
pub(crate) const RESOLUTION: f64 = 1.1;
/// The factor between the concurrencies tried when none is given, and down from a failed first load.
const STRIDE: f64 = 4.0;
const HIGHEST_DEFAULT_RUNG: i32 = 6;
/// A rate is given up on after this many strides down.
const MOST_STRIDES_DOWN: i32 = 3;
/// Rates have three digits, so the closest two may differ by this factor.
const SMALLEST_RATE_STEP: f64 = 1.01;
/// A server is saturated when this much more load brings less than this much more throughput.
pub(crate) const MORE_LOAD: f64 = 1.5;
pub(crate) const MORE_THROUGHPUT: f64 = 1.05;

/// A search for the highest load within some limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// The limits that a step must meet.
    pub limits: Vec<Limit>,
    /// The kind of load that is varied: `Concurrency` or `RequestRate`.
    pub load: Field,
    /// The loads to climb in rising order until one fails. No higher load is ever tried.
    pub rungs: Vec<f64>,
    /// How many steps at the best load must all pass.
    pub repeats: usize,
}

/// What the steps so far show.
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    /// The steps at the highest load that passed, below any that failed.
    pub best: Vec<RowId>,
    /// A step at the highest load below any that failed, which may still miss a floor.
    pub top: Option<RowId>,
    /// The step that failed at the lowest load, and why.
    pub first_miss: Option<(RowId, String)>,
    /// Whether more load has stopped bringing more throughput.
    pub is_saturated: bool,
}

impl Search {
    /// Returns the concurrencies to climb if the user names none: 1, 4, 16 and so on up to 4,096.
    pub fn default_rungs() -> Vec<f64> {
        (0..=HIGHEST_DEFAULT_RUNG).map(|rung| STRIDE.powi(rung)).collect()
    }

    fn load_of(&self, steps: &Dataset, row: RowId) -> f64 {
        steps.row(row).number(self.load).unwrap_or(0.0)
    }

    /// Works out what the steps so far show.
    pub fn standing(&self, steps: &Dataset) -> Standing {
        let load = |row: RowId| self.load_of(steps, row);
        // More load helps to meet a floor on throughput, so that must not turn the search back.
        let ceilings: Vec<Limit> = self.limits.iter().copied().filter(|l| !is_floor(l)).collect();
        let rows = || steps.table().row_ids();
        let misses = rows().filter_map(|row| Some((row, miss(steps, row, &ceilings)?)));
        let first_miss = misses.min_by(|a, b| load(a.0).total_cmp(&load(b.0)));
        let too_much = first_miss.as_ref().map_or(f64::INFINITY, |(row, _)| load(*row));
        let below = || rows().filter(|&row| load(row) < too_much);
        let top = below().max_by(|&a, &b| load(a).total_cmp(&load(b)));
        let at = |level: f64| rows().filter(move |&row| load(row) == level);
        let passes = |&level: &f64| at(level).all(|row| miss(steps, row, &self.limits).is_none());
        let best =
            below().map(load).filter(passes).reduce(f64::max).into_iter().flat_map(at).collect();
        Standing {
            best,
            top,
            first_miss,
            is_saturated: top.is_some_and(|row| is_saturated(steps, row)),
        }
    }

    /// Returns the load to measure next, or `None` when the search is over.
    pub fn next_load(&self, steps: &Dataset) -> Option<f64> {
        let standing = self.standing(steps);
        let good = standing.top.map(|row| self.load_of(steps, row));
        let bad = standing.first_miss.map(|(row, _)| self.load_of(steps, row));
        let new_load = match (good, bad) {
            (_, None) if standing.is_saturated => None,
            (_, None) => {
                self.rungs.iter().copied().filter(|&rung| Some(rung) > good).reduce(f64::min)
            }
            (None, Some(bad)) => {
                let lowest = self.rungs.iter().copied().fold(f64::INFINITY, f64::min);
                let may_descend = self.load == Field::Concurrency
                    || bad > lowest / STRIDE.powi(MOST_STRIDES_DOWN) * RESOLUTION;
                Some(self.rounded(bad / STRIDE)).filter(|&lower| may_descend && lower < bad)
            }
            (Some(good), Some(bad)) => Some(self.rounded((good * bad).sqrt()))
                .filter(|&middle| bad > good * RESOLUTION && good < middle && middle < bad),
        };
        let best = standing.best.first().map(|&row| self.load_of(steps, row));
        new_load.or(best.filter(|_| standing.best.len() < self.repeats))
    }

    /// Returns the middle step of those at the best load. If no load is within every limit, the
    /// error has a step that missed one and says why.
    pub fn answer(&self, steps: &Dataset) -> Result<RowId, (RowId, String)> {
        let Standing { mut best, top, first_miss, .. } = self.standing(steps);
        let short = top.and_then(|row| Some((row, miss(steps, row, &self.limits)?)));
        let goodput = |row: &RowId| steps.row(*row).number(Field::Goodput).unwrap_or(0.0);
        best.sort_by(|a, b| goodput(a).total_cmp(&goodput(b)));
        best.get(best.len().saturating_sub(1) / 2)
            .copied()
            .ok_or(short.or(first_miss).unwrap_or_default())
    }

    /// The steps of each load that is within every limit, below any load that failed.
    pub(crate) fn passing(&self, steps: &Dataset) -> Vec<Vec<RowId>> {
        let top = self.standing(steps).top.map(|row| self.load_of(steps, row));
        let mut loads =
            group_by(steps.table().row_ids(), |&row| self.load_of(steps, row).to_bits());
        let passes = |&row: &RowId| miss(steps, row, &self.limits).is_none();
        loads.retain(|rows| Some(self.load_of(steps, rows[0])) <= top && rows.iter().all(passes));
        loads
    }

    pub(crate) fn lowest_load(&self) -> f64 {
        let lowest_rung = self.rungs.iter().copied().fold(f64::INFINITY, f64::min);
        if self.load == Field::Concurrency {
            1.0
        } else {
            three_digits(lowest_rung / STRIDE.powi(MOST_STRIDES_DOWN))
        }
    }

    /// The next load above this one that can be told from it.
    pub(crate) fn step_up(&self, load: f64) -> f64 {
        if self.load == Field::Concurrency {
            load + 1.0
        } else {
            three_digits(load * SMALLEST_RATE_STEP)
        }
    }

    pub(crate) fn step_down(&self, load: f64) -> f64 {
        if self.load == Field::Concurrency {
            load - 1.0
        } else {
            three_digits(load / SMALLEST_RATE_STEP)
        }
    }

    pub(crate) fn rounded_down(&self, load: f64) -> f64 {
        self.rounded(if self.load == Field::Concurrency { load.floor() } else { load })
    }

    pub(crate) fn rounded(&self, load: f64) -> f64 {
        if self.load == Field::Concurrency { load.round().max(1.0) } else { three_digits(load) }
    }
}

/// Rounds a rate to three significant digits, as a person would write it.
pub fn three_digits(rate: f64) -> f64 {
    format!("{rate:.2e}").parse().unwrap_or(rate)
}

pub(crate) fn is_floor(limit: &Limit) -> bool {
    let is_volume = matches!(
        limit.field.unit(),
        Unit::TokensPerSecond
            | Unit::TokensPerSecondPerGpu
            | Unit::RequestsPerSecond
            | Unit::InputsPerSecond
            | Unit::Requests
    );
    is_volume && matches!(limit.relation, Relation::AtLeast | Relation::Above)
}

/// Why a step does not count as within these limits.
fn miss(steps: &Dataset, row: RowId, limits: &[Limit]) -> Option<String> {
    let invalid = steps.findings(row).into_iter().find(|f| f.severity == Severity::Invalid);
    let fault = invalid.or_else(|| validity::overload(steps.row(row)));
    fault.map(|finding| finding.problem.reason()).or_else(|| {
        let row = steps.row(row);
        let (limit, actual, place) = match row.class_misses(limits).into_iter().next() {
            Some(miss) => (miss.limit, miss.actual, format!(" of class {}", miss.class)),
            None => {
                let limit = *row.limits_on_whole(limits).find(|limit| !limit.is_met_by(row))?;
                (limit, row.number(limit.field), String::new())
            }
        };
        let actual =
            actual.map_or("not measured".to_owned(), |value| format::quantity(limit.field, value));
        Some(format!("The limit{place} is {}, and it was {actual}.", limit.describe()))
    })
}

/// Whether a clearly lower load already gave nearly this step's throughput.
pub fn is_saturated(steps: &Dataset, row: RowId) -> bool {
    // A rate that was served says nothing of the capacity, whatever chance did to its throughput.
    if steps.row(row).number(Field::RequestRate).is_some() {
        return validity::overload(steps.row(row)).is_some();
    }
    let load = |row| steps.row(row).number(Field::Concurrency).unwrap_or(0.0);
    let throughput = |row| steps.row(row).throughput();
    steps.table().row_ids().filter(|&lower| steps.is_valid(lower)).any(|lower| {
        let pair = throughput(lower).zip(throughput(row));
        load(lower) * MORE_LOAD <= load(row)
            && pair.is_some_and(|(before, now)| now < before * MORE_THROUGHPUT)
    })
}

/// Returns "failing" or "saturated" if a higher load than this step's would teach nothing.
pub fn dead_end(steps: &Dataset, row: RowId) -> Option<&'static str> {
    match (is_failing(steps, row), is_saturated(steps, row)) {
        (true, _) => Some("failing"),
        (_, true) => Some("saturated"),
        _ => None,
    }
}

/// Whether the step is invalid because the server could not serve its load.
pub(super) fn is_failing(steps: &Dataset, row: RowId) -> bool {
    steps.findings(row).iter().any(|finding| {
        finding.severity == Severity::Invalid
            && matches!(
                finding.problem,
                Problem::HighErrorRate { .. }
                    | Problem::FailingClass { .. }
                    | Problem::NoSuccesses { .. }
                    | Problem::Stalled { .. }
            )
    })
}

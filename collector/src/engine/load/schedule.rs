//! Which load comes next, given the steps so far.

use std::cmp::Ordering;
use std::collections::HashMap;

use servescope_results::analysis::plan::search::{self, Search};
use servescope_results::analysis::tune;
use servescope_results::dataset::validity::{Problem, Severity};
use servescope_results::{Dataset, Field, Row};

use super::{Load, Place};
use crate::engine::{Event, Events};

/// The loads of one workload on one server.
#[derive(Clone)]
pub enum Schedule {
    /// These loads in this order. `stops_when_saturated` leaves out those above a dead end.
    List { loads: Vec<Load>, stops_when_saturated: bool },
    /// Loads of the kind of `example`, as the search asks for them.
    Search { search: Search, example: Load },
}

/// Whether a load of a list still needs measuring.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Due,
    Done,
    Pointless(DeadEnd),
}

/// A step that shows that no higher load would teach anything.
#[derive(Clone, Debug, PartialEq)]
pub struct DeadEnd {
    /// "failing" or "saturated".
    pub condition: &'static str,
    /// The step's load, as its row describes it.
    pub load: String,
}

/// Whether a step had failed requests and no successful one.
pub fn all_failed(row: Row) -> bool {
    row.number(Field::Successes) == Some(0.0) && row.number(Field::Errors) > Some(0.0)
}

/// Whether a load still needs measuring when the list comes to it for the `turn`-th time.
fn state(load: Load, turn: usize, stops_when_saturated: bool, steps: &Dataset) -> State {
    let rows = |order| {
        let level = move |row: &Row| row.number(load.field())?.partial_cmp(&load.level());
        steps.table().rows().filter(move |row| level(row) == Some(order))
    };
    if rows(Ordering::Equal).count() >= turn {
        return State::Done;
    }
    let mut lower = rows(Ordering::Less).filter(|_| stops_when_saturated);
    match lower.find_map(|row| Some((search::dead_end(steps, row.id)?, row.load()))) {
        Some((condition, load)) => State::Pointless(DeadEnd { condition, load }),
        None => State::Due,
    }
}

/// Each load, and how many times the list has had it so far.
fn with_turns(loads: &[Load]) -> impl Iterator<Item = (Load, usize)> {
    let mut turns = HashMap::new();
    loads.iter().map(move |&load| {
        (load, *turns.entry(load.level().to_bits()).and_modify(|turn| *turn += 1).or_insert(1))
    })
}

/// The load that a search tries next, of the kind of `example`.
fn next_in_search(search: &Search, example: Load, steps: &Dataset) -> Option<Load> {
    // Failing at its lowest load, the server has some other trouble than the load.
    let is_hopeless = steps.len() == 1 && all_failed(steps.row(0));
    tune::next_load(search, steps).filter(|_| !is_hopeless).map(|level| example.at_level(level))
}

impl Schedule {
    /// The load to measure after `steps`. `position` counts the loads that were taken or skipped,
    /// and is moved on.
    pub fn next(&self, position: &mut usize, steps: &Dataset, events: &Events) -> Option<Load> {
        let (loads, stops_when_saturated) = match self {
            Self::Search { search, example } => {
                *position = steps.len() + 1;
                return next_in_search(search, *example, steps);
            }
            Self::List { loads, stops_when_saturated } => (loads, *stops_when_saturated),
        };
        if steps.table().rows().last().is_some_and(all_failed) && *position < loads.len() {
            events.report(Event::SweepAbandoned);
            return None;
        }
        for (load, turn) in with_turns(loads).skip(*position) {
            *position += 1;
            match state(load, turn, stops_when_saturated, steps) {
                State::Done => {}
                State::Pointless(dead_end) => events.report(Event::LoadSkipped { load, dead_end }),
                State::Due => return Some(load),
            }
        }
        None
    }

    /// Each load of a list, and whether it is still to be measured. For a search, only the next.
    pub fn outlook(&self, steps: &Dataset) -> Vec<(Load, State)> {
        match self {
            Self::Search { search, example } => Vec::from_iter(
                next_in_search(search, *example, steps).map(|load| (load, State::Due)),
            ),
            Self::List { loads, stops_when_saturated } => {
                let with_state =
                    |(load, turn)| (load, state(load, turn, *stops_when_saturated, steps));
                with_turns(loads).map(with_state).collect()
            }
        }
    }

    /// The place of the step with this number.
    pub fn place(&self, number: usize) -> Place {
        match self {
            Self::List { loads, .. } => Place { number, total: Some(loads.len()) },
            Self::Search { .. } => Place { number, total: None },
        }
    }

    /// Whether a search found a load within its limits, or every step of a list is valid.
    pub fn has_good_answer(&self, steps: &Dataset) -> bool {
        // A search has to try loads that are too high.
        if let Some(search) = self.search() {
            return !steps.is_empty() && search.answer(steps).is_ok();
        }
        // Being only a part is no fault of a shard's.
        let mut findings = steps.table().row_ids().flat_map(|row| steps.findings(row));
        findings.all(|found| {
            found.severity != Severity::Invalid || matches!(found.problem, Problem::Shard { .. })
        })
    }

    /// The `--speed` of a trace at the load that a search found.
    pub fn speed_found(&self, steps: &Dataset) -> Option<f64> {
        let Self::Search { search, example: Load::Trace { recorded_rate, .. } } = self else {
            return None;
        };
        let rate = steps.row(search.answer(steps).ok()?).number(Field::RequestRate)?;
        Some(search::three_digits(rate / recorded_rate))
    }

    pub fn search(&self) -> Option<&Search> {
        match self {
            Self::List { .. } => None,
            Self::Search { search, .. } => Some(search),
        }
    }
}

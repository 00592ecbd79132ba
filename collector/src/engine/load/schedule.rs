//! Which load comes next, given the steps so far.

use std::cmp::Ordering;
use std::collections::HashMap;

use servescope_results::analysis::plan::search::{self, Search};
use servescope_results::{Dataset, Field, Row};

use super::Load;
use crate::cli::report;

#[derive(Clone)]
pub enum Schedule {
    /// These loads in this order. `stops_when_saturated` leaves out those above a dead end.
    List { loads: Vec<Load>, stops_when_saturated: bool },
    /// Loads of the kind of `example`, as the search asks for them.
    Search { search: Search, example: Load },
}

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Due,
    Done,
    Pointless(String),
}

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
        Some((state, at)) => State::Pointless(format!("the server was {state} at {at}")),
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

impl Schedule {
    /// `position` counts the loads that were taken or skipped, and moves on.
    pub fn next(&self, position: &mut usize, steps: &Dataset) -> Option<Load> {
        let (loads, stops_when_saturated) = match self {
            Self::Search { search, example } => {
                *position = steps.len() + 1;
                // Failing at its lowest load, the server has some other trouble than the load.
                let is_hopeless = steps.len() == 1 && all_failed(steps.row(0));
                return search
                    .next_load(steps)
                    .filter(|_| !is_hopeless)
                    .map(|level| example.at_level(level));
            }
            Self::List { loads, stops_when_saturated } => (loads, *stops_when_saturated),
        };
        if steps.table().rows().last().is_some_and(all_failed) && *position < loads.len() {
            report::warning("every request of that step failed, so the other steps are skipped");
            return None;
        }
        for (load, turn) in with_turns(loads).skip(*position) {
            *position += 1;
            match state(load, turn, stops_when_saturated, steps) {
                State::Done => {}
                State::Pointless(why) => report::note(format_args!("Skipping {load}: {why}.")),
                State::Due => return Some(load),
            }
        }
        None
    }

    /// Each load of a list, and whether it is still to be measured. For a search, only the next.
    pub fn outlook(&self, steps: &Dataset) -> Vec<(Load, State)> {
        match self {
            Self::Search { .. } => {
                Vec::from_iter(self.next(&mut 0, steps).map(|load| (load, State::Due)))
            }
            Self::List { loads, stops_when_saturated } => {
                let with_state =
                    |(load, turn)| (load, state(load, turn, *stops_when_saturated, steps));
                with_turns(loads).map(with_state).collect()
            }
        }
    }

    /// "[2/5]", or "[2]" where the number of steps is not known.
    pub fn describe(&self, position: usize) -> String {
        match self {
            Self::List { loads, .. } => format!("[{position}/{}]", loads.len()),
            Self::Search { .. } => format!("[{position}]"),
        }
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

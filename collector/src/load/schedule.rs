//! Which load comes next, given the steps so far.

use servescope_results::plan::search::{self, Search};
use servescope_results::{Dataset, Field, Row};

use super::Load;
use crate::report;

pub enum Schedule {
    /// These loads in this order. `stops_when_saturated` leaves out those above a dead end.
    List { loads: Vec<Load>, stops_when_saturated: bool },
    /// Loads of the kind of `example`, as the search asks for them.
    Search { search: Search, example: Load },
}

impl Schedule {
    /// `position` counts the loads that were taken or skipped, and moves on.
    pub fn next(&self, position: &mut usize, steps: &Dataset) -> Option<Load> {
        let all_failed = |row: Row| {
            row.number(Field::Successes) == Some(0.0) && row.number(Field::Errors) > Some(0.0)
        };
        let (loads, stops_when_saturated) = match self {
            // Failing at its lowest load, the server has some other trouble than the load.
            Self::Search { .. } if steps.len() == 1 && all_failed(steps.row(0)) => return None,
            Self::Search { search, example } => {
                *position += 1;
                return search.next_load(steps).map(|level| example.at_level(level));
            }
            Self::List { loads, stops_when_saturated } => (loads, *stops_when_saturated),
        };
        if steps.table().rows().last().is_some_and(all_failed) && *position < loads.len() {
            report::warning("every request of that step failed, so the other steps are skipped");
            return None;
        }
        while let Some(&load) = loads.get(*position) {
            *position += 1;
            let mut lower =
                steps.table().rows().filter(|row| row.number(load.field()) < Some(load.level()));
            match lower.find_map(|row| Some((search::dead_end(steps, row.id)?, row.load()))) {
                Some((state, at)) if stops_when_saturated => {
                    report::note(format_args!("Skipping {load}: the server was {state} at {at}."));
                }
                _ => return Some(load),
            }
        }
        None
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

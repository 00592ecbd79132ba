//! Saves a step, and says what a sweep found.

use anyhow::Result;
use servescope_results::Dataset;
use servescope_results::dataset::validity::{Problem, Severity};

use crate::cli::report;
use crate::engine::load::{Finished, Schedule};
use crate::files::{ResultFile, records};

pub fn add_records(output: &ResultFile, step: &Finished) {
    records::add_beside(output.path(), &step.requests, &report::notices::files);
    step.readings
        .iter()
        .for_each(|readings| records::add_beside(output.path(), readings, &report::notices::files));
}

/// The line that says that a step is over and saved.
pub fn summary(step: &Finished) -> String {
    format!("{} {}", step.place, report::steps::one_line(step.row.row(0)))
}

pub fn print_steps(steps: &Dataset) -> Result<()> {
    if !steps.is_empty() {
        report::note("");
        report::print(&report::steps::summary(steps))?;
    }
    Ok(())
}

pub fn print_conclusion(schedule: &Schedule, steps: &Dataset) -> Result<()> {
    match schedule.search() {
        Some(search) => {
            report::print(&format!("\n{}", report::steps::conclusion(search, steps)))?;
            if let Some(speed) = schedule.speed_found(steps) {
                report::print(&format!("  That is the trace at --speed {speed}."))?;
            }
        }
        None => report::steps::wasted_steps(steps).into_iter().for_each(report::note),
    }
    Ok(())
}

pub fn is_good(schedule: &Schedule, steps: &Dataset) -> bool {
    // A search has to try loads that are too high.
    if let Some(search) = schedule.search() {
        return !steps.is_empty() && search.answer(steps).is_ok();
    }
    // Being only a part is no fault of a shard's.
    let mut findings = steps.table().row_ids().flat_map(|row| steps.findings(row));
    findings.all(|found| {
        found.severity != Severity::Invalid || matches!(found.problem, Problem::Shard { .. })
    })
}

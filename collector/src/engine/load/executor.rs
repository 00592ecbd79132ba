//! The seam between deciding which step comes next and measuring it. Sweeps, searches and campaigns
//! see a server only through a [`StepExecutor`], so tests run them without sockets or clocks.

use std::fmt;
use std::path::Path;

use servescope_results::Table;
use servescope_results::formats::codec::steps::StepKey;
use servescope_results::measure::StepRequests;
use servescope_results::measure::answers::GradedAnswer;
use servescope_results::measure::readings::StepReadings;

use super::Load;
use crate::files::{self, records};

/// Measures steps of one workload on one server.
pub trait StepExecutor {
    /// Measures one step, and ends it early if `server_gone` completes. Returns `None` if the step
    /// could not be begun in time, which happens only to a shard.
    async fn measure(
        &mut self,
        load: Load,
        place: Place,
        server_gone: impl Future<Output = ()>,
    ) -> Option<Finished>;

    /// Sends one small request. The error says why the server did not answer it.
    async fn check_alive(&self) -> Result<(), String>;
}

/// Where a step stands in its sweep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// Counts from 1.
    pub number: usize,
    /// A search does not know how many steps it will take.
    pub total: Option<usize>,
}

/// "[2/5]", or "[2]" in a search.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.total {
            Some(total) => write!(f, "[{}/{total}]", self.number),
            None => write!(f, "[{}]", self.number),
        }
    }
}

/// A step that has ended, and is yet to be saved.
pub struct Finished {
    pub row: Table,
    /// A further row for each class, if the workload is a mix.
    pub classes: Table,
    pub requests: StepRequests,
    pub readings: Option<StepReadings>,
    /// Empty unless questions were graded.
    pub answers: Vec<GradedAnswer>,
    pub place: Place,
}

impl Finished {
    /// The rows to save. They go together, so that a kill leaves no step without its classes.
    pub fn rows(&self) -> Table {
        Table::concat(&[self.row.clone(), self.classes.clone()])
    }

    /// Saves its requests, readings and answers beside the result file.
    pub fn save_records(&self, result_file: &Path, notify: &dyn Fn(files::Notice)) {
        records::append_beside(result_file, &self.requests, notify);
        self.readings
            .iter()
            .for_each(|readings| records::append_beside(result_file, readings, notify));
        if !self.answers.is_empty() {
            let step = StepKey { run_id: self.requests.run_id.clone(), step: self.requests.step };
            records::append_answers(result_file, &step, &self.answers, notify);
        }
    }
}

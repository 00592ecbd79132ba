//! What a campaign has to tell while it works.

use std::path::PathBuf;

use servescope_results::{Dataset, Field, Table};

use super::{Cost, Mistakes, launch};
use crate::engine::load::{Place, Schedule};
use crate::{engine, files};

/// Where a campaign's events go.
pub type Events = engine::Events<Event>;

/// Something that happened during a campaign, and that its user may want to know.
pub enum Event {
    Engine(engine::Event),
    Launch(launch::Notice),
    Files(files::Notice),
    /// What may go wrong with the file. None of it stops the campaign.
    Doubts(Mistakes),
    /// The result file has this many rows of jobs that an edit has changed or removed.
    RowsLeftBehind(usize),
    /// What the steps that are still due will cost.
    Planned(Cost),
    /// A workload is taken up on deployment `number` of `total`.
    JobBegun {
        deployment: String,
        number: usize,
        total: usize,
        workload: String,
    },
    ServerStarting {
        program: String,
        log: PathBuf,
    },
    ServerStopping,
    /// The server is not what it was in the finished steps. `before` is `None` if they lack the column.
    ServerChanged {
        field: Field,
        before: Option<String>,
        now: String,
    },
    /// A step's row is in the result file.
    StepSaved {
        place: Place,
        row: Table,
    },
    /// A job ended early, and will be tried again on the next run.
    JobFailed {
        deployment: String,
        reason: String,
    },
    /// A job has all its steps, those of earlier runs included.
    JobDone {
        schedule: Schedule,
        steps: Box<Dataset>,
    },
}

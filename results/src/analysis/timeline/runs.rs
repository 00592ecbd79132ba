//! Joins the steps of one deployment into runs. A run is usually one night's sweep.

use serde::{Deserialize, Serialize};

use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::period::{HOUR, Period};
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Steps that lie further apart than this belong to different runs, unless they have one run id.
const LONGEST_PAUSE: i64 = 6 * HOUR;
/// Sweeps this close are repeats within a night, if there are several nights.
const LONGEST_PAUSE_BETWEEN_REPEATS: i64 = HOUR;
const SEVERAL_NIGHTS: usize = 4;
/// What can change under a deployment while its label and settings stay.
pub(super) const SOFTWARE: [Field; 3] = [Field::BackendVersion, Field::Image, Field::GpuDriver];

/// The steps of one deployment and workload that were measured together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// When its first step began, in milliseconds since the Unix epoch.
    pub started_at: i64,
    /// When its last step began.
    pub last_step_at: i64,
    /// Its steps, valid or not, oldest first. There is at least one.
    pub rows: Vec<RowId>,
}

impl Run {
    /// Returns the time from this run's first step to the last step of a later one.
    pub fn until(&self, later: &Self) -> Period {
        Period { first: self.started_at, last: later.last_step_at }
    }

    /// Returns a step that tells what was running. A deployment that never started tells little.
    pub fn example(&self, dataset: &Dataset) -> RowId {
        let mut measured =
            self.rows.iter().filter(|&&row| !dataset.row(row).is_failed_deployment());
        *measured.next().unwrap_or(&self.rows[0])
    }

    fn extend(&mut self, later: Self) {
        self.last_step_at = later.last_step_at;
        self.rows.extend(later.rows);
    }
}

/// `rows` are of one deployment and workload, and in the order of their start times.
pub(super) fn split(dataset: &Dataset, rows: &[RowId]) -> Vec<Run> {
    let step = |&row: &RowId| {
        let started_at = dataset.row(row).started_at().unwrap_or_default();
        Run { started_at, last_step_at: started_at, rows: vec![row] }
    };
    let sweeps = join(rows.iter().map(step), |sweep, next| continues_sweep(dataset, sweep, next));
    let nights =
        sweeps.windows(2).filter(|pair| pause(&pair[0], &pair[1]) > LONGEST_PAUSE).count() + 1;
    // Repeats share whatever moves a whole night, so as runs of their own they would look like a step.
    join(sweeps, |run, next| {
        let is_same =
            |field| dataset.row(run.rows[0]).text(field) == dataset.row(next.rows[0]).text(field);
        nights >= SEVERAL_NIGHTS
            && pause(run, next) <= LONGEST_PAUSE_BETWEEN_REPEATS
            && SOFTWARE.into_iter().all(is_same)
    })
}

fn join(parts: impl IntoIterator<Item = Run>, belongs: impl Fn(&Run, &Run) -> bool) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    for part in parts {
        match runs.last_mut() {
            Some(run) if belongs(run, &part) => run.extend(part),
            _ => runs.push(part),
        }
    }
    runs
}

fn pause(earlier: &Run, later: &Run) -> i64 {
    later.started_at - earlier.last_step_at
}

/// A resumed campaign has several run ids in one sweep, and other tools have one for each load.
fn continues_sweep(dataset: &Dataset, sweep: &Run, step: &Run) -> bool {
    let (last, next) = (dataset.row(sweep.rows[sweep.rows.len() - 1]), dataset.row(step.rows[0]));
    // Only our own ids are sure to be new in each run, and only our rows number their steps.
    let is_same_run = next.number(Field::Step) > last.number(Field::Step)
        && next.text(Field::RunId).is_some_and(|id| last.text(Field::RunId) == Some(id));
    let is_new_load = || sweep.rows.iter().all(|&row| Load::of(dataset, row) != Load::of_row(next));
    let is_same_round = next.number(Field::CampaignRound) == last.number(Field::CampaignRound);
    // A table that gives only the day cannot say which of its repeats came first.
    let is_same_time =
        || pause(sweep, step) == 0 && SOFTWARE.iter().all(|&it| last.text(it) == next.text(it));
    is_same_run
        || (is_same_round
            && pause(sweep, step) <= LONGEST_PAUSE
            && (is_new_load() || is_same_time()))
}

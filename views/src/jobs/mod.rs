//! What each view needs from `results`, gathered so that a worker can work it out in one go.
//!
//! A new job implements [`Job`], and gets a line in [`Order::run`].

pub mod background;
pub mod best;
pub mod compare;
pub mod explore;
pub mod plan;
pub mod trends;

use serde::Serialize;
use serde::de::DeserializeOwned;
use servescope_results::RowId;

use crate::data::Results;

/// With this many rows, a job that fits no model takes about one frame.
pub const ROWS_IN_A_FRAME: usize = 10_000;
/// The same, for a job that fits models or makes many comparisons.
pub const ROWS_FITTED_IN_A_FRAME: usize = 300;

/// Some queries that are answered together, from the rows that pass the filter.
pub trait Job: Serialize + DeserializeOwned + 'static {
    const NAME: &str;
    type Output: Serialize + DeserializeOwned + Send + Sync;

    fn run(&self, data: &Results, rows: &[RowId]) -> Self::Output;

    /// Up to this many rows the page runs the job itself, and so shows the answer in the next frame.
    fn most_rows_on_page(&self) -> usize;
}

/// Any job, in the form in which it is sent.
#[derive(Clone, PartialEq)]
pub struct Order {
    pub name: String,
    pub job: Vec<u8>,
}

impl Order {
    pub fn of<J: Job>(job: &J) -> Self {
        Self { name: J::NAME.to_owned(), job: pack(job) }
    }

    /// Returns the job's output, for [`unpack`].
    pub fn run(&self, data: &Results, rows: &[RowId]) -> Vec<u8> {
        let runners = [
            Self::run_as::<compare::Comparing>,
            Self::run_as::<explore::Panels>,
            Self::run_as::<explore::FocusedStandings>,
            Self::run_as::<best::FocusedModel>,
            Self::run_as::<best::OtherModels>,
            Self::run_as::<background::Background>,
            Self::run_as::<plan::Advising>,
            Self::run_as::<trends::ByDate>,
            Self::run_as::<trends::ByVersion>,
            Self::run_as::<trends::Judging>,
        ];
        runners.iter().find_map(|run| run(self, data, rows)).expect("every job is listed")
    }

    fn run_as<J: Job>(&self, data: &Results, rows: &[RowId]) -> Option<Vec<u8>> {
        (self.name == J::NAME).then(|| pack(&unpack::<J>(&self.job).run(data, rows)))
    }
}

/// Not JSON, which has no infinite numbers.
pub fn pack(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("jobs and their outputs are plain data")
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> T {
    postcard::from_bytes(bytes).expect("the same program packed it")
}

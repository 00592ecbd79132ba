//! How far a campaign has come. Its result file is the only record, so the two cannot disagree.

use servescope_results::{Config, Dataset, Field, Row, Table};

use super::plan::Job;
use crate::engine::load::{Load, State};

/// The result file's rows of the round that is being measured.
pub struct Progress(pub Table);

impl Progress {
    fn rows<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = Row<'a>> {
        self.0.rows().filter(|row| row.text(Field::CampaignKey) == Some(&job.key))
    }

    /// The steps of a job that were measured.
    pub fn finished(&self, job: &Job) -> Dataset {
        let rows =
            self.rows(job).filter(|row| !row.is_failed_deployment() && !row.is_part_of_mix());
        Dataset::new(self.0.take(&Vec::from_iter(rows.map(|row| row.id))), Config::default())
    }

    /// The row that says why the last attempt at a job ended early.
    pub fn failure<'a>(&'a self, job: &'a Job) -> Option<Row<'a>> {
        self.rows(job).find(|row| row.is_failed_deployment())
    }

    /// `None` if the job has all its steps.
    pub fn next_load(&self, job: &Job) -> Option<Load> {
        let outlook = job.outline.schedule.outlook(&self.finished(job));
        outlook.into_iter().find(|(_, state)| *state == State::Due).map(|(load, _)| load)
    }
}

//! Measures many workloads on many deployments, and resumes where an earlier run stopped.
//!
//! [`Campaign::read`] makes a TOML file into jobs, each a `RunSpec` with a resume key.
//! [`Campaign::run`] takes them in turn on a [`Host`], which starts servers and measures them.
//! Nothing here prints: what happens is reported as an [`Event`].

mod document;
mod edits;
mod estimate;
mod events;
mod host;
mod keys;
pub mod launch;
mod launch_keys;
mod limits;
mod matrix;
mod plan;
mod progress;
mod resume_key;
mod round;
mod runner;
mod summary;
#[cfg(test)]
mod tests;
mod tuning;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use servescope_results::model::limit::Limit;
use servescope_results::{Field, Table};

use crate::files::{self, Existing, ResultFile, records};
pub use document::Mistakes;
use edits::Edits;
pub use estimate::{Cost, Estimate, Work};
pub use events::{Event, Events};
pub use host::{Host, LiveHost};
use plan::{Deployment, Job};
use progress::Progress;
use runner::Runner;
pub use summary::{JobResult, Verdict};
pub use tuning::Tuned;

/// A campaign file that has been read and checked.
pub struct Campaign {
    path: PathBuf,
    deployments: Vec<Deployment>,
}

/// The result file, and what the user wants done if it exists. A campaign resumes from a file that
/// is neither to be added to nor replaced.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub path: &'a Path,
    pub existing: Existing,
    /// Whether to measure every step anew, and keep the earlier rows.
    pub is_again: bool,
}

/// What became of a run of a campaign.
pub struct Outcome<T> {
    pub ending: Ending<T>,
    /// The file was to be replaced, but no step was measured, so it holds its old results.
    pub keeps_old_file: bool,
    /// Whether any row was added to the file.
    pub has_saved: bool,
}

/// Why a campaign stopped.
pub enum Ending<T> {
    /// Everything was tried, with this result.
    Finished(T),
    Interrupted,
    /// The result file could not be written. It keeps the steps that were finished.
    CannotSave(anyhow::Error),
}

impl Campaign {
    /// If the file has mistakes, the error is [`Mistakes`]. `limits` are added to every workload's,
    /// and make it a search. They are no part of its resume key, so other limits reuse its steps.
    pub fn read(path: &Path, limits: &[Limit], events: &Events) -> Result<Self> {
        Ok(Self { path: path.to_owned(), deployments: plan::read(path, limits, events)? })
    }

    /// Each pair of a deployment and a workload, in the order in which they run.
    fn jobs(&self) -> impl Iterator<Item = (&Deployment, &Job)> {
        let deployments = self.deployments.iter();
        deployments.flat_map(|deployment| deployment.jobs.iter().map(move |job| (deployment, job)))
    }

    #[cfg(test)]
    pub fn specs(&self) -> impl Iterator<Item = &crate::engine::RunSpec> {
        self.jobs().map(|(_, job)| &job.spec)
    }

    /// Lists the steps, and what those that `output` lacks will cost. It writes nothing.
    pub fn estimate(&self, output: Option<Output>, events: &Events) -> Result<Estimate> {
        output.map_or(Ok(()), |output| self.check_not_input(output))?;
        let stored = output.map_or(Ok(Table::default()), Output::stored_rows)?;
        let is_again = output.is_some_and(|output| output.is_again);
        let edits = Edits::new(self, &stored, output.is_some_and(Output::is_shared), is_again);
        Ok(Estimate::of(self, &Progress(edits.apply(&stored, events).0)))
    }

    /// Measures every step that `output` lacks. `interrupt` completes each time that the user asks
    /// to stop: the first time drops the step in flight, and the second stops waiting for the server.
    pub async fn run<H: Host>(
        &self,
        output: Output<'_>,
        host: &mut H,
        interrupt: impl AsyncFnMut(),
        events: &Events,
    ) -> Result<Outcome<Vec<JobResult>>> {
        let work = async |runner: &mut Runner<'_, H>| {
            events.report(Event::Planned(Estimate::of(self, &runner.progress).cost));
            runner.run().await?;
            Ok(summary::results(self, &runner.progress))
        };
        self.carry_out(output, host, interrupt, events, work).await
    }

    /// Like [`Self::run`], but measures only what it takes to find each workload's best deployment.
    /// The campaign must have been read with limits.
    pub async fn tune<H: Host>(
        &self,
        output: Output<'_>,
        host: &mut H,
        interrupt: impl AsyncFnMut(),
        events: &Events,
    ) -> Result<Outcome<Vec<Tuned>>> {
        let work = async |runner: &mut Runner<'_, H>| runner.tune(self).await;
        self.carry_out(output, host, interrupt, events, work).await
    }

    /// Opens the result file, does some `work` until it ends or is interrupted, and stops the server.
    async fn carry_out<H: Host, T>(
        &self,
        output: Output<'_>,
        host: &mut H,
        mut interrupt: impl AsyncFnMut(),
        events: &Events,
        work: impl AsyncFnOnce(&mut Runner<'_, H>) -> Result<T>,
    ) -> Result<Outcome<T>> {
        self.check_not_input(output)?;
        let replaces_a_file = output.existing == Existing::Replace && output.path.exists();
        let existing = if replaces_a_file { Existing::Replace } else { Existing::Append };
        let mut file = ResultFile::open(output.path, existing)?;
        let logs = records::path_beside(output.path, "logs");
        let _lock = lock(&logs)?;

        let stored = output.stored_rows()?;
        let edits = Edits::new(self, &stored, output.is_shared(), output.is_again);
        let (rows, has_changed) = edits.apply(&stored, events);
        drop(stored);
        if has_changed {
            let (no_rows, notify) =
                (Table::default(), |notice| events.report(Event::Files(notice)));
            file.add_revising(&no_rows, |stored| edits.revise(&stored, &no_rows), &notify)?;
        }

        let mut runner = Runner::new(self, host, edits, file, &logs, Progress(rows), events);
        let finished = tokio::select! {
            biased;
            () = interrupt() => None,
            finished = work(&mut runner) => Some(finished),
        };
        let (keeps_old_file, has_saved) = (runner.is_yet_to_replace(), runner.has_saved);
        let ending = match finished {
            None => Ending::Interrupted,
            Some(Ok(result)) => Ending::Finished(result),
            Some(Err(error)) => Ending::CannotSave(error),
        };
        tokio::select! {
            () = host.stop() => {}
            // Its supervisor goes on stopping it.
            () = interrupt() => {}
        }
        // Remove the log folder if it is empty.
        let _ = fs::remove_dir(&logs);
        Ok(Outcome { ending, keeps_old_file, has_saved })
    }

    fn check_not_input(&self, output: Output) -> Result<()> {
        // A launch command may name the result file, but no input of a campaign is an Arrow file.
        if files::holds_arrow(output.path) {
            return Ok(());
        }
        let inputs = self.deployments.iter().flat_map(Deployment::input_files);
        files::check_not_input(output.path, inputs.chain([self.path.clone()]))
    }
}

impl Output<'_> {
    /// Whether the file may hold other campaigns' rows too.
    fn is_shared(self) -> bool {
        self.existing == Existing::Append
    }

    /// The rows to resume from.
    fn stored_rows(self) -> Result<Table> {
        if self.existing == Existing::Replace {
            return Ok(Table::default());
        }
        let rows = files::stored_rows(self.path)?;
        ensure!(
            rows.is_empty() || !rows.column(Field::CampaignKey).is_empty() || self.is_shared(),
            "{} holds results of no campaign. Pass --append to add to it or --overwrite to replace \
             it, or choose another --out",
            self.path.display()
        );
        Ok(rows)
    }
}

/// Two campaigns on one file would each measure every step, and disturb each other's.
fn lock(logs: &Path) -> Result<Option<File>> {
    fs::create_dir_all(logs).with_context(|| format!("cannot make {}", logs.display()))?;
    let folder = File::open(logs).ok();
    if let Some(Err(TryLockError::WouldBlock)) = folder.as_ref().map(File::try_lock) {
        bail!("another campaign is writing to this --out. Wait for it, or stop it");
    }
    Ok(folder)
}

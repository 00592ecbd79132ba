//! Takes a campaign's deployments in turn. Only a result that cannot be saved stops it.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use servescope_results::formats::import::Override;
use servescope_results::measure::{Outcome, StepRequests, Window};
use servescope_results::model::names::slug;
use servescope_results::model::schema::Role;
use servescope_results::{Field, Record, Table};

use super::edits::Edits;
use super::keys::as_keys;
use super::launch::Launch;
use super::plan::{Deployment, Job};
use super::progress::Progress;
use super::{Campaign, Event, Events, Host};
use crate::engine::load::{self, Finished, StepExecutor, Sweep};
use crate::files::{self, ResultFile};
use crate::redact;
use crate::redact::stored_phrases::EARLIER_ATTEMPT;

/// A server whose engine has crashed answers for a moment longer, before its process ends.
const DYING_TIME: Duration = Duration::from_secs(2);

/// A campaign in progress.
pub struct Runner<'a, H> {
    deployments: &'a [Deployment],
    host: &'a mut H,
    edits: Edits,
    output: ResultFile,
    /// The folder for the servers' logs.
    logs: &'a Path,
    pub progress: Progress,
    pub has_saved: bool,
    /// Steps whose records will be saved together with their rows.
    unsaved_steps: Vec<Finished>,
    events: &'a Events,
}

impl<'a, H: Host> Runner<'a, H> {
    pub fn new(
        campaign: &'a Campaign,
        host: &'a mut H,
        edits: Edits,
        output: ResultFile,
        logs: &'a Path,
        progress: Progress,
        events: &'a Events,
    ) -> Self {
        let deployments = &campaign.deployments;
        Self {
            deployments,
            host,
            edits,
            output,
            logs,
            progress,
            has_saved: false,
            unsaved_steps: Vec::new(),
            events,
        }
    }

    /// Whether the file still holds the results that `--overwrite` is to replace.
    pub fn is_yet_to_replace(&self) -> bool {
        self.output.will_replace()
    }

    /// Tries every job that has steps left. The error is one of saving.
    pub async fn run(&mut self) -> Result<()> {
        for (number, deployment) in (1..).zip(self.deployments) {
            let mut failure_to_start = None;
            for job in &deployment.jobs {
                if self.progress.next_load(job).is_some()
                    && self.begin_job(number, deployment, job, &mut failure_to_start).await?
                {
                    self.measure(deployment, job).await?;
                }
            }
            self.stop_server().await;
        }
        Ok(())
    }

    pub async fn stop_server(&mut self) {
        self.host.stop().await;
    }

    /// Completes if the launched server ends by itself.
    pub async fn server_gone(&mut self) {
        self.host.gone().await;
    }

    /// Starts the job's server unless it runs, and returns whether it then does. A server that has
    /// a `failure_to_start` is not tried again.
    pub async fn begin_job(
        &mut self,
        number: usize,
        deployment: &Deployment,
        job: &Job,
        failure_to_start: &mut Option<String>,
    ) -> Result<bool> {
        self.output.reserve()?;
        self.events.report(Event::JobBegun {
            deployment: deployment.name.clone(),
            number,
            total: self.deployments.len(),
            workload: job.outline.name.clone(),
        });
        // A server that died under a workload is started again for the next.
        let is_down = !self.host.has_server() || self.host.ending(Duration::ZERO).await.is_some();
        if let Some(launch) =
            deployment.launch.as_ref().filter(|_| is_down && failure_to_start.is_none())
        {
            let log = self.logs.join(format!("{number:02}-{:.80}.log", slug(&deployment.name)));
            *failure_to_start =
                self.restart(launch, job, &log).await.err().map(|error| format!("{error:#}"));
        }
        if let Some(reason) = failure_to_start {
            self.record_failure(deployment, job, job.known.clone(), reason)?;
        }
        Ok(failure_to_start.is_none())
    }

    async fn restart(&mut self, launch: &Launch, job: &Job, log: &Path) -> Result<()> {
        self.host.stop().await;
        let all = Vec::from_iter(self.deployments.iter().filter_map(|each| each.launch.clone()));
        self.host.start(launch, &all, &job.spec, log).await
    }

    /// Probes the job's server. Returns its sweep so far and what is now known of it, unless it fails.
    pub async fn prepare(
        &mut self,
        deployment: &Deployment,
        job: &Job,
    ) -> Result<Option<(Sweep<H::Executor>, Record)>> {
        let mut known = job.known.clone().with(Field::CampaignKey, &*job.key);
        let mut sweep = match self.host.prepare(&job.spec, &mut known).await {
            Ok(sweep) => sweep,
            Err(error) => {
                let reason = self
                    .host
                    .ending(DYING_TIME)
                    .await
                    .unwrap_or_else(|| as_keys(&format!("{error:#}")));
                return self.record_failure(deployment, job, known, &reason).map(|()| None);
            }
        };
        let finished = self.progress.finished(job).stored().clone();
        if let Some(change) =
            change(&finished, &job.spec.row_template(&known).row(Record::default()))
        {
            self.events.report(change);
        }
        sweep.resume_from(finished);
        Ok(Some((sweep, known)))
    }

    /// Saves a step, and returns whether its job can go on.
    pub async fn keep_step(
        &mut self,
        deployment: &Deployment,
        job: &Job,
        sweep: &Sweep<H::Executor>,
        step: Finished,
    ) -> Result<bool> {
        let failure = self.failure_in(sweep, &step).await;
        self.save_step(deployment, job, step, failure.as_deref())?;
        if failure.is_none() {
            self.output.reserve()?;
        }
        Ok(failure.is_none())
    }

    /// Measures the steps that a job lacks, until one fails.
    async fn measure(&mut self, deployment: &Deployment, job: &Job) -> Result<()> {
        let Some((mut sweep, _)) = self.prepare(deployment, job).await? else { return Ok(()) };
        while let Some(step) = sweep.next(self.host.gone()).await {
            if !self.keep_step(deployment, job, &sweep, step).await? {
                return Ok(());
            }
        }
        let steps = Box::new(sweep.steps());
        self.events.report(Event::JobDone { schedule: sweep.schedule, steps });
        Ok(())
    }

    /// Why a step is no measurement, and is to be tried again on the next run.
    async fn failure_in(&mut self, sweep: &Sweep<H::Executor>, step: &Finished) -> Option<String> {
        let row = step.row.row(0);
        let has_errors = row.number(Field::Errors) > Some(0.0);
        let has_trouble = has_errors || ends_in_silence(&step.requests);
        if let Some(ending) =
            self.host.ending(if has_errors { DYING_TIME } else { Duration::ZERO }).await
        {
            return Some(format!("at {}, {ending}", row.load()));
        }
        if has_trouble && let Err(why) = sweep.executor.check_alive().await {
            self.host.stop().await;
            return Some(format!("at {}, it stopped answering: {why}", row.load()));
        }
        // A search expects its higher loads to fail.
        let is_expected = sweep.schedule.search().is_some() && sweep.steps().len() > 1;
        (load::all_failed(row) && !is_expected).then(|| {
            format!(
                "at {}, every request failed: {}",
                row.load(),
                row.text(Field::ErrorSummary).unwrap_or_default()
            )
        })
    }

    /// Saves a step, marked with the `failure` that it ended in, if any.
    fn save_step(
        &mut self,
        deployment: &Deployment,
        job: &Job,
        mut step: Finished,
        failure: Option<&str>,
    ) -> Result<()> {
        let earlier = self.progress.failure(job).filter(|row| row.number(Field::Step).is_some());
        let earlier = earlier.and_then(|row| row.text(Field::DeploymentFailure));
        let (field, text) = match (failure, earlier) {
            (Some(reason), _) => (Field::DeploymentFailure, Some(publishable(job, reason))),
            // A server that dies under a load only sometimes is worth knowing of.
            (None, earlier) => (
                Field::Notes,
                earlier.map(|reason| {
                    let notes = step.row.row(0).text(Field::Notes).unwrap_or_default();
                    format!("{notes} {EARLIER_ATTEMPT}{reason}").trim_start().to_owned()
                }),
            ),
        };
        if let Some(text) = text {
            Override::new(field.key(), &text)?.apply(&mut step.row);
        }
        // A step that is to be tried again has one row, which says why.
        let rows = if failure.is_some() { step.row.clone() } else { step.rows() };
        let (row, place) = (step.row.clone(), step.place);
        self.unsaved_steps.push(step);
        self.save(&rows)?;
        self.events.report(Event::StepSaved { place, row });
        failure.into_iter().for_each(|reason| self.report_failure(deployment, reason));
        Ok(())
    }

    /// Saves a row with no figures, at the load that was to come next.
    fn record_failure(
        &mut self,
        deployment: &Deployment,
        job: &Job,
        mut known: Record,
        reason: &str,
    ) -> Result<()> {
        if known.get(Field::Model).is_null() {
            let launched = deployment.launch.as_ref().and_then(|launch| launch.command.model());
            known.set(Field::Model, job.spec.server.model.clone().or(launched));
        }
        if known.get(Field::Backend).is_null() {
            known.set(
                Field::Backend,
                deployment.launch.as_ref().and_then(|launch| launch.command.backend()),
            );
        }
        let mut row = (job.outline.columns.clone())
            .with(Field::CampaignKey, &*job.key)
            .with(Field::StartedAt, self.host.now())
            .with(Field::DeploymentFailure, publishable(job, reason));
        row.extend(self.progress.next_load(job).map(load::Load::columns).unwrap_or_default());
        self.report_failure(deployment, reason);
        self.save(&job.spec.row_template(&known).row(row))
    }

    fn report_failure(&self, deployment: &Deployment, reason: &str) {
        let (deployment, reason) = (deployment.name.clone(), reason.to_owned());
        self.events.report(Event::JobFailed { deployment, reason });
    }

    fn save(&mut self, row: &Table) -> Result<()> {
        let mut rows = self.edits.round.stamp(row);
        if self.is_yet_to_replace() {
            // Failures alone are not worth the old results, so they wait for a measured step.
            rows = Table::concat(&[self.progress.0.clone(), rows]);
            if row.row(0).is_failed_deployment() {
                self.progress = Progress(rows);
                return Ok(());
            }
        }
        // The row's space is reserved, so its records can go first, and a kill leaves no row
        // without them.
        let notify = |notice| self.events.report(Event::Files(notice));
        self.unsaved_steps
            .drain(..)
            .for_each(|step| step.save_records(self.output.path(), &notify));
        if self.is_yet_to_replace() || self.edits.would_revise(&self.progress.0, &rows) {
            self.output.add_revising(&rows, |stored| self.edits.revise(&stored, &rows), &notify)?;
            self.progress =
                Progress(self.edits.round.rows_of(&files::stored_rows(self.output.path())?));
        } else {
            self.output.add_step(&rows, &notify)?;
            self.progress = Progress(Table::concat(&[self.progress.0.clone(), rows]));
        }
        self.has_saved = true;
        Ok(())
    }
}

/// Whether the server may have hung in a step, with no request yet timed out.
fn ends_in_silence(step: &StepRequests) -> bool {
    let Window { start, end, .. } = step.window;
    let last_token = step.requests.iter().filter_map(|request| request.last_token).max();
    step.requests.iter().any(|request| request.outcome == Outcome::Unfinished)
        && last_token < Some(end - end.saturating_sub(start) / 10)
}

/// The first difference between the server as it is `now` and as the `finished` steps met it.
///
/// A server at the same address, or behind the same command, may have been upgraded meanwhile. So
/// may servescope, which then reads more settings. Either makes the new steps another deployment's.
fn change(finished: &Table, now: &Table) -> Option<Event> {
    let before = finished.rows().last()?;
    let now = now.row(0);
    let mut fields = [Role::Identity, Role::Setting].into_iter().flat_map(Field::with_role);
    let has_changed =
        |&field: &Field| !now.value(field).is_null() && now.value(field) != before.value(field);
    let field = fields.find(has_changed)?;
    Some(Event::ServerChanged {
        field,
        before: (!before.value(field).is_null()).then(|| before.value(field).to_string()),
        now: now.value(field).to_string(),
    })
}

/// The reason for a failure without its secrets, for the result file.
fn publishable(job: &Job, reason: &str) -> String {
    redact::log_line(reason, &job.spec.launch.secrets)
}

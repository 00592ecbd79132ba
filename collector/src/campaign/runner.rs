//! Takes a campaign's deployments in turn. Only a result that cannot be saved stops it.

use std::future::pending;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use servescope_results::formats::import::Override;
use servescope_results::measure::{Outcome, StepRequests, Window};
use servescope_results::model::names::slug;
use servescope_results::model::schema::Role;
use servescope_results::{Field, Record, Table};

use super::edits::Edits;
use super::flags::as_keys;
use super::plan::{Deployment, Job};
use super::progress::Progress;
use crate::campaign::launch::{Launch, Launched};
use crate::cli::report;
use crate::cli::run::measurement::Setup;
use crate::cli::run::outcome;
use crate::engine::load::{self, Finished, Sweep};
use crate::engine::probe;
use crate::files::{self, ResultFile};
use crate::redact;

/// A server whose engine has crashed answers for a moment longer, before its process ends.
const DYING_TIME: Duration = Duration::from_secs(2);

pub struct Runner<'a> {
    deployments: &'a [Deployment],
    edits: Edits,
    output: ResultFile,
    logs: PathBuf,
    pub progress: Progress,
    server: Option<Launched>,
    /// Steps whose records will be saved together with their rows.
    unsaved_steps: Vec<Finished>,
}

impl<'a> Runner<'a> {
    pub fn new(
        deployments: &'a [Deployment],
        edits: Edits,
        output: ResultFile,
        logs: PathBuf,
        progress: Progress,
    ) -> Self {
        Self { deployments, edits, output, logs, progress, server: None, unsaved_steps: Vec::new() }
    }

    /// Whether the file still holds the results that `--overwrite` is to replace.
    pub fn is_yet_to_replace(&self) -> bool {
        self.output.will_replace()
    }

    pub async fn run(&mut self) -> Result<()> {
        let deployments = self.deployments;
        for (number, deployment) in (1..).zip(deployments) {
            let mut failure_to_start = None;
            for job in &deployment.jobs {
                if self.progress.next_load(job).is_none() {
                    continue;
                }
                self.output.reserve()?;
                report::note(format_args!(
                    "\n== {} ({number} of {}), {}",
                    deployment.name,
                    deployments.len(),
                    job.outline.name
                ));
                // One that died under a workload is started again for the next.
                let is_down = self.server.is_none() || self.ending(Duration::ZERO).await.is_some();
                if let Some(launch) =
                    deployment.launch.as_ref().filter(|_| is_down && failure_to_start.is_none())
                {
                    let log =
                        self.logs.join(format!("{number:02}-{:.80}.log", slug(&deployment.name)));
                    failure_to_start =
                        self.start(launch, job, log).await.err().map(|error| format!("{error:#}"));
                }
                match &failure_to_start {
                    Some(reason) => {
                        self.record_failure(deployment, job, job.known.clone(), reason)?
                    }
                    None => self.measure(deployment, job).await?,
                }
            }
            self.stop_server().await;
        }
        Ok(())
    }

    async fn start(&mut self, launch: &Launch, job: &Job, log: PathBuf) -> Result<()> {
        self.stop_server().await;
        let access = job.measurement.access(Some(&launch.command))?;
        report::note(format_args!(
            "Starting {}. Its log is {}",
            launch.command.words[0],
            log.display()
        ));
        let all = Vec::from_iter(self.deployments.iter().filter_map(|own| own.launch.clone()));
        let server = self.server.insert(Launched::start(launch, &all, &log).await?);
        let url = job.measurement.url.as_deref().unwrap_or_default();
        server.until_ready(url, &access, launch.startup_timeout).await
    }

    pub async fn stop_server(&mut self) {
        if let Some(server) = &mut self.server {
            if server.ending().is_none() {
                report::note("Stopping the server.");
            }
            server.stop().await.into_iter().for_each(report::notices::launch);
        }
        self.server = None;
    }

    /// How the launched server ended, if it has or soon does.
    async fn ending(&mut self, patience: Duration) -> Option<String> {
        let server = self.server.as_mut()?;
        tokio::time::timeout(patience, server.gone()).await.ok()?;
        server.ending()
    }

    async fn measure(&mut self, deployment: &Deployment, job: &Job) -> Result<()> {
        let setup = Setup {
            command: deployment.launch.as_ref().map(|launch| &launch.command),
            running: self.server.as_ref().map(|server| &server.local),
            shard: None,
        };
        let mut known = job.known.clone().with(Field::CampaignKey, &*job.key);
        let mut sweep = match job.measurement.prepare(setup, &mut known).await {
            Ok(sweep) => sweep,
            Err(error) => {
                let reason =
                    self.ending(DYING_TIME).await.unwrap_or_else(|| as_keys(&format!("{error:#}")));
                return self.record_failure(deployment, job, known, &reason);
            }
        };
        sweep.rows = vec![self.progress.finished(job).stored().clone()];
        warn_of_change(&sweep.rows[0], &job.measurement.shared(&known).row(Record::default()));
        loop {
            let server = self.server.as_mut();
            let gone = async {
                match server {
                    Some(server) => server.gone().await,
                    None => pending().await,
                }
            };
            let Some(step) = sweep.next(gone).await else { break };
            let failure = self.failure_in(&sweep, &step).await;
            self.save_step(deployment, job, step, failure.as_deref())?;
            if failure.is_some() {
                return Ok(());
            }
            self.output.reserve()?;
        }
        outcome::print_steps(&sweep.steps())?;
        outcome::print_conclusion(&sweep.schedule, &sweep.steps())
    }

    /// Why a step is no measurement, and is to be tried again on the next run.
    async fn failure_in(&mut self, sweep: &Sweep, step: &Finished) -> Option<String> {
        let row = step.row.row(0);
        let has_errors = row.number(Field::Errors) > Some(0.0);
        let has_trouble = has_errors || ends_in_silence(&step.requests);
        if let Some(ending) =
            self.ending(if has_errors { DYING_TIME } else { Duration::ZERO }).await
        {
            return Some(format!("at {}, {ending}", row.load()));
        }
        if has_trouble && let Err(why) = probe::answers(sweep.traffic()).await {
            self.stop_server().await;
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
            (Some(reason), _) => (Field::DeploymentFailure, Some(publishable(deployment, reason))),
            // A server that dies under a load only sometimes is worth knowing of.
            (None, earlier) => (
                Field::Notes,
                earlier.map(|reason| {
                    let own = step.row.row(0).text(Field::Notes).unwrap_or_default();
                    format!("{own} An earlier attempt failed: {reason}").trim_start().to_owned()
                }),
            ),
        };
        if let Some(text) = text {
            Override::new(field.key(), &text)?.apply(&mut step.row);
        }
        let (row, summary) = (step.row.clone(), outcome::summary(&step));
        self.unsaved_steps.push(step);
        self.save(&row)?;
        report::note(summary);
        failure.into_iter().for_each(|reason| warn(deployment, reason));
        Ok(())
    }

    /// A row with no figures, at the load that was to come next.
    fn record_failure(
        &mut self,
        deployment: &Deployment,
        job: &Job,
        mut known: Record,
        reason: &str,
    ) -> Result<()> {
        if known.get(Field::Model).is_null() {
            let launched = deployment.launch.as_ref().and_then(|launch| launch.command.model());
            known.set(Field::Model, job.measurement.server.model.clone().or(launched));
        }
        if known.get(Field::Backend).is_null() {
            known.set(
                Field::Backend,
                deployment.launch.as_ref().and_then(|launch| launch.command.backend()),
            );
        }
        let mut row = (job.outline.columns.clone())
            .with(Field::CampaignKey, &*job.key)
            .with(Field::StartedAt, load::now())
            .with(Field::DeploymentFailure, publishable(deployment, reason));
        row.extend(self.progress.next_load(job).map(load::Load::columns).unwrap_or_default());
        warn(deployment, reason);
        self.save(&job.measurement.shared(&known).row(row))
    }

    fn save(&mut self, row: &Table) -> Result<()> {
        let mut rows = row.clone();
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
        self.unsaved_steps.drain(..).for_each(|step| outcome::add_records(&self.output, &step));
        self.output.add_revising(
            &rows,
            |stored| self.edits.revise(&stored, &rows),
            &report::notices::files,
        )?;
        self.progress = Progress(files::stored_rows(self.output.path())?);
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

/// A server at the same address, or behind the same command, may have been upgraded meanwhile. So
/// may servescope, which then reads more settings. Either makes the new steps another deployment's.
fn warn_of_change(finished: &Table, now: &Table) {
    let Some(before) = finished.rows().last() else { return };
    let now = now.row(0);
    let mut fields = [Role::Identity, Role::Setting].into_iter().flat_map(Field::with_role);
    let has_changed =
        |&field: &Field| !now.value(field).is_null() && now.value(field) != before.value(field);
    if let Some(field) = fields.find(has_changed) {
        let (old, new) = (before.value(field), now.value(field));
        let old = if old.is_null() { "not recorded".to_owned() } else { old.to_string() };
        report::warning(format_args!(
            "{} was {old} in the finished steps, and is now {new}. For one whole sweep, give it a new label",
            field.key()
        ));
    }
}

fn publishable(deployment: &Deployment, reason: &str) -> String {
    let secrets = deployment.launch.iter().flat_map(|launch| launch.command.secrets());
    redact::log_line(reason, &Vec::from_iter(secrets))
}

fn warn(deployment: &Deployment, reason: &str) {
    report::warning(format_args!("{} failed: {reason}", deployment.name));
}

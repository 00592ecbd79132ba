//! Takes a campaign's deployments in turn. Only a result that cannot be saved stops it.

use std::future::pending;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use servescope_results::import::Override;
use servescope_results::names::slug;
use servescope_results::{Field, Record, Row, Table};

use super::flags::as_keys;
use super::plan::{Deployment, Job};
use super::progress::Progress;
use crate::commands::run::measurement::Setup;
use crate::commands::run::outcome;
use crate::files::{self, ResultFile};
use crate::launch::{self, Launch, Launched};
use crate::load::{self, Finished, Sweep};
use crate::{probe, report};

/// A server whose engine has crashed answers for a moment longer, before its process ends.
const DYING_TIME: Duration = Duration::from_secs(2);

pub struct Runner {
    output: ResultFile,
    logs: PathBuf,
    pub progress: Progress,
    server: Option<Launched>,
    /// The keys of all the campaign's jobs.
    keys: Vec<String>,
}

impl Runner {
    pub fn new(output: ResultFile, logs: PathBuf, progress: Progress) -> Self {
        Self { output, logs, progress, server: None, keys: Vec::new() }
    }

    pub async fn run(&mut self, deployments: &[Deployment]) -> Result<()> {
        self.keys =
            deployments.iter().flat_map(|own| &own.jobs).map(|job| job.key.clone()).collect();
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
        let server = self.server.insert(Launched::start(launch, &log).await?);
        let url = job.measurement.url.as_deref().unwrap_or_default();
        server.until_ready(url, &access, launch.startup_timeout).await
    }

    pub async fn stop_server(&mut self) {
        if let Some(server) = &mut self.server {
            if server.ending().is_none() {
                report::note("Stopping the server.");
            }
            server.stop().await;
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
        loop {
            let server = self.server.as_mut();
            let gone = async {
                match server {
                    Some(server) => server.gone().await,
                    None => pending().await,
                }
            };
            let Some(mut step) = sweep.next(gone).await else { break };
            let failure = self.failure_in(&sweep, &step).await;
            self.save_step(deployment, job, &mut step, failure.as_deref())?;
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
        let has_trouble =
            row.number(Field::Errors) > Some(0.0) || row.number(Field::Successes) == Some(0.0);
        if let Some(ending) =
            self.ending(if has_trouble { DYING_TIME } else { Duration::ZERO }).await
        {
            return Some(format!("at {}, {ending}", row.load()));
        }
        if has_trouble && let Err(why) = probe::answers(&sweep.traffic().target).await {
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
        step: &mut Finished,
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
        self.save(job, &step.row)?;
        outcome::add_records(&self.output, step);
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
        let mut shared = job.measurement.shared(&known);
        if shared.columns.get(Field::Version).is_null() {
            shared.columns.set(Field::Version, &*deployment.name);
        }
        let mut row = (job.outline.columns.clone())
            .with(Field::CampaignKey, &*job.key)
            .with(Field::StartedAt, load::now())
            .with(Field::DeploymentFailure, publishable(deployment, reason));
        row.extend(self.progress.next_load(job).map(load::Load::columns).unwrap_or_default());
        warn(deployment, reason);
        self.save(job, &shared.row(row))
    }

    /// The row takes the place of its job's earlier failure, and of any that an edit has mended.
    fn save(&mut self, job: &Job, row: &Table) -> Result<()> {
        let version = row.row(0).text(Field::Version);
        let is_outdated = |earlier: Row| {
            let is_superseded = |key: &str| {
                key == job.key
                    || (!self.keys.iter().any(|own| own == key)
                        && earlier.text(Field::Version) == version)
            };
            earlier.text(Field::DeploymentFailure).is_some()
                && earlier.text(Field::CampaignKey).is_some_and(is_superseded)
        };
        self.output.add_in_place_of(row, is_outdated)?;
        self.progress = Progress(files::stored_rows(self.output.path())?);
        Ok(())
    }
}

fn publishable(deployment: &Deployment, reason: &str) -> String {
    let secrets = deployment.launch.iter().flat_map(|launch| launch.command.secrets());
    launch::publishable(reason, &Vec::from_iter(secrets))
}

fn warn(deployment: &Deployment, reason: &str) {
    report::warning(format_args!("{} failed: {reason}", deployment.name));
}

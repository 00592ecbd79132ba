//! One workload on one server: from its flags to a sweep that is ready to run.

use std::path::PathBuf;

use anyhow::{Context, Result};
use servescope_results::model::settings::{self, gpus_needed};
use servescope_results::{Field, Record, Value};

use super::label_flags::LabelFlags;
use super::load_flags::LoadFlags;
use super::monitor_flags::MonitorFlags;
use super::server_flags::ServerFlags;
use super::shard_flags;
use super::workload_flags::WorkloadFlags;
use crate::campaign::launch::LaunchCommand;
use crate::cli::report;
use crate::engine::load::{Shard, Shared, Sweep, Traffic};
use crate::engine::monitor::{GpuClues, LocalLaunch, Monitor};
use crate::engine::probe::{self, Server};
use crate::engine::workload::Workload;
use crate::net::Access;
use crate::protocol::RequestShape;

#[derive(clap::Args)]
pub struct Measurement {
    /// The server's address, with or without /v1
    #[arg(long, required_unless_present = "campaign", conflicts_with = "campaign")]
    pub url: Option<String>,

    #[command(flatten)]
    workload: WorkloadFlags,

    #[command(flatten)]
    pub load: LoadFlags,

    #[command(flatten)]
    pub server: ServerFlags,

    #[command(flatten)]
    monitor: MonitorFlags,

    #[command(flatten)]
    pub labels: LabelFlags,
}

/// What the flags don't say.
#[derive(Clone, Copy, Default)]
pub struct Setup<'a> {
    pub command: Option<&'a LaunchCommand>,
    pub running: Option<&'a LocalLaunch>,
    pub shard: Option<Shard>,
}

impl Measurement {
    /// What can be refused before the server is asked anything.
    pub fn check(&self, setup: Setup) -> Result<()> {
        self.labels.check()?;
        self.monitor.check()?;
        let knows_gpus = self.labels.gpus_expected(&self.known_beforehand(setup)?).is_some();
        self.load.check(knows_gpus, setup.shard.map_or(1, |shard| shard.count))
    }

    pub fn input_files(&self) -> impl Iterator<Item = PathBuf> {
        self.workload.input_files().chain(self.server.ca_cert.clone())
    }

    /// The columns that need no server.
    pub fn known_beforehand(&self, setup: Setup) -> Result<Record> {
        Ok((setup.command.map(LaunchCommand::columns).unwrap_or_default())
            .with(Field::RequestType, self.server.endpoint.request_type)
            .with(Field::ExtraBody, self.server.extra_body()?.presentable())
            .with(Field::SourceTool, concat!("servescope ", env!("CARGO_PKG_VERSION"))))
    }

    /// Each has a page of metrics.
    pub fn replicas(&self) -> usize {
        self.monitor.metrics_urls.len().max(1)
    }

    pub fn gpus_planned(&self, known_beforehand: &Record) -> Option<f64> {
        let mut known = known_beforehand.clone();
        self.labels.count_replicas(&mut known, self.replicas());
        self.labels.gpus_expected(&known)
    }

    pub fn access(&self, command: Option<&LaunchCommand>) -> Result<Access> {
        let mut access = self.server.access(command.and_then(LaunchCommand::api_key))?;
        access.secrets.extend(command.iter().flat_map(|command| command.secrets()));
        Ok(access)
    }

    pub fn workload(&self, shard: Option<Shard>) -> Result<Workload> {
        let mut workload =
            self.workload.workload(self.server.endpoint, shard.map(shard_flags::shared_seed))?;
        self.load.cut_trace(&mut workload);
        Ok(workload)
    }

    pub fn shared(&self, known: &Record) -> Shared {
        Shared { columns: self.labels.columns(known), overrides: self.labels.overrides.clone() }
    }

    /// Adds to `known` what the server tells, even if it then fails.
    pub async fn prepare(&self, setup: Setup<'_>, known: &mut Record) -> Result<Sweep> {
        let (access, mut workload) = (self.access(setup.command)?, self.workload(setup.shard)?);
        let events = &report::events();
        let url = self.url.as_deref().context("give --url")?;
        let target = self.server.reach(url, &access).await?;
        let mut server = probe::identify(&target, self.server.model.clone(), events).await?;
        settings::merge(known, server.facts.clone().with(Field::Simulated, server.is_simulator()));
        known.extend(
            Record::default()
                .with(Field::ModelId, setup.command.and_then(LaunchCommand::hidden_checkpoint)),
        );

        // One shard's readings are enough, and each reader costs the server something.
        let monitors = !self.monitor.no_monitor && setup.shard.is_none_or(|shard| shard.index == 0);
        let mut monitor = Monitor::default();
        if monitors {
            let urls = &self.monitor.metrics_urls;
            settings::merge(
                known,
                monitor.find_metrics(&target, &server, urls, &access, events).await,
            );
        }

        let (model, dialect) = (server.model.clone(), probe::likely_dialect(&server));
        let shape = RequestShape {
            endpoint: self.server.endpoint,
            model,
            dialect,
            extra: self.server.extra_body()?,
        };
        let mut traffic = Traffic { target, shape, timeout: self.server.timeout };
        known.extend(probe::settings_of_loaded_model(&traffic, &server).await);
        server.facts.clone_from(known);
        probe::preflight(&mut traffic, &mut workload, &server, events).await?;
        known.extend(probe::settings_in_completion(&traffic, &server, known).await);

        let is_balanced = monitor.drop_balanced_metrics(events).await;
        if is_balanced || server.workers.total > self.replicas() {
            known.set(Field::GpusUnknown, true);
        }
        self.labels.warn_of_conflict(known);
        self.labels.count_replicas(known, self.replicas()).into_iter().for_each(report::warning);
        if monitors {
            let clues = self.gpu_clues(&server, known, setup);
            known.extend(monitor.find_gpus(&traffic.target, clues, &access, events).await);
        }
        if self.labels.lacks_gpu_count(known) && known.number(Field::GpusObserved).is_none() {
            report::warning(
                "the deployment has several workers, so its GPU count is unknown and there will be \
                 no per-GPU figures. Pass --gpus",
            );
        }

        let plan = self.load.plan(&workload)?;
        setup.shard.map_or(Ok(()), |shard| shard_flags::check_plan(shard, &plan))?;
        let mut sweep = Sweep::new(traffic, workload, self.shared(known), monitor, plan);
        sweep.shard = setup.shard;
        Ok(sweep)
    }

    fn gpu_clues<'a>(&'a self, server: &Server, known: &Record, setup: Setup<'a>) -> GpuClues<'a> {
        let is_guess = self.labels.lacks_gpu_count(known);
        let expected = if is_guess {
            let one_worker = known
                .clone()
                .with(Field::GpusUnknown, Value::Null)
                .with(Field::Disaggregated, Value::Null);
            let workers = Some(server.workers.total as f64).filter(|&workers| workers > 1.0);
            workers.map(|workers| workers * gpus_needed(&one_worker).unwrap_or(1.0))
        } else {
            self.labels.gpus_expected(known)
        };
        GpuClues {
            exporters: &self.monitor.dcgm_urls,
            ids: &self.monitor.gpu_ids,
            expected: expected.map(|count| count as usize),
            is_guess,
            launched: setup.running,
        }
    }
}

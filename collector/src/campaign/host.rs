//! Everything that a campaign needs from processes, sockets and clocks. Tests give it a fake.

use std::future::pending;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use servescope_results::{Record, Value};

use super::launch::{Launch, Launched};
use super::{Event, Events};
use crate::engine::load::{self, LiveExecutor, StepExecutor, Sweep};
use crate::engine::{self, RunSpec};

/// Runs one launched server at a time, and measures servers, whether launched or running already.
pub trait Host {
    type Executor: StepExecutor;

    /// Launches the server of `spec`, and returns when it is ready. `all` are the campaign's
    /// launches, any of which a killed run may have left running.
    async fn start(
        &mut self,
        launch: &Launch,
        all: &[Launch],
        spec: &RunSpec,
        log: &Path,
    ) -> Result<()>;

    /// Stops the launched server, if there is one.
    async fn stop(&mut self);

    /// Whether a server has been launched and not stopped. It may have ended by itself.
    fn has_server(&self) -> bool;

    /// Completes if the launched server ends by itself.
    async fn gone(&mut self);

    /// How the launched server ended, if it has or does within `patience`.
    async fn ending(&mut self, patience: Duration) -> Option<String>;

    /// Probes the server of `spec`. What it tells is added to `known`, even if it then fails.
    async fn prepare(
        &mut self,
        spec: &RunSpec,
        known: &mut Record,
    ) -> Result<Sweep<Self::Executor>>;

    /// The present time, as the `started_at` column holds it.
    fn now(&self) -> Value<'static>;
}

/// This machine.
pub struct LiveHost {
    server: Option<Launched>,
    events: Events,
}

impl LiveHost {
    pub fn new(events: &Events) -> Self {
        Self { server: None, events: events.clone() }
    }
}

impl Host for LiveHost {
    type Executor = LiveExecutor;

    async fn start(
        &mut self,
        launch: &Launch,
        all: &[Launch],
        spec: &RunSpec,
        log: &Path,
    ) -> Result<()> {
        let access = spec.access()?;
        let program = launch.command.words[0].clone();
        self.events.report(Event::ServerStarting { program, log: log.to_owned() });
        let server = self.server.insert(Launched::start(launch, all, log).await?);
        server.until_ready(&spec.url, &access, launch.startup_timeout).await
    }

    async fn stop(&mut self) {
        if let Some(server) = &mut self.server {
            if server.ending().is_none() {
                self.events.report(Event::ServerStopping);
            }
            if let Some(notice) = server.stop().await {
                self.events.report(Event::Launch(notice));
            }
        }
        self.server = None;
    }

    fn has_server(&self) -> bool {
        self.server.is_some()
    }

    async fn gone(&mut self) {
        match &mut self.server {
            Some(server) => server.gone().await,
            None => pending().await,
        }
    }

    async fn ending(&mut self, patience: Duration) -> Option<String> {
        let server = self.server.as_mut()?;
        tokio::time::timeout(patience, server.gone()).await.ok()?;
        server.ending()
    }

    async fn prepare(&mut self, spec: &RunSpec, known: &mut Record) -> Result<Sweep<LiveExecutor>> {
        let launched = self.server.as_ref().map(|server| &server.local);
        engine::prepare(spec, launched, known, &self.events.wrapping(Event::Engine)).await
    }

    fn now(&self) -> Value<'static> {
        load::now()
    }
}

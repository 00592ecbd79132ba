//! What the engine has to tell while it works. It prints nothing: a front end words these events.

use std::sync::Arc;
use std::time::Duration;

use super::Obstacle;
use super::load::{DeadEnd, Load, Place, StepProgress};

use super::{monitor, probe};

/// Something that happened during a run, and that its user may want to know.
#[derive(Debug)]
pub enum Event {
    /// A file is being fetched from Hugging Face.
    Downloading { model: String, file_name: String },
    /// The user's seed repeats an earlier run's prompts, which the server may have cached.
    SeedMayHitCache,
    /// Requests to `host` go through a proxy, so every measured time includes it.
    UsingProxy { proxy: String, host: String },
    /// The server's HTTP 401 may be the proxy's answer to a wrong password.
    ProxyMayHaveRefused,
    /// The server is not ready, and is given this long.
    WaitingForServer { obstacle: Obstacle, limit: Duration },
    /// The user stated one tensor parallelism, and the server runs with another.
    TpDiffers { stated: f64, found: f64 },
    /// The pages of metrics may be of one server's `dp` ranks, or of several such servers.
    ReplicasUncounted { dp: f64, pages: usize },
    /// The deployment has several workers, and nothing tells how many GPUs they have in all.
    GpuCountUnknown,
    /// The model reasons before it answers, so the graded questions take longer.
    ModelReasons,
    /// The graded questions cannot be asked at temperature 0.
    TemperatureRefused,
    /// The probes are over, and the steps are about to begin.
    ServerIdentified {
        model: String,
        version: Option<String>,
        backend: Option<String>,
        address: String,
    },
    /// A shard waits for the time at which all shards begin a step.
    ShardWaiting { place: Place, wait: Duration },
    /// A shard began a step late, or has missed it altogether.
    ShardLate { place: Place, late: Duration, has_missed: bool },
    /// Comes several times a second while a step is in flight.
    StepProgress(StepProgress),
    /// The step in flight has ended or was dropped.
    StepEnded,
    /// A load is left out, because a lower one was already too much.
    LoadSkipped { load: Load, dead_end: DeadEnd },
    /// Every request of a step failed, so the remaining loads are left out.
    SweepAbandoned,
    /// A probe or a trial request found something out about the server.
    Probe(probe::Notice),
    /// Some of the deployment's metrics or GPUs are not recorded.
    Monitor(monitor::Notice),
}

impl From<probe::Notice> for Event {
    fn from(notice: probe::Notice) -> Self {
        Self::Probe(notice)
    }
}

impl From<monitor::Notice> for Event {
    fn from(notice: monitor::Notice) -> Self {
        Self::Monitor(notice)
    }
}

/// Where events go. It is cheap to clone, and is passed to whatever has something to tell.
pub struct Events<E = Event>(Arc<dyn Fn(E) + Send + Sync>);

impl<E> Clone for Events<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<E: 'static> Events<E> {
    /// `sink` is called with each event as it happens.
    pub fn new(sink: impl Fn(E) + Send + Sync + 'static) -> Self {
        Self(Arc::new(sink))
    }

    /// Drops every event.
    #[cfg(test)]
    pub fn ignored() -> Self {
        Self::new(drop)
    }

    /// A handle for an inner layer's events, which arrive here wrapped in one of these.
    pub fn wrapping<Inner: 'static>(&self, wrap: fn(Inner) -> E) -> Events<Inner> {
        let outer = self.clone();
        Events::new(move |event| outer.report(wrap(event)))
    }

    pub fn report(&self, event: impl Into<E>) {
        (self.0)(event.into());
    }
}

//! Reads a server's metrics and its GPUs while a step runs.

mod dcgm;
mod find_gpus;
mod find_metrics;
mod gpu;
mod notice;
mod nvml;
mod page;
mod server;

use std::convert::Infallible;
use std::time::Duration;

use futures_util::future::join_all;
use servescope_results::measure::readings::{Reading, SERVER, Signal, Values};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

pub use find_gpus::{GpuClues, LocalLaunch};
pub use gpu::GpuId;
pub use notice::Notice;
pub use nvml::all_users as gpu_users;

use crate::protocol::StepClock;

/// A page costs a Python server some milliseconds, so it is asked for no more often.
const PERIOD: Duration = Duration::from_secs(1);
/// A short step needs its points too.
const EARLY_PERIOD: Duration = Duration::from_millis(250);
const EARLY: Duration = Duration::from_secs(10);
/// After a step, the counters are read until they stand still, but others may keep them moving.
const SETTLING_PERIOD: Duration = Duration::from_millis(150);
const MOST_SETTLING_READS: usize = 8;

/// Takes readings of a deployment. It begins with nothing to read, and the `find_` methods add to it.
#[derive(Default)]
pub struct Monitor {
    recorders: Vec<Recorder>,
    queue: watch::Sender<Option<f64>>,
}

/// Something that readings are taken from.
enum Instrument {
    /// A page for each replica.
    Server {
        pages: Vec<page::Page>,
        has_fresh_gauges: bool,
    },
    /// This machine's GPUs, by index.
    Local(Vec<u32>),
    Exporter(dcgm::Exporter),
}

/// An instrument, and what it has read during this step.
struct Recorder {
    instrument: Instrument,
    log: Vec<(Instant, Values)>,
}

impl Monitor {
    fn add(&mut self, instrument: Instrument) {
        self.recorders.push(Recorder { instrument, log: Vec::new() });
    }

    /// Just before a step, with none of our requests running.
    pub async fn begin(&mut self) {
        join_all(self.recorders.iter_mut().map(Recorder::begin)).await;
    }

    /// The server's queue at its last reading in a step, if it tells that.
    pub fn queue(&self) -> watch::Receiver<Option<f64>> {
        self.queue.send_replace(None);
        self.queue.subscribe()
    }

    /// Runs until it is dropped.
    pub async fn watch(&mut self, clock: &StepClock) -> Infallible {
        join_all(self.recorders.iter_mut().map(|recorder| recorder.watch(clock, &self.queue)))
            .await;
        std::future::pending().await
    }

    /// The readings of a step that began at `start` and has ended.
    pub async fn finish(&mut self, start: Instant) -> Vec<Reading> {
        let (mut readings, mut machines) = (Vec::new(), SERVER + 1..);
        for recorder in &mut self.recorders {
            let number = if matches!(recorder.instrument, Instrument::Server { .. }) {
                recorder.settle().await;
                count_from_zero(&mut recorder.log);
                SERVER
            } else {
                machines.next().unwrap_or_default()
            };
            readings.extend(recorder.log.drain(..).map(|(at, values)| Reading {
                at: (at - start).as_secs_f64() - (start - at).as_secs_f64(),
                source: number,
                values,
            }));
        }
        readings
    }
}

impl Recorder {
    async fn begin(&mut self) {
        self.log.clear();
        let mut count = Values::default();
        count[Signal::Gpus] = match &mut self.instrument {
            Instrument::Server { .. } => None,
            Instrument::Local(indices) => Some(indices.len() as f64),
            Instrument::Exporter(exporter) => {
                exporter.forget();
                Some(exporter.gpus.len() as f64)
            }
        };
        // Logged even if the machine never answers, so that the others don't pass for the whole.
        self.log.extend(count[Signal::Gpus].map(|_| (Instant::now(), count)));
        self.read().await;
    }

    async fn watch(&mut self, clock: &StepClock, queue: &watch::Sender<Option<f64>>) {
        loop {
            let now = clock.start.elapsed();
            let next = now + if now < EARLY { EARLY_PERIOD } else { PERIOD };
            // The counters are needed at the window's start.
            let next = if now < clock.warmup() { next.min(clock.warmup()) } else { next };
            sleep_until(clock.start + next).await;
            let values = self.read().await;
            if matches!(self.instrument, Instrument::Server { .. }) {
                queue.send_replace(values.and_then(|values| values[Signal::Waiting]));
            }
        }
    }

    async fn settle(&mut self) {
        let mut tokens = self.read().await.and_then(|values| values[Signal::OutputTokens]);
        for _ in 0..tokens.map_or(0, |_| MOST_SETTLING_READS) {
            sleep(SETTLING_PERIOD).await;
            let later = self.read().await.and_then(|values| values[Signal::OutputTokens]);
            if later.is_none() || std::mem::replace(&mut tokens, later) == later {
                break;
            }
        }
    }

    async fn read(&mut self) -> Option<Values> {
        let values = match &mut self.instrument {
            Instrument::Server { pages, has_fresh_gauges } => {
                let texts = join_all(pages.iter_mut().map(page::Page::fetch)).await;
                let read = |text: &anyhow::Result<String>| {
                    Some(server::Snapshot::of(text.as_ref().ok()?, *has_fresh_gauges))
                };
                server::pooled(&texts.iter().map(read).collect::<Option<Vec<_>>>()?)
            }
            Instrument::Local(indices) => {
                let indices = indices.clone();
                tokio::task::spawn_blocking(move || nvml::read(&indices)).await.ok()?
            }
            Instrument::Exporter(exporter) => exporter.read().await?,
        };
        self.log.push((Instant::now(), values));
        Some(values)
    }
}

/// Some counters are not listed until they first move.
fn count_from_zero(log: &mut [(Instant, Values)]) {
    for signal in [Signal::Preemptions, Signal::CacheHits] {
        let first = log.iter().position(|(_, values)| values[signal].is_some()).unwrap_or(0);
        for (_, values) in
            log[..first].iter_mut().filter(|(_, v)| v[Signal::OutputTokens].is_some())
        {
            values[signal] = Some(0.0);
        }
    }
}

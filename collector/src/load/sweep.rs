//! Runs the steps of one deployment and workload, and makes a row of each.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use servescope_results::import::Override;
use servescope_results::names::slug;
use servescope_results::{Field, Record, Table, Value, measure};

use super::progress;
use super::step::{Length, Load, Step};
use super::traffic::Traffic;
use crate::probe::Server;
use crate::report;

/// What the user knows and the server doesn't tell.
pub struct Labels {
    pub version: Option<String>,
    pub accelerator: Option<String>,
    pub tp: Option<u32>,
    pub gpus: Option<u32>,
    pub overrides: Vec<Override>,
}

pub struct Sweep {
    traffic: Arc<Traffic>,
    /// The columns that every step shares.
    shared: Record,
    overrides: Vec<Override>,
    loads: Vec<Load>,
    warmup: Duration,
    length: Length,
}

impl Sweep {
    pub fn new(
        traffic: Traffic,
        server: &Server,
        labels: Labels,
        loads: Vec<Load>,
        warmup: Duration,
        length: Length,
    ) -> Self {
        let shared = shared_columns(&traffic, server, &labels);
        Self {
            traffic: Arc::new(traffic),
            shared,
            overrides: labels.overrides,
            loads,
            warmup,
            length,
        }
    }

    /// Hands each step's row to `save` as soon as the step ends.
    pub async fn run(&self, mut save: impl FnMut(Table) -> Result<()>) -> Result<()> {
        self.announce();
        for (number, &load) in (1..).zip(&self.loads) {
            let position = format!("[{number}/{}]", self.loads.len());
            let row = self.measure(load, &format!("{position} {load}")).await;
            let mut table = Table::from_records(std::slice::from_ref(&row));
            self.overrides.iter().for_each(|value| value.apply(&mut table));
            save(table.clone())?;
            report::note(format_args!("{position} {}", report::steps::one_line(table.row(0))));

            let all_failed =
                row.number(Field::Successes) == Some(0.0) && row.number(Field::Errors) > Some(0.0);
            if all_failed && number < self.loads.len() {
                report::warning(
                    "every request of that step failed, so the other steps are skipped",
                );
                break;
            }
        }
        Ok(())
    }

    fn announce(&self) {
        let known = |field| Some(self.shared.get(field)).filter(|value| !value.is_null());
        let software = known(Field::Version).or_else(|| known(Field::Backend));
        report::note(format_args!(
            "Measuring {} on {} at {}",
            self.shared.get(Field::Model),
            software.unwrap_or("an unknown backend".into()),
            self.traffic.target
        ));
        if known(Field::Version).is_none() {
            report::warning("the server's version was not detected. Name it with --label");
        }
    }

    async fn measure(&self, load: Load, title: &str) -> Record {
        let started = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let step = Step::new(self.traffic.clone(), load, self.warmup, self.length);
        let (requests, window) = tokio::select! {
            finished = step.run() => finished,
            never = progress::show(&step, title) => match never {},
        };
        let mut row = self.shared.clone();
        row.extend(measure::summarize(&requests, window));
        let (concurrency, rate) = match load {
            Load::Streams(streams) => (Some(streams), None),
            Load::Rate { per_second, cap, .. } => (cap, Some(per_second)),
        };
        row.with(Field::Concurrency, concurrency)
            .with(Field::RequestRate, rate)
            .with(Field::StartedAt, Value::Time(started.as_millis() as i64))
            .with(Field::Method, step.method())
    }
}

fn shared_columns(traffic: &Traffic, server: &Server, labels: &Labels) -> Record {
    let accelerator = if server.is_simulator() {
        Some(measure::simulated_accelerator(labels.accelerator.as_deref()))
    } else {
        labels.accelerator.clone()
    };
    let pair_id =
        accelerator.as_ref().map(|name| format!("{}__{}", slug(&server.model), slug(name)));
    let version =
        labels.version.as_deref().map_or(server.facts.get(Field::BackendVersion), Value::from);
    (server.facts.clone())
        .with(Field::Version, version)
        .with(Field::Accelerator, accelerator)
        .with(Field::PairId, pair_id)
        .with(Field::Tp, labels.tp)
        .with(Field::Gpus, labels.gpus)
        .with(Field::Simulated, server.is_simulator())
        .with(Field::Isl, traffic.workload.isl)
        .with(Field::Osl, traffic.workload.osl)
        .with(Field::RequestType, traffic.workload.endpoint.request_type())
        .with(Field::RunId, format!("{:016x}", fastrand::u64(..)))
        .with(Field::SourceTool, concat!("servescope ", env!("CARGO_PKG_VERSION")))
}

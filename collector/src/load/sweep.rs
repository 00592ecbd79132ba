//! Runs the steps of one deployment and workload, and makes a row of each.

use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use servescope_results::import::Override;
use servescope_results::measure::StepRequests;
use servescope_results::names::slug;
use servescope_results::{Config, Dataset, Field, Record, Table, Value, measure};
use tokio::task::JoinSet;

use super::step::{Extent, Measured, Step};
use super::traffic::Traffic;
use super::{Load, Schedule, progress};
use crate::probe::Server;
use crate::report;
use crate::workload::Workload;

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
    workload: Arc<Workload>,
    /// The columns that every step shares.
    shared: Record,
    overrides: Vec<Override>,
    pub schedule: Schedule,
    extent: Extent,
    rows: Vec<Table>,
}

impl Sweep {
    pub fn new(
        traffic: Traffic,
        workload: Workload,
        server: &Server,
        labels: Labels,
        schedule: Schedule,
        extent: Extent,
    ) -> Self {
        let mut shared = shared_columns(&traffic, server, &labels);
        shared.extend(workload.columns());
        Self {
            traffic: Arc::new(traffic),
            workload: Arc::new(workload),
            shared,
            overrides: labels.overrides,
            schedule,
            extent,
            rows: Vec::new(),
        }
    }

    /// The steps that have ended.
    pub fn steps(&self) -> Dataset {
        Dataset::new(Table::concat(&self.rows), Config::default())
    }

    /// Hands each step's row and requests to `save` as soon as the step ends.
    pub async fn run(
        &mut self,
        mut save: impl FnMut(&Table, &StepRequests) -> Result<()>,
    ) -> Result<()> {
        self.announce();
        let mut position = 0;
        while let Some(load) = self.schedule.next(&mut position, &self.steps()) {
            let place = self.schedule.describe(position);
            let (table, requests) =
                self.measure(position as u32, load, &format!("{place} {load}")).await;
            self.rows.push(table.clone());
            save(&table, &requests)?;
            report::note(format_args!("{place} {}", report::steps::one_line(table.row(0))));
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

    async fn measure(&self, number: u32, load: Load, title: &str) -> (Table, StepRequests) {
        let started = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let step =
            Step::new(self.traffic.clone(), self.workload.clone(), number, load, self.extent);
        // On a worker, the step waits in the same queue as its requests, and so can tell their lag.
        let task = JoinSet::from_iter([step.clone().run()]);
        let Measured { requests, window, client } = tokio::select! {
            mut finished = task.join_all() => finished.remove(0),
            never = progress::show(&step, title) => match never {},
        };
        let mut row = (self.shared.clone())
            .with(Field::Step, number)
            .with(Field::StartedAt, Value::Time(started.as_millis() as i64))
            .with(Field::Method, step.method());
        for part in [measure::summarize(&requests, window), load.columns(), client] {
            row.extend(part);
        }
        if let Some(search) = self.schedule.search() {
            row.extend(measure::goodput(&requests, window, &row, &search.limits));
        }
        let mut table = Table::from_records(&[row]);
        self.overrides.iter().for_each(|value| value.apply(&mut table));
        let run_id = table.row(0).text(Field::RunId).unwrap_or_default().to_owned();
        (table, StepRequests { run_id, step: number, window, requests })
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
        .with(Field::RequestType, traffic.shape.endpoint.request_type())
        .with(Field::ExtraBody, traffic.shape.extra.presentable())
        .with(Field::RunId, format!("{:016x}", fastrand::u64(..)))
        .with(Field::SourceTool, concat!("servescope ", env!("CARGO_PKG_VERSION")))
}

//! Runs the steps of one deployment and workload, and makes a row of each.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use servescope_results::formats::import::Override;
use servescope_results::measure::StepRequests;
use servescope_results::measure::readings::StepReadings;
use servescope_results::{Config, Dataset, Field, Record, Table, Value, measure};
use tokio::task::JoinSet;

use super::shard::{self, Shard, Share};
use super::step::{Measured, Step};
use super::traffic::Traffic;
use super::{Extent, Load, Schedule, progress};
use crate::cli::report;
use crate::engine::monitor::Monitor;
use crate::engine::workload::Workload;

/// A shard reads the server's counters this long before the agreed time, when all are still idle.
const HEAD_START: Duration = Duration::from_millis(500);

/// What every row of a sweep says, whatever is measured.
#[derive(Clone, Default)]
pub struct Shared {
    pub columns: Record,
    pub overrides: Vec<Override>,
}

impl Shared {
    pub fn row(&self, own: Record) -> Table {
        let mut row = self.columns.clone();
        row.extend(own);
        let mut table = Table::from_records(&[row]);
        self.overrides.iter().for_each(|value| value.apply(&mut table));
        table
    }
}

pub struct Sweep {
    traffic: Arc<Traffic>,
    workload: Arc<Workload>,
    shared: Shared,
    monitor: Monitor,
    pub schedule: Schedule,
    extent: Extent,
    pub shard: Option<Shard>,
    /// The steps that have ended. A resumed sweep begins with some.
    pub rows: Vec<Table>,
    position: usize,
}

/// A step that has ended, and is yet to be saved.
pub struct Finished {
    pub row: Table,
    pub requests: StepRequests,
    pub readings: Option<StepReadings>,
    /// "[2/5]"
    pub place: String,
}

pub fn now() -> Value<'static> {
    let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Value::Time(since_epoch.as_millis() as i64)
}

impl Sweep {
    pub fn new(
        traffic: Traffic,
        workload: Workload,
        mut shared: Shared,
        monitor: Monitor,
        (schedule, extent): (Schedule, Extent),
    ) -> Self {
        shared.columns.extend(workload.columns());
        shared.columns.set(Field::RunId, format!("{:016x}", fastrand::u64(..)));
        let (traffic, workload) = (Arc::new(traffic), Arc::new(workload));
        let sweep = Self {
            traffic,
            workload,
            shared,
            monitor,
            schedule,
            extent,
            shard: None,
            rows: Vec::new(),
            position: 0,
        };
        sweep.announce();
        sweep
    }

    pub fn steps(&self) -> Dataset {
        Dataset::new(Table::concat(&self.rows), Config::default())
    }

    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    /// Measures the next step, if there is one. It ends early at `server_gone`.
    pub async fn next(&mut self, server_gone: impl Future<Output = ()>) -> Option<Finished> {
        loop {
            let steps = self.steps();
            let load = self.schedule.next(&mut self.position, &steps)?;
            let place = self.schedule.describe(self.position);
            let Some(extent) = self.get_ready(&place).await else { continue };
            let finished = self.measure(load, extent, place, server_gone).await;
            self.rows.push(finished.row.clone());
            return Some(finished);
        }
    }

    fn announce(&self) {
        let known = |field| Some(self.shared.columns.get(field)).filter(|value| !value.is_null());
        let software = known(Field::Version).or_else(|| known(Field::Backend));
        report::note(format_args!(
            "Measuring {} on {} at {}",
            self.shared.columns.get(Field::Model),
            software.unwrap_or("an unknown backend".into()),
            self.traffic.target
        ));
        if known(Field::Version).is_none() {
            report::warning("the server's version was not detected. Name it with --label");
        }
    }

    /// Returns when the step is to begin. `None` if a shard has missed it.
    async fn get_ready(&mut self, place: &str) -> Option<Extent> {
        let Some(shard) = self.shard else {
            self.monitor.begin().await;
            return Some(self.extent);
        };
        let begins = shard.begins(self.position as u32, self.extent);
        let wait = || begins.duration_since(SystemTime::now()).unwrap_or_default();
        if wait() > shard::PAUSE {
            report::note(format_args!(
                "{place} Waiting {} s for the agreed start",
                wait().as_secs()
            ));
        }
        tokio::time::sleep(wait().saturating_sub(HEAD_START)).await;
        self.monitor.begin().await;
        tokio::time::sleep(wait()).await;
        let late = begins.elapsed().unwrap_or_default();
        // Shards never talk, so they cannot agree on when the load is steady.
        let rest = shard::rest_of(Extent { warms_until_steady: false, ..self.extent }, late);
        if late > HEAD_START {
            let outcome = if rest.is_some() { "" } else { ", and has missed it" };
            report::warning(format_args!(
                "this shard is {:.1} s late for step {place}{outcome}. Give a later --start-at",
                late.as_secs_f64()
            ));
        }
        rest
    }

    async fn measure(
        &mut self,
        load: Load,
        extent: Extent,
        place: String,
        server_gone: impl Future<Output = ()>,
    ) -> Finished {
        let (number, started) = (self.position as u32, now());
        let share = self.shard.map_or(Share::WHOLE, |shard| shard.share(load, extent));
        let step =
            Step::new(self.traffic.clone(), self.workload.clone(), number, load, extent, share);
        // On a worker, the step waits in the same queue as its requests, and so can tell their lag.
        let task = JoinSet::from_iter([step.clone().run()]);
        let end_when_gone = async {
            server_gone.await;
            step.end_soon();
            std::future::pending::<std::convert::Infallible>().await
        };
        let title = format!("{place} {load}");
        let Measured { requests, window, health } = tokio::select! {
            mut finished = task.join_all() => finished.remove(0),
            never = progress::show(&step, &title) => match never {},
            never = self.monitor.watch(&step.clock) => match never {},
            never = end_when_gone => match never {},
        };
        let readings = self.monitor.finish(step.clock.start).await;
        let mut readings = (!readings.is_empty()).then(|| StepReadings {
            run_id: String::new(),
            step: number,
            window: window.seconds_span(),
            readings,
        });

        let mut row = (self.shared.columns.clone())
            .with(Field::Step, number)
            .with(Field::StartedAt, started)
            .with(Field::Method, step.method());
        for part in [measure::summarize(&requests, window), load.columns(), health] {
            row.extend(part);
        }
        if let Some(readings) = &readings {
            row.extend(readings.summarize());
            // The other shards would pass for other traffic. `merge` checks them all together.
            if self.shard.is_none() {
                row.extend(measure::cross_check(&requests, readings));
            }
        }
        row.extend(self.shard.map(Shard::columns).unwrap_or_default());
        if let Some(search) = self.schedule.search() {
            row.extend(measure::goodput(&requests, window, &row, &search.limits));
        }
        let row = self.shared.row(row);
        let run_id = row.row(0).text(Field::RunId).unwrap_or_default().to_owned();
        readings.iter_mut().for_each(|readings| readings.run_id.clone_from(&run_id));
        Finished {
            row,
            requests: StepRequests { run_id, step: number, window, requests },
            readings,
            place,
        }
    }
}

//! Measures steps on a real server, and makes a row of each.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use futures_util::future::FusedFuture;
use servescope_results::measure::readings::StepReadings;
use servescope_results::measure::{RequestRecord, StepRequests, Window, mix};
use servescope_results::model::limit::Limit;
use servescope_results::{Field, Record, Table, Value, measure};
use tokio::task::JoinSet;

use super::exam::Exam;
use super::shard::{self, Shard, Share};
use super::step::{Measured, Step};
use super::traffic::Traffic;
use super::{Extent, Finished, Load, Place, RowTemplate, StepExecutor, progress};
use crate::engine::monitor::Monitor;
use crate::engine::quality::Examiner;
use crate::engine::workload::Workload;
use crate::engine::{Event, Events, RunSpec, probe};

/// A shard reads the server's counters this long before the agreed time, when all are still idle.
const HEAD_START: Duration = Duration::from_millis(500);

/// Sends a workload's requests to a server that has been probed.
pub struct LiveExecutor {
    traffic: Arc<Traffic>,
    workload: Arc<Workload>,
    template: RowTemplate,
    monitor: Monitor,
    extent: Extent,
    /// Where steps may be lengthened, the most requests a second that any has finished.
    best_rate: Option<f64>,
    /// The limits of a search, by which goodput is counted. Empty for a list of loads.
    limits: Vec<Limit>,
    shard: Option<Shard>,
    /// Present if the answers are to be graded.
    pub examiner: Option<Examiner>,
    events: Events,
}

/// The present time, as the `started_at` column holds it.
pub fn now() -> Value<'static> {
    let since_epoch = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    Value::Time(since_epoch.as_millis() as i64)
}

impl StepExecutor for LiveExecutor {
    async fn measure(
        &mut self,
        load: Load,
        place: Place,
        server_gone: impl Future<Output = ()>,
    ) -> Option<Finished> {
        let mut extent = self.get_ready(place).await?;
        if let Some(rate) = self.best_rate.filter(|&rate| rate > 0.0 && !load.is_open_loop()) {
            extent = extent.lengthened(load.level(), rate);
        }
        let step = self.run_step(load, extent, place, server_gone).await;
        let rate = step.row.row(0).number(Field::MeasuredRps).unwrap_or(0.0);
        self.best_rate = self.best_rate.map(|best| best.max(rate));
        Some(step)
    }

    async fn check_alive(&self) -> Result<(), String> {
        probe::answers(&self.traffic).await
    }
}

impl LiveExecutor {
    /// `known` is what has been learnt of the server.
    pub fn new(
        spec: &RunSpec,
        known: &Record,
        traffic: Arc<Traffic>,
        workload: Workload,
        monitor: Monitor,
        extent: Extent,
        events: &Events,
    ) -> Self {
        let mut template = spec.row_template(known);
        template.columns.extend(workload.columns());
        template.columns.set(Field::RunId, format!("{:016x}", fastrand::u64(..)));
        let executor = Self {
            traffic,
            workload: Arc::new(workload),
            template,
            monitor,
            extent,
            best_rate: spec.load.may_lengthen.then_some(0.0).filter(|_| spec.shard.is_none()),
            limits: spec.load.limits.clone(),
            shard: spec.shard,
            examiner: None,
            events: events.clone(),
        };
        executor.announce();
        executor
    }

    fn announce(&self) {
        let columns = &self.template.columns;
        let known = |field| (!columns.get(field).is_null()).then(|| columns.get(field).to_string());
        self.events.report(Event::ServerIdentified {
            model: columns.get(Field::Model).to_string(),
            version: known(Field::Version),
            backend: known(Field::Backend),
            address: self.traffic.target.to_string(),
        });
    }

    /// Returns a row for each class of a mix, and sums them up in the row of the `whole`. The server's
    /// and the GPUs' readings are of the whole alone.
    fn class_rows(
        &self,
        of_step: &Record,
        requests: &[RequestRecord],
        window: Window,
        whole: &mut Record,
    ) -> Table {
        let classes = self.workload.classes().iter();
        let classes =
            Vec::from_iter(classes.map(|it| mix::Class { name: &it.name, limits: &it.limits }));
        if classes.is_empty() {
            return Table::default();
        }
        let measured = mix::by_class(requests, window, &classes, &self.limits);
        whole.extend(measured.whole);
        let row = |figures: Record| {
            let mut row = of_step.clone();
            row.extend(figures);
            self.template.row(row)
        };
        Table::concat(&Vec::from_iter(measured.classes.into_iter().map(row)))
    }

    /// Waits until the step is to begin, and returns how long it lasts. `None` if a shard has
    /// missed it.
    async fn get_ready(&mut self, place: Place) -> Option<Extent> {
        let Some(shard) = self.shard else {
            self.monitor.begin().await;
            return Some(self.extent);
        };
        let begins = shard.begins(place.number as u32, self.extent);
        let wait = || begins.duration_since(SystemTime::now()).unwrap_or_default();
        if wait() > shard::PAUSE {
            self.events.report(Event::ShardWaiting { place, wait: wait() });
        }
        tokio::time::sleep(wait().saturating_sub(HEAD_START)).await;
        self.monitor.begin().await;
        tokio::time::sleep(wait()).await;
        let late = begins.elapsed().unwrap_or_default();
        // Shards never talk, so they cannot agree on when the load is steady.
        let rest = shard::rest_of(Extent { warms_until_steady: false, ..self.extent }, late);
        if late > HEAD_START {
            self.events.report(Event::ShardLate { place, late, has_missed: rest.is_none() });
        }
        rest
    }

    async fn run_step(
        &mut self,
        load: Load,
        extent: Extent,
        place: Place,
        server_gone: impl Future<Output = ()>,
    ) -> Finished {
        let (number, started) = (place.number as u32, now());
        let share = self.shard.map_or(Share::WHOLE, |shard| shard.share(load, extent));
        let step =
            Step::new(self.traffic.clone(), self.workload.clone(), number, load, extent, share);
        // On a worker, the step waits in the same queue as its requests, and so can tell their lag.
        let task = JoinSet::from_iter([step.clone().run()]);
        let mut server_gone = std::pin::pin!(server_gone.fuse());
        let end_when_gone = async {
            (&mut server_gone).await;
            step.end_soon();
            std::future::pending::<std::convert::Infallible>().await
        };
        let queue = self.monitor.queue();
        let Measured { requests, window, health } = tokio::select! {
            mut finished = task.join_all() => finished.remove(0),
            never = progress::report(&step, load, place, queue, &self.events) => match never {},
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

        let mut row = (self.template.columns.clone())
            .with(Field::Step, number)
            .with(Field::StartedAt, started)
            .with(Field::Method, step.method());
        row.extend(load.columns());
        row.extend(health);
        let of_step = row.clone();
        row.extend(measure::summarize(&requests, window));
        if let Some(readings) = &readings {
            row.extend(readings.summarize());
            // The other shards would pass for other traffic. `merge` checks them all together.
            if self.shard.is_none() {
                row.extend(measure::cross_check(&requests, readings));
            }
        }
        row.extend(self.shard.map(Shard::columns).unwrap_or_default());
        if !self.limits.is_empty() {
            row.extend(measure::goodput(&requests, window, &row, &self.limits));
        }
        let classes = self.class_rows(&of_step, &requests, window, &mut row);
        let mut answers = Vec::new();
        let has_worked = row.number(Field::Successes) > Some(0.0) && !server_gone.is_terminated();
        if let Some(examiner) = self.examiner.as_ref().filter(|_| has_worked) {
            let concurrency = row.number(Field::MeasuredConcurrency).unwrap_or_default();
            let (traffic, workload) = (&self.traffic, &self.workload);
            let exam = Exam { examiner, traffic, workload, load, extent, concurrency, place };
            tokio::select! {
                graded = exam.run(&self.events) => answers = graded,
                () = server_gone => {}
            }
            if !answers.is_empty() {
                row.extend(measure::answers::summarize(examiner.name(), &answers));
            }
        }
        let row = self.template.row(row);
        let run_id = row.row(0).text(Field::RunId).unwrap_or_default().to_owned();
        readings.iter_mut().for_each(|readings| readings.run_id.clone_from(&run_id));
        Finished {
            row,
            classes,
            requests: StepRequests { run_id, step: number, window, requests },
            readings,
            answers,
            place,
        }
    }
}

//! Runs beside a step's requests: times the client itself, notes when the server is silent, and
//! ends the warm-up and the step when it is time.

use std::convert::Infallible;
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cpu_time::ProcessTime;
use servescope_results::measure::{Distribution, RequestRecord, SHORTEST_FREEZE};
use servescope_results::{Field, Record};
use tokio::time::{Instant, sleep_until};

use super::Length;
use super::enough::Enough;
use super::step::Step;

const TICK: Duration = Duration::from_millis(25);
/// A client that runs later than this cannot tell whether the server was silent meanwhile.
const LONGEST_LAG_TO_JUDGE: Duration = Duration::from_millis(250);
/// A timed step in which all of this many requests failed is not run to its end.
const HOPELESS_FAILURES: u32 = 20;
const HOPELESS_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Watch {
    lags_ms: Vec<f64>,
    cpu_at_start: Option<(Instant, ProcessTime)>,
    /// The stretch up to the last tick in which requests were in flight and none made progress.
    pause: Range<Duration>,
    /// The earlier ones that were long enough to be a freeze.
    long_pauses: Vec<Range<Duration>>,
    enough: Enough,
}

/// What was seen beside a step.
pub struct Watched {
    /// The columns on the client's own health.
    pub client: Record,
    pub pauses: Vec<Range<Duration>>,
    /// The requests that were taken from the step to judge its precision.
    pub requests: Vec<RequestRecord>,
}

impl Watch {
    /// A tick that comes late shows how long any request's work had to wait at that moment.
    pub async fn run(&mut self, step: &Step) -> Infallible {
        let clock = &step.clock;
        let mut tick = Duration::ZERO;
        while tick < clock.window().end {
            tick = clock.window().end.min(tick + TICK);
            sleep_until(clock.start + tick).await;
            let lag = (clock.start + tick).elapsed();
            self.follow_pause(step, tick, lag);
            step.end_warmup_when_due(self.pause.end - self.pause.start);

            let Some(measured) = tick.checked_sub(clock.warmup()) else { continue };
            self.lags_ms.push(lag.as_secs_f64() * 1e3);
            if self.cpu_at_start.is_none() {
                self.cpu_at_start = ProcessTime::try_now().ok().map(|cpu| (Instant::now(), cpu));
            }
            if is_hopeless(step, measured) || self.enough.is_measured(step, measured).await {
                step.end_soon();
            }
        }
        step.cut_off();
        std::future::pending().await
    }

    fn follow_pause(&mut self, step: &Step, tick: Duration, lag: Duration) {
        let is_silent = !step.clock.take_progress()
            && step.in_flight.load(Relaxed) > 0
            && lag < LONGEST_LAG_TO_JUDGE;
        self.pause.end = tick;
        if !is_silent {
            let pause = std::mem::replace(&mut self.pause, tick..tick);
            self.long_pauses.extend((pause.end - pause.start >= SHORTEST_FREEZE).then_some(pause));
        }
    }

    pub async fn finish(mut self) -> Watched {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get) as f64;
        let cpu = self.cpu_at_start.filter(|_| self.lags_ms.len() > 1).and_then(|(time, cpu)| {
            Some(100.0 * cpu.try_elapsed().ok()?.div_duration_f64(time.elapsed()) / cores)
        });
        let lags = Distribution::of(self.lags_ms);
        let client = Record::default()
            .with(Field::ClientLagMean, lags.mean())
            .with(Field::ClientLagP99, lags.quantile(0.99))
            .with(Field::ClientCpu, cpu);
        self.long_pauses.push(self.pause);
        Watched { client, pauses: self.long_pauses, requests: self.enough.into_requests().await }
    }
}

fn is_hopeless(step: &Step, measured: Duration) -> bool {
    matches!(step.extent.length, Length::Time(_))
        && measured >= HOPELESS_AFTER
        && step.failed.load(Relaxed) >= HOPELESS_FAILURES
        && step.succeeded.load(Relaxed) == 0
        && (step.in_flight.load(Relaxed) == 0 || !step.clock.has_seen_token.load(Relaxed))
}

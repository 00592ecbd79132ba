//! Runs beside a step's requests: times the client itself, and ends the step when it is time.

use std::convert::Infallible;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cpu_time::ProcessTime;
use servescope_results::measure::Distribution;
use servescope_results::{Field, Record};
use tokio::time::{Instant, sleep_until};

use super::step::{Length, Step};

const TICK: Duration = Duration::from_millis(25);
/// The estimates are looked at whenever the window has grown by a tenth, and by this at least.
const MIN_TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(500);
/// A timed step in which all of this many requests failed is not run to its end.
const HOPELESS_FAILURES: u32 = 20;
const HOPELESS_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Watch {
    lags_ms: Vec<f64>,
    cpu_at_start: Option<(Instant, ProcessTime)>,
}

impl Watch {
    /// A tick that comes late shows how long any request's work had to wait at that moment.
    pub async fn run(&mut self, step: &Step) -> Infallible {
        let clock = &step.clock;
        let (mut tick, mut next_look) = (Duration::ZERO, MIN_TIME_BETWEEN_LOOKS);
        while tick < clock.window().end {
            tick = clock.window().end.min(tick + TICK);
            sleep_until(clock.start + tick).await;
            let Some(measured) = tick.checked_sub(clock.warmup) else { continue };
            self.lags_ms.push((clock.start + tick).elapsed().as_secs_f64() * 1e3);
            if self.cpu_at_start.is_none() {
                self.cpu_at_start = ProcessTime::try_now().ok().map(|cpu| (Instant::now(), cpu));
            }
            let is_time_to_look = measured >= next_look;
            if is_time_to_look {
                next_look = measured + MIN_TIME_BETWEEN_LOOKS.max(measured / 10);
            }
            if is_hopeless(step, measured) || (is_time_to_look && is_precise(step)) {
                step.end_soon();
            }
        }
        step.cut_off();
        std::future::pending().await
    }

    pub fn columns(self) -> Record {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get) as f64;
        let cpu = self.cpu_at_start.filter(|_| self.lags_ms.len() > 1).and_then(|(time, cpu)| {
            Some(100.0 * cpu.try_elapsed().ok()?.div_duration_f64(time.elapsed()) / cores)
        });
        let lags = Distribution::of(self.lags_ms);
        Record::default()
            .with(Field::ClientLagMean, lags.mean())
            .with(Field::ClientLagP99, lags.quantile(0.99))
            .with(Field::ClientCpu, cpu)
    }
}

fn is_hopeless(step: &Step, measured: Duration) -> bool {
    matches!(step.extent.length, Length::Time(_))
        && measured >= HOPELESS_AFTER
        && step.failed.load(Relaxed) >= HOPELESS_FAILURES
        && step.succeeded.load(Relaxed) == 0
        && (step.in_flight.load(Relaxed) == 0 || !step.clock.has_seen_token.load(Relaxed))
}

fn is_precise(step: &Step) -> bool {
    step.extent.precision.is_some_and(|precision| {
        let requests = step.requests();
        let ended: Vec<_> = requests.iter().filter(|r| r.ended >= step.clock.warmup).collect();
        precision.is_reached(&ended, step.load.is_open_loop())
    })
}

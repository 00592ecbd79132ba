//! Puts a step's load on again, unmeasured, and has the graded questions asked beside it. They
//! come after the measurement, so that they cannot change its figures.

use std::cell::Cell;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use servescope_results::measure::answers::GradedAnswer;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::progress::{REPORT_EVERY, ReportsEnd};
use super::shard::Share;
use super::step::Step;
use super::{Extent, Length, Load, Phase, Place, RecentFigures, StepProgress, Traffic};
use crate::engine::quality::Examiner;
use crate::engine::workload::Workload;
use crate::engine::{Event, Events};

/// Questions are asked this many at a time, or a quarter of the load if that is more, up to a limit.
const AT_ONCE: (usize, usize) = (8, 64);
/// The questions begin once this share of the measured concurrency is in flight.
const FULL_LOAD: f64 = 0.9;
const LONGEST_WAIT_FOR_LOAD: Duration = Duration::from_secs(60);
/// The streams start over half of this time.
const WARMUP: Duration = Duration::from_secs(2);
/// Far longer than any questions take.
const LENGTH: Duration = Duration::from_secs(24 * 3600);
/// Added to a step's number, so that the load's prompts are not those that were just measured.
const UNMEASURED: u32 = 1 << 31;

pub struct Exam<'a> {
    pub examiner: &'a Examiner,
    pub traffic: &'a Arc<Traffic>,
    pub workload: &'a Arc<Workload>,
    pub load: Load,
    /// That of the measured step.
    pub extent: Extent,
    /// The requests that the measured step had in flight.
    pub concurrency: f64,
    pub place: Place,
}

impl Exam<'_> {
    pub async fn run(&self, events: &Events) -> Vec<GradedAnswer> {
        let (is_loaded, asked) = (Cell::new(false), Cell::new(0));
        let ask = async {
            let began = Instant::now();
            while !is_loaded.get() && began.elapsed() < LONGEST_WAIT_FOR_LOAD {
                sleep(Duration::from_millis(10)).await;
            }
            let at_once = (self.concurrency as usize / 4).clamp(AT_ONCE.0, AT_ONCE.1);
            self.examiner.examine(at_once, &asked).await
        };
        tokio::select! {
            answers = ask => answers,
            never = self.hold_load(&is_loaded) => match never {},
            never = self.report(&asked, events) => match never {},
        }
    }

    /// A trace ends by itself, and is then replayed again.
    async fn hold_load(&self, is_loaded: &Cell<bool>) -> Infallible {
        let extent = match self.load {
            Load::Trace { .. } => self.extent,
            _ => Extent {
                warmup: WARMUP,
                warms_until_steady: false,
                length: Length::Time(LENGTH),
                precision: None,
            },
        };
        let mut number = UNMEASURED | (self.place.number as u32) << 12;
        loop {
            let step = Step::new(
                self.traffic.clone(),
                self.workload.clone(),
                number,
                self.load,
                extent,
                Share::WHOLE,
            );
            let mut task = JoinSet::from_iter([step.clone().run()]);
            while task.try_join_next().is_none() {
                let is_full = f64::from(step.in_flight.load(Relaxed))
                    >= (FULL_LOAD * self.concurrency).floor();
                let has_ramped =
                    self.load.is_open_loop() || step.clock.start.elapsed() >= extent.ramp();
                is_loaded.set(is_loaded.get() || (is_full && has_ramped));
                sleep(Duration::from_millis(10)).await;
            }
            number = number.wrapping_add(1);
        }
    }

    async fn report(&self, asked: &Cell<usize>, events: &Events) -> Infallible {
        let (_reports_end, began) = (ReportsEnd(events), Instant::now());
        loop {
            events.report(Event::StepProgress(StepProgress {
                place: self.place,
                load: self.load,
                elapsed: began.elapsed(),
                phase: Phase::Grading { asked: asked.get(), questions: self.examiner.count() },
                recent: RecentFigures::default(),
            }));
            sleep(REPORT_EVERY).await;
        }
    }
}

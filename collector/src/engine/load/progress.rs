//! Reports how far a step has come, several times a second.

use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::sync::watch;

use super::recent::RecentFigures;
use super::step::Step;
use super::{Length, Load, Place};
use crate::engine::{Event, Events};
use crate::protocol::OPEN_END;

pub const REPORT_EVERY: Duration = Duration::from_millis(200);
const AVERAGED_OVER: Duration = Duration::from_secs(5);

/// A step that is in flight.
#[derive(Clone, Copy, Debug)]
pub struct StepProgress {
    pub place: Place,
    pub load: Load,
    /// Since the step began, warm-up included.
    pub elapsed: Duration,
    pub phase: Phase,
    pub recent: RecentFigures,
}

/// What a step is doing.
#[derive(Clone, Copy, Debug)]
pub enum Phase {
    /// `left` is unknown while the warm-up waits for the load to be steady.
    WarmingUp { left: Option<Duration> },
    /// `fraction` is how much of the measurement is done, and `left` what remains of it.
    Measuring { succeeded: u32, failed: u32, fraction: f64, left: Length },
    /// The measurement is over, and `asked` of the graded questions are too.
    Grading { asked: usize, questions: usize },
}

/// Reports [`Event::StepEnded`] however the step ends, even if it is dropped at Ctrl-C.
pub struct ReportsEnd<'a>(pub &'a Events);

impl Drop for ReportsEnd<'_> {
    fn drop(&mut self) {
        self.0.report(Event::StepEnded);
    }
}

/// Runs until it is dropped. `queue` is the server's, as last read.
pub async fn report(
    step: &Step,
    load: Load,
    place: Place,
    queue: watch::Receiver<Option<f64>>,
    events: &Events,
) -> Infallible {
    let _reports_end = ReportsEnd(events);
    let mut in_flight = 0.0;
    loop {
        let elapsed = step.clock.start.elapsed();
        let now_in_flight = f64::from(step.in_flight.load(Relaxed));
        // Under a rate, the requests in flight come and go.
        let weight = if load.is_open_loop() {
            REPORT_EVERY.div_duration_f64(elapsed.clamp(REPORT_EVERY, AVERAGED_OVER))
        } else {
            1.0
        };
        in_flight += weight * (now_in_flight - in_flight);
        let recent = RecentFigures {
            queue: *queue.borrow(),
            ..step.recent_requests().figures(elapsed, in_flight)
        };
        let progress = StepProgress { place, load, elapsed, phase: phase(step, elapsed), recent };
        events.report(Event::StepProgress(progress));
        tokio::time::sleep(REPORT_EVERY).await;
    }
}

fn phase(step: &Step, elapsed: Duration) -> Phase {
    let window = step.clock.window();
    if window.start == OPEN_END {
        return Phase::WarmingUp { left: None };
    }
    let Some(measured) = elapsed.checked_sub(window.start) else {
        return Phase::WarmingUp { left: Some(window.start.saturating_sub(elapsed)) };
    };
    let (succeeded, failed) = (step.succeeded.load(Relaxed), step.failed.load(Relaxed));
    let (fraction, left) = match step.extent.length {
        Length::Time(length) => {
            (measured.div_duration_f64(length), Length::Time(window.end.saturating_sub(elapsed)))
        }
        Length::Requests(wanted) => {
            let ended = succeeded + failed;
            (f64::from(ended) / f64::from(wanted), Length::Requests(wanted.saturating_sub(ended)))
        }
    };
    Phase::Measuring { succeeded, failed, fraction, left }
}

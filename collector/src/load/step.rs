//! One load step: its clock, which of its requests are measured, and when it ends.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use servescope_results::measure::{Outcome, RequestRecord, Sample, Window};
use tokio::time::Instant;

use super::arrivals::Arrivals;
use super::traffic::Traffic;
use super::{closed_loop, open_loop};
use crate::http::Client;
use crate::openai::StepClock;

/// How hard a step drives the server.
#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// Each stream sends its next request as the last one ends.
    Streams(u32),
    /// Requests are due whatever the server does, with at most `cap` in flight.
    Rate { per_second: f64, arrivals: Arrivals, cap: Option<u32> },
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Streams(streams) => write!(f, "concurrency {streams}"),
            Self::Rate { per_second, .. } => write!(f, "{per_second} requests/s"),
        }
    }
}

/// How much of a step is measured.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Time(Duration),
    Requests(u32),
}

pub struct Step {
    pub(super) traffic: Arc<Traffic>,
    load: Load,
    pub length: Length,
    pub clock: StepClock,
    measured_requests_claimed: AtomicU32,
    pub succeeded: AtomicU32,
    pub failed: AtomicU32,
}

impl Step {
    /// The step's clock starts now.
    pub fn new(traffic: Arc<Traffic>, load: Load, warmup: Duration, length: Length) -> Arc<Self> {
        let end = match length {
            Length::Time(duration) => warmup + duration,
            Length::Requests(_) => Duration::MAX,
        };
        let clock = StepClock {
            start: Instant::now(),
            window: warmup..end,
            timeout: traffic.workload.timeout,
        };
        Arc::new(Self {
            traffic,
            load,
            length,
            clock,
            measured_requests_claimed: AtomicU32::new(0),
            succeeded: AtomicU32::new(0),
            failed: AtomicU32::new(0),
        })
    }

    /// Dropping the future cancels every request.
    pub async fn run(self: &Arc<Self>) -> (Vec<RequestRecord>, Window) {
        let requests = match self.load {
            Load::Streams(streams) => closed_loop::run(self, streams).await,
            Load::Rate { per_second, arrivals, cap } => {
                open_loop::run(self, arrivals.due_times(per_second, fastrand::u64(..)), cap).await
            }
        };
        let start = self.clock.window.start;
        let window = match self.length {
            Length::Time(_) => {
                Window { start, end: self.clock.window.end, sample: Sample::EndedInside }
            }
            Length::Requests(_) => {
                let end = requests.iter().map(|request| request.ended).max().unwrap_or(start);
                Window { start, end, sample: Sample::BegunInside }
            }
        };
        (requests, window)
    }

    /// The `method` column.
    pub fn method(&self) -> String {
        let pacing = match self.load {
            Load::Rate { arrivals, .. } => format!("open loop, {} arrivals", arrivals.name()),
            Load::Streams(_) if self.clock.window.start.is_zero() => {
                "closed loop, simultaneous start".into()
            }
            Load::Streams(_) => "closed loop, staggered start".into(),
        };
        match self.length {
            Length::Time(_) => pacing + ", timed window",
            Length::Requests(_) => pacing + ", fixed request count",
        }
    }

    /// When requests still running are cancelled.
    pub(super) fn cut_off(&self) -> Option<Instant> {
        matches!(self.length, Length::Time(_)).then(|| self.clock.start + self.clock.window.end)
    }

    /// Whether the step wants another request that begins at this time.
    pub(super) fn claim_request(&self, begins: Duration) -> bool {
        match self.length {
            _ if begins < self.clock.window.start => true,
            Length::Time(_) => begins < self.clock.window.end,
            Length::Requests(wanted) => {
                self.measured_requests_claimed.fetch_add(1, Relaxed) < wanted
            }
        }
    }

    /// Sends a request that was claimed for the time `claimed`, and counts it for the display.
    pub(super) async fn send(&self, client: &mut Client, claimed: Duration) -> RequestRecord {
        let mut request = self.traffic.send(client, &self.clock, self.cut_off()).await;
        let window_start = self.clock.window.start;
        match self.load {
            Load::Rate { .. } => request.due = Some(claimed),
            // The warm-up may have ended while the prompt was being made.
            Load::Streams(_) if claimed < window_start && request.sent >= window_start => {
                request.sent = claimed
            }
            Load::Streams(_) => {}
        }
        let counted_from = if self.cut_off().is_some() { request.ended } else { claimed };
        if counted_from >= window_start {
            match request.outcome {
                Outcome::Success => self.succeeded.fetch_add(1, Relaxed),
                Outcome::Failed(_) => self.failed.fetch_add(1, Relaxed),
                Outcome::Unfinished => 0,
            };
        }
        request
    }
}

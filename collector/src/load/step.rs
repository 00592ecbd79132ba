//! One load step: a number of streams, each sending its next request as the last one ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use servescope_results::measure::{Outcome, RequestRecord, Sample, Window};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};

use super::traffic::Traffic;
use crate::http::Client;
use crate::openai::StepClock;

/// A stream whose requests keep failing waits this long between them. A server that refuses at
/// once would otherwise be sent millions.
const PAUSE_WHILE_FAILING: Duration = Duration::from_millis(100);
const FAILURES_BEFORE_PAUSE: u32 = 3;

/// How much of a step is measured.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Time(Duration),
    Requests(u32),
}

pub struct Step {
    traffic: Arc<Traffic>,
    concurrency: u32,
    pub length: Length,
    pub clock: StepClock,
    measured_requests_sent: AtomicU32,
    pub succeeded: AtomicU32,
    pub failed: AtomicU32,
}

impl Step {
    /// The step's clock starts now.
    pub fn new(
        traffic: Arc<Traffic>,
        concurrency: u32,
        warmup: Duration,
        length: Length,
    ) -> Arc<Self> {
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
            concurrency,
            length,
            clock,
            measured_requests_sent: AtomicU32::new(0),
            succeeded: AtomicU32::new(0),
            failed: AtomicU32::new(0),
        })
    }

    /// Dropping the future cancels every request.
    pub async fn run(self: &Arc<Self>) -> (Vec<RequestRecord>, Window) {
        let streams: JoinSet<_> =
            (0..self.concurrency).map(|index| self.clone().stream(index)).collect();
        let requests: Vec<RequestRecord> = streams.join_all().await.into_iter().flatten().collect();
        let start = self.clock.window.start;
        let window = match self.length {
            Length::Time(_) => {
                Window { start, end: self.clock.window.end, sample: Sample::EndedInside }
            }
            Length::Requests(_) => {
                let end = requests.iter().map(|request| request.ended).max().unwrap_or(start);
                Window { start, end, sample: Sample::SentInside }
            }
        };
        (requests, window)
    }

    /// The `method` column.
    pub fn method(&self) -> String {
        let start = if self.clock.window.start.is_zero() { "simultaneous" } else { "staggered" };
        let end = match self.length {
            Length::Time(_) => "timed window",
            Length::Requests(_) => "fixed request count",
        };
        format!("closed loop, {start} start, {end}")
    }

    async fn stream(self: Arc<Self>, index: u32) -> Vec<RequestRecord> {
        // Streams that start together stay in lockstep, and queue behind each other's prompts.
        let delay = self.clock.window.start * index / self.concurrency / 2;
        if !delay.is_zero() {
            sleep_until(self.clock.start + delay).await;
        }
        let cut_off = match self.length {
            Length::Time(_) => Some(self.clock.start + self.clock.window.end),
            Length::Requests(_) => None,
        };
        let mut client = Client::new(self.traffic.target.clone());
        let (mut requests, mut failures_in_a_row) = (Vec::new(), 0);
        while let Some(is_measured) = self.claim_request() {
            let mut request = self.traffic.send(&mut client, &self.clock, cut_off).await;
            if !is_measured {
                // Warm-up may have ended while the prompt was being made.
                request.sent = request.sent.min(self.clock.window.start - Duration::from_nanos(1));
            }
            self.count(&request, is_measured);
            failures_in_a_row = if request.failure().is_some() { failures_in_a_row + 1 } else { 0 };
            requests.push(request);
            if failures_in_a_row >= FAILURES_BEFORE_PAUSE {
                sleep(PAUSE_WHILE_FAILING).await;
            }
        }
        requests
    }

    /// Whether the next request is sent after the warm-up, or `None` when the step needs no more.
    fn claim_request(&self) -> Option<bool> {
        let elapsed = self.clock.start.elapsed();
        match self.length {
            _ if elapsed < self.clock.window.start => Some(false),
            Length::Time(_) => (elapsed < self.clock.window.end).then_some(true),
            Length::Requests(wanted) => {
                (self.measured_requests_sent.fetch_add(1, Relaxed) < wanted).then_some(true)
            }
        }
    }

    fn count(&self, request: &RequestRecord, is_measured: bool) {
        let is_timed = matches!(self.length, Length::Time(_));
        if is_measured || (is_timed && request.ended >= self.clock.window.start) {
            match request.outcome {
                Outcome::Success => self.succeeded.fetch_add(1, Relaxed),
                Outcome::Failed(_) => self.failed.fetch_add(1, Relaxed),
                Outcome::Unfinished => 0,
            };
        }
    }
}

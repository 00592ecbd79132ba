//! A step's times, which requests are recorded against.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use tokio::time::Instant;

/// The end of a window whose end is not known yet: beyond any step, and yet fit for a timer.
pub const OPEN_END: Duration = Duration::from_secs(3 * 365 * 24 * 3600);

#[derive(Debug)]
pub struct StepClock {
    pub start: Instant,
    pub warmup: Duration,
    end_nanos: AtomicU64,
    /// The longest wait for a first or next token.
    pub timeout: Duration,
    pub has_seen_token: AtomicBool,
}

impl StepClock {
    /// It starts now.
    pub fn new(window: Range<Duration>, timeout: Duration) -> Self {
        let end_nanos = AtomicU64::new(window.end.as_nanos() as u64);
        Self {
            start: Instant::now(),
            warmup: window.start,
            end_nanos,
            timeout,
            has_seen_token: false.into(),
        }
    }

    pub fn window(&self) -> Range<Duration> {
        self.warmup..Duration::from_nanos(self.end_nanos.load(Relaxed))
    }

    /// Closes the window at this time, unless it closes sooner anyway.
    pub fn end_by(&self, end: Duration) {
        self.end_nanos.fetch_min(end.max(self.warmup).as_nanos() as u64, Relaxed);
    }
}

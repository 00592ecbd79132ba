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
    warmup_nanos: AtomicU64,
    end_nanos: AtomicU64,
    /// The longest wait for a first or next token.
    pub timeout: Duration,
    pub has_seen_token: AtomicBool,
    has_progress: AtomicBool,
}

impl StepClock {
    /// It starts now.
    pub fn new(window: Range<Duration>, timeout: Duration) -> Self {
        let end_nanos = AtomicU64::new(window.end.as_nanos() as u64);
        Self {
            start: Instant::now(),
            warmup_nanos: AtomicU64::new(window.start.as_nanos() as u64),
            end_nanos,
            timeout,
            has_seen_token: false.into(),
            has_progress: false.into(),
        }
    }

    /// It is [`OPEN_END`] while a warm-up waits for the load to become steady.
    pub fn warmup(&self) -> Duration {
        Duration::from_nanos(self.warmup_nanos.load(Relaxed))
    }

    pub fn end_warmup_at(&self, end: Duration) {
        self.warmup_nanos.store(end.as_nanos() as u64, Relaxed);
    }

    /// A stream got a token, or ended. Reading first keeps the cores from fighting over the flag.
    pub fn note_progress(&self) {
        if !self.has_progress.load(Relaxed) {
            self.has_progress.store(true, Relaxed);
        }
    }

    /// Whether any stream has made progress since the last call.
    pub fn take_progress(&self) -> bool {
        self.has_progress.swap(false, Relaxed)
    }

    pub fn window(&self) -> Range<Duration> {
        self.warmup()..Duration::from_nanos(self.end_nanos.load(Relaxed))
    }

    /// Closes the window at this time, unless it closes sooner anyway.
    pub fn end_by(&self, end: Duration) {
        self.end_nanos.fetch_min(end.max(self.warmup()).as_nanos() as u64, Relaxed);
    }
}

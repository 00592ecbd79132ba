//! Decides when a stream may be read in batches. Waking for each token is most of what a client
//! costs, and no figure needs the time of a token in the middle of a stream.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use servescope_results::measure::Failure;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::net::{Batch, Head, Progress, Receiver};
use crate::protocol::{Pace, ReplyReader, StepClock};

const LONGEST_BATCH: Duration = Duration::from_millis(500);
/// Batches end this long before the window opens or closes, so that none lies across its edge.
const EDGE_MARGIN: Duration = Duration::from_millis(50);
/// How far ahead a window's end must be set for every batch to see it coming.
pub const NOTICE: Duration = LONGEST_BATCH.saturating_add(EDGE_MARGIN);
/// Batches end on this grid, so that many share one wake-up.
const GRID_MS: u64 = 10;
/// A batch is at most this fraction of its stream's age, so that short streams are hardly delayed.
const AGE_DIVISOR: u32 = 2;
/// The first few chunks show the pace, and the last few are read one by one.
const UNBATCHED_CHUNKS: f64 = 5.0;
const MOST_BYTES: usize = 32 << 10;

/// What a step has learnt of how its streams end.
#[derive(Default)]
pub struct Batching {
    /// An end that nobody expected may be noticed late, so the first one ends every batch of the step.
    has_seen_early_end: AtomicBool,
    early_end: Notify,
    has_batched: AtomicBool,
}

impl Batching {
    pub fn is_possible(&self) -> bool {
        !self.has_seen_early_end.load(Relaxed)
    }

    pub fn has_batched(&self) -> bool {
        self.has_batched.load(Relaxed)
    }

    /// Wakes the task that waits on it when batching stops, and never ends.
    pub async fn wake_on_stop(&self) -> Infallible {
        self.early_end.notified().await;
        std::future::pending().await
    }

    fn stop(&self) {
        if !self.has_seen_early_end.swap(true, Relaxed) {
            self.early_end.notify_waiters();
        }
    }

    /// The batch to wait for next, as its bytes and its end.
    fn plan(&self, pace: Pace, clock: &StepClock, now: Duration) -> Option<(usize, Duration)> {
        let wait = (now.saturating_sub(pace.sent) / AGE_DIVISOR).min(LONGEST_BATCH);
        let window = clock.window();
        let edge = if now <= window.start { window.start } else { window.end };
        let until = (now + wait).min(edge.saturating_sub(EDGE_MARGIN));
        let until = Duration::from_millis(until.as_millis() as u64 / GRID_MS * GRID_MS);
        let is_worthwhile = pace.chunks.min(pace.chunks_left) >= UNBATCHED_CHUNKS
            && until >= now + pace.gap * 2
            // A stream that has stalled is watched closely, so that its time-out is exact.
            && now < pace.last_token + LONGEST_BATCH
            && clock.timeout > LONGEST_BATCH * 2;
        // Half of what is left, in case later chunks are shorter. A power of two seldom changes.
        let bytes = ((pace.chunks_left * pace.bytes_per_chunk / 2.0) as usize).clamp(1, MOST_BYTES);
        is_worthwhile.then_some((1 << bytes.ilog2(), until))
    }
}

/// Reads a stream, in batches where that changes no figure.
pub struct BatchingReader<'a> {
    reader: Box<dyn ReplyReader + 'a>,
    batching: &'a Batching,
    /// The chunks that were last thought to be still to come.
    foreseen_chunks: f64,
}

impl<'a> BatchingReader<'a> {
    pub fn new(reader: Box<dyn ReplyReader + 'a>, batching: &'a Batching) -> Self {
        Self { reader, batching, foreseen_chunks: 0.0 }
    }

    /// `has_ended` is false for a stream that the step's end cut off.
    pub fn into_reader(self, has_ended: bool) -> Box<dyn ReplyReader + 'a> {
        if has_ended && self.foreseen_chunks >= UNBATCHED_CHUNKS {
            self.batching.stop();
        }
        self.reader
    }
}

impl Receiver for BatchingReader<'_> {
    fn head(&mut self, head: Head) {
        self.reader.head(head);
    }

    fn body(&mut self, bytes: &[u8], arrived: Instant) -> Result<Progress, Failure> {
        self.reader.body(bytes, arrived)
    }

    fn deadline(&self) -> Instant {
        self.reader.deadline()
    }

    fn resending(&mut self) {
        self.reader.resending();
    }

    fn may_batch(&self) -> bool {
        self.batching.is_possible()
    }

    fn next_batch(&mut self) -> Option<Batch> {
        let clock = self.reader.clock();
        let pace = self.reader.pace().filter(|pace| pace.chunks_left > 0.0)?;
        self.foreseen_chunks = pace.chunks_left;
        if self.reader.times_every_chunk() {
            return None;
        }

        let (bytes, until) = self.batching.plan(pace, clock, clock.start.elapsed())?;
        if !self.batching.has_batched() {
            self.batching.has_batched.store(true, Relaxed);
        }
        Some(Batch { bytes, until: clock.start + until })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// How long a stream of 20 ms tokens, sent at 0, is left unread. The window is 10 to 20 s.
    fn wait_at(batching: &Batching, now_ms: u32, chunks_left: f64) -> Option<Duration> {
        let clock = StepClock::new(MS * 10_000..MS * 20_000, MS * 60_000);
        let now = MS * now_ms;
        let pace = Pace {
            sent: Duration::ZERO,
            last_token: now,
            gap: MS * 20,
            chunks: f64::from(now_ms / 20),
            chunks_left,
            bytes_per_chunk: 200.0,
        };
        let (bytes, until) = batching.plan(pace, &clock, now)?;
        assert!(bytes as f64 <= chunks_left * 100.0);
        Some(until - now)
    }

    #[test]
    fn batches_grow_with_a_streams_age_up_to_the_limit() {
        let batching = Batching::default();
        let waits = [40, 400, 1000, 15_000].map(|now| wait_at(&batching, now, 100.0));
        assert_eq!(waits, [None, Some(MS * 200), Some(MS * 500), Some(MS * 500)]);
    }

    #[test]
    fn no_batch_holds_a_streams_end_or_an_edge_of_the_window() {
        let batching = Batching::default();
        assert_eq!(wait_at(&batching, 15_000, 3.0), None);
        let waits = [9800, 9950, 10_010, 19_800, 19_990].map(|now| wait_at(&batching, now, 100.0));
        assert_eq!(waits, [Some(MS * 150), None, Some(MS * 500), Some(MS * 150), None]);
    }
}

//! A number of streams, each sending its next request as the last one ends.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinSet, yield_now};
use tokio::time::{sleep, sleep_until};

use super::step::Step;

/// A stream whose requests keep failing waits this long between them. A server that refuses at
/// once would otherwise be sent millions.
const PAUSE_WHILE_FAILING: Duration = Duration::from_millis(100);
const FAILURES_BEFORE_PAUSE: u32 = 3;

pub async fn run(step: &Arc<Step>, streams: u32) {
    let mut running = JoinSet::new();
    for index in step.share.pick(0..streams) {
        // Streams that start together stay in lockstep, and queue behind each other's prompts.
        let delay = step.extent.ramp() * index / streams;
        if delay > step.clock.start.elapsed() {
            sleep_until(step.clock.start + delay).await;
        }
        running.spawn(stream(step.clone(), index));
        // A request's time runs while it connects, so it must not wait behind a thousand others.
        yield_now().await;
    }
    running.join_all().await;
}

async fn stream(step: Arc<Step>, index: u32) {
    let (mut user, mut failures_in_a_row) = (step.new_stream(index), 0);
    while let Some(claim) = step.claim(step.clock.start.elapsed()) {
        let has_failed = step.send(&mut user, claim).await;
        failures_in_a_row = if has_failed { failures_in_a_row + 1 } else { 0 };
        if failures_in_a_row >= FAILURES_BEFORE_PAUSE {
            sleep(PAUSE_WHILE_FAILING).await;
        }
    }
}

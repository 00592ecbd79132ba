//! A number of streams, each sending its next request as the last one ends.

use std::sync::Arc;
use std::time::Duration;

use servescope_results::measure::RequestRecord;
use tokio::task::JoinSet;
use tokio::time::{sleep, sleep_until};

use super::step::Step;
use crate::http::Client;

/// A stream whose requests keep failing waits this long between them. A server that refuses at
/// once would otherwise be sent millions.
const PAUSE_WHILE_FAILING: Duration = Duration::from_millis(100);
const FAILURES_BEFORE_PAUSE: u32 = 3;

pub async fn run(step: &Arc<Step>, streams: u32) -> Vec<RequestRecord> {
    // Streams that start together stay in lockstep, and queue behind each other's prompts.
    let delay = |index| step.clock.window.start * index / streams / 2;
    let streams: JoinSet<_> =
        (0..streams).map(|index| stream(step.clone(), delay(index))).collect();
    streams.join_all().await.into_iter().flatten().collect()
}

async fn stream(step: Arc<Step>, delay: Duration) -> Vec<RequestRecord> {
    if !delay.is_zero() {
        sleep_until(step.clock.start + delay).await;
    }
    let mut client = Client::new(step.traffic.target.clone());
    let (mut requests, mut failures_in_a_row) = (Vec::new(), 0);
    while let now = step.clock.start.elapsed()
        && step.claim_request(now)
    {
        let request = step.send(&mut client, now).await;
        failures_in_a_row = if request.failure().is_some() { failures_in_a_row + 1 } else { 0 };
        requests.push(request);
        if failures_in_a_row >= FAILURES_BEFORE_PAUSE {
            sleep(PAUSE_WHILE_FAILING).await;
        }
    }
    requests
}

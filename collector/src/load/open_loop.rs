//! Requests sent when they are due, however many are still running.

use std::sync::Arc;
use std::time::Duration;

use servescope_results::measure::RequestRecord;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, sleep_until};

use super::step::Step;
use crate::http::Client;

/// Beyond this a server that never answers would exhaust the client's ports.
const DEFAULT_CAP: u32 = 20_000;

#[derive(Default)]
struct Finished {
    requests: Vec<RequestRecord>,
    /// The most recently used last, since that connection is the likeliest to be open.
    idle_clients: Vec<Client>,
}

impl Finished {
    fn add(&mut self, task: Result<(RequestRecord, Client), JoinError>) {
        let (request, client) =
            task.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        self.requests.push(request);
        self.idle_clients.push(client);
    }
}

pub async fn run(
    step: &Arc<Step>,
    due_times: impl Iterator<Item = Duration>,
    cap: Option<u32>,
) -> Vec<RequestRecord> {
    let (mut running, mut finished) = (JoinSet::new(), Finished::default());
    for due in due_times.take_while(|&due| step.claim_request(due)) {
        sleep_until(step.clock.start + due).await;
        while let Some(task) = running.try_join_next() {
            finished.add(task);
        }
        if running.len() >= cap.unwrap_or(DEFAULT_CAP) as usize
            && let Some(task) = running.join_next().await
        {
            finished.add(task);
        }
        if step.cut_off().is_some_and(|cut_off| Instant::now() >= cut_off) {
            // It waited for a place until the step ended.
            let end = step.clock.window.end;
            finished.requests.push(RequestRecord {
                due: Some(due),
                sent: end,
                ended: end,
                ..RequestRecord::default()
            });
            continue;
        }
        let mut client =
            finished.idle_clients.pop().unwrap_or_else(|| Client::new(step.traffic.target.clone()));
        let step = step.clone();
        running.spawn(async move { (step.send(&mut client, due).await, client) });
    }
    while let Some(task) = running.join_next().await {
        finished.add(task);
    }
    // The window is as long as it says, even if nothing more is due in it.
    if let Some(cut_off) = step.cut_off() {
        sleep_until(cut_off).await;
    }
    finished.requests
}

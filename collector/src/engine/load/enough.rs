//! Asks now and then whether a step has measured enough, without holding up its requests.
//!
//! The answer sorts every request so far. So the finished requests are moved out of the step, which
//! costs nothing, and are judged on a thread of their own.

use std::time::Duration;

use servescope_results::measure::RequestRecord;
use tokio::task::{JoinHandle, spawn_blocking};

use super::step::Step;

/// The estimates are looked at whenever the window has grown by a tenth, and by this at least.
const MIN_TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Enough {
    last_look: Duration,
    requests: Vec<RequestRecord>,
    /// While it runs, it has the requests. It gives them back with its answer.
    look: Option<JoinHandle<(Vec<RequestRecord>, bool)>>,
}

impl Enough {
    /// Returns at once, with the answer of a look that has ended since the last call.
    pub async fn is_measured(&mut self, step: &Step, measured: Duration) -> bool {
        let Some(precision) = step.extent.precision else { return false };
        if let Some(look) = &self.look {
            return look.is_finished() && self.end_look().await;
        }
        if measured >= self.last_look + MIN_TIME_BETWEEN_LOOKS.max(self.last_look / 10) {
            self.last_look = measured;
            let (mut all, mut new) = (std::mem::take(&mut self.requests), step.take_requests());
            let (warmup, is_open_loop) = (step.clock.warmup(), step.load.is_open_loop());
            self.look = Some(spawn_blocking(move || {
                all.append(&mut new);
                let ended: Vec<_> = all.iter().filter(|request| request.ended >= warmup).collect();
                let is_reached = precision.is_reached(&ended, is_open_loop);
                (all, is_reached)
            }));
        }
        false
    }

    async fn end_look(&mut self) -> bool {
        // The handle stays in place while it is awaited, so that a cancellation loses no request.
        let Some(look) = &mut self.look else { return false };
        let (requests, is_reached) =
            look.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()));
        (self.requests, self.look) = (requests, None);
        is_reached
    }

    pub async fn into_requests(mut self) -> Vec<RequestRecord> {
        self.end_look().await;
        self.requests
    }
}

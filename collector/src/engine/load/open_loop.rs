//! Requests sent when they are due, however many are still running.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{JoinError, JoinSet};
use tokio::time::sleep_until;

use super::Length;
use super::step::{Step, User};
use crate::protocol::OPEN_END;

/// Beyond this a server that never answers would exhaust the client's ports.
const DEFAULT_CAP: u32 = 20_000;
/// Timers fire up to this late, which would be charged to the server. So they are set early, and a
/// request that goes before it is due is timed from when it went.
const TIMER_SLACK: Duration = Duration::from_millis(2);

/// Users with no request in flight.
#[derive(Default)]
struct Idle {
    /// These go first, in turn.
    in_conversation: VecDeque<User>,
    /// The most recent last, since that connection is the likeliest to be open.
    free: Vec<User>,
}

impl Idle {
    fn add(&mut self, task: Result<User, JoinError>) {
        match task.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic())) {
            user if user.is_in_conversation() => self.in_conversation.push_back(user),
            user => self.free.push(user),
        }
    }

    fn take(&mut self) -> Option<User> {
        self.in_conversation.pop_front().or_else(|| self.free.pop())
    }
}

pub async fn run(step: &Arc<Step>, due_times: impl Iterator<Item = Duration>, cap: Option<u32>) {
    let cap = cap
        .map_or_else(|| DEFAULT_CAP.min(crate::net::most_connections()), |cap| step.share.of(cap));
    let (mut running, mut idle) = (JoinSet::new(), Idle::default());
    for due in step.share.pick(due_times) {
        // Whether a request counts depends on when the warm-up ends, so that must be known first.
        if step.clock.warmup() == OPEN_END {
            wait_until(step, due).await;
        }
        let Some(claim) = step.claim(due) else { break };
        // A count of requests has no end in time, so it must not wait out a warm-up's backlog.
        let warmup = step.clock.warmup();
        let is_stale = claim.at < warmup && step.clock.start.elapsed() > warmup;
        if is_stale
            && running.len() >= cap as usize
            && matches!(step.extent.length, Length::Requests(_))
        {
            continue;
        }
        wait_until(step, due).await;
        while let Some(task) = running.try_join_next() {
            idle.add(task);
        }
        if running.len() >= cap as usize
            && let Some(task) = running.join_next().await
        {
            idle.add(task);
        }
        let end = step.clock.window().end;
        if step.clock.start.elapsed() < end {
            let (step, mut user) = (step.clone(), idle.take().unwrap_or_else(|| step.new_user()));
            running.spawn(async move {
                step.send(&mut user, claim).await;
                while let Some(next) = step.claim_next_turn(&user, claim) {
                    wait_until(&step, next.at).await;
                    if step.clock.start.elapsed() >= step.clock.window().end {
                        return step.new_user();
                    }
                    step.send(&mut user, next).await;
                }
                user
            });
        } else if claim.is_cool_down {
            break;
        } else if claim.at < end {
            step.record_unsent(claim);
        }
    }
    running.join_all().await;
}

async fn wait_until(step: &Step, due: Duration) {
    let wake = due.saturating_sub(TIMER_SLACK);
    if wake > step.clock.start.elapsed() {
        tokio::select! {
            () = sleep_until(step.clock.start + wake) => {}
            () = step.over() => {}
        }
    } else {
        // A request's time runs while it connects, so it must not wait behind a whole burst.
        tokio::task::yield_now().await;
    }
}

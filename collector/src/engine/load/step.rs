//! One load step: its clock, which of its requests are measured, and when it ends.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use servescope_results::measure::{self, Outcome, RequestRecord, Sample, Window};
use servescope_results::{Field, Record};
use tokio::sync::watch;

use super::batching::{self, Batching};
use super::recent::RecentRequests;
use super::shard::Share;
use super::traffic::Traffic;
use super::warmup::{self, Opening, Ramp};
use super::watch::{Watch, Watched};
use super::{Extent, Length, Load, closed_loop, open_loop};
use crate::engine::workload::{Conversation, PromptSource, Script, Start, Workload};
use crate::net::{Client, Reads};
use crate::protocol::{OPEN_END, StepClock, Wanted};

/// With fewer requests in flight, timing every chunk costs too little to matter.
const MIN_REQUESTS_TO_BATCH: u32 = 64;
/// With more, every chunk of one request in this many is still timed.
const TIMED_IN_FULL_ONE_IN: u32 = 64;
/// And of the first few after the warm-up, so that even a short step has some.
const FIRST_TIMED_IN_FULL: u64 = 4;
/// 2⁶⁴ over the golden ratio. Its multiples spread evenly, and keep step with no load balancer.
const GOLDEN_STRIDE: u64 = 0x9E37_79B9_7F4A_7C15;

/// A connection, and the conversation that it is in the middle of.
pub(super) struct User {
    client: Client,
    conversation: Option<Conversation>,
    /// Set while a stream is in its first conversation, which the default warm-up cuts short.
    opening: Option<Opening>,
}

impl User {
    pub fn is_in_conversation(&self) -> bool {
        self.conversation.is_some()
    }
}

/// The right to send one request.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    number: u64,
    pub at: Duration,
    pub is_cool_down: bool,
    is_among_first: bool,
}

pub struct Step {
    traffic: Arc<Traffic>,
    workload: Arc<Workload>,
    script: Script,
    batching: Batching,
    pub load: Load,
    pub(super) share: Share,
    /// Its count of requests is this shard's.
    pub extent: Extent,
    pub clock: StepClock,
    claims: AtomicU64,
    claims_after_warmup: AtomicU64,
    pub in_flight: AtomicU32,
    pub succeeded: AtomicU32,
    pub failed: AtomicU32,
    requests: Mutex<Vec<RequestRecord>>,
    recent: Mutex<RecentRequests>,
    /// Present while the warm-up waits for the load to become steady.
    ramp: Mutex<Option<Ramp>>,
    became_steady: AtomicBool,
    is_over: watch::Sender<bool>,
}

pub struct Measured {
    pub requests: Vec<RequestRecord>,
    pub window: Window,
    /// The columns on the client's own health, and on whether the step was steady.
    pub health: Record,
}

impl Step {
    /// The step's clock starts now. `number` makes its prompts differ from other steps'.
    pub(super) fn new(
        traffic: Arc<Traffic>,
        workload: Arc<Workload>,
        number: u32,
        load: Load,
        mut extent: Extent,
        share: Share,
    ) -> Arc<Self> {
        if let Length::Requests(requests) = &mut extent.length {
            *requests = share.of_requests(*requests, load);
        }
        let script = Script::new(workload.clone(), number);
        let warmup = match load {
            Load::Trace { speed, .. } => extent.warmup.div_f64(speed),
            _ => extent.warmup,
        };
        let end = match extent.length {
            Length::Time(duration) => warmup + duration,
            Length::Requests(_) => OPEN_END,
        };
        let ramp = extent.warms_until_steady.then(|| match load {
            Load::Streams(streams) => {
                Ramp::of_streams(streams, workload.usual_turns(), extent.ramp())
            }
            Load::Rate { .. } | Load::Trace { .. } => Ramp::of_arrivals(extent.ramp()),
        });
        let window = if ramp.is_some() { OPEN_END..OPEN_END } else { warmup..end };
        Arc::new(Self {
            clock: StepClock::new(window, traffic.timeout),
            ramp: Mutex::new(ramp),
            became_steady: AtomicBool::new(false),
            traffic,
            workload,
            script,
            batching: Batching::default(),
            load,
            share,
            extent,
            claims: AtomicU64::new(0),
            claims_after_warmup: AtomicU64::new(0),
            in_flight: AtomicU32::new(0),
            succeeded: AtomicU32::new(0),
            failed: AtomicU32::new(0),
            requests: Mutex::default(),
            recent: Mutex::default(),
            is_over: watch::Sender::new(false),
        })
    }

    /// Dropping the future cancels every request.
    pub async fn run(self: Arc<Self>) -> Measured {
        let mut watch = Watch::default();
        tokio::select! {
            () = self.generate() => {}
            never = watch.run(&self) => match never {},
        }
        let Watched { client, pauses, mut requests } = watch.finish().await;
        requests.append(&mut self.take_requests());
        requests.sort_by_key(|request| request.sent);
        let (start, mut end) = (self.clock.warmup(), self.clock.window().end);
        if end == OPEN_END {
            end = requests.iter().map(|request| request.ended).max().unwrap_or(start);
        }
        let sample = match self.extent.length {
            Length::Time(_) => Sample::EndedInside,
            Length::Requests(_) => Sample::BegunInside,
        };
        let window = Window { start, end, sample };
        // A trace's load changes by design.
        let may_drift = !matches!(self.load, Load::Trace { .. });
        let health = client
            .with(Field::Frozen, measure::frozen_seconds(&requests, window, &pauses))
            .with(
                Field::Drift,
                may_drift.then(|| measure::drift_percent(&requests, window)).flatten(),
            )
            .with(
                Field::WarmedUntilSteady,
                self.extent.warms_until_steady.then(|| self.became_steady.load(Relaxed)),
            );
        Measured { requests, window, health }
    }

    async fn generate(self: &Arc<Self>) {
        match (self.load, &self.workload.source) {
            _ if self.share.is_idle() => {}
            (Load::Streams(streams), _) => closed_loop::run(self, streams).await,
            (Load::Rate { per_second, arrivals, cap }, _) => {
                open_loop::run(
                    self,
                    arrivals.due_times(per_second, self.script.arrivals_seed()),
                    cap,
                )
                .await;
            }
            (Load::Trace { speed, cap, .. }, PromptSource::File { file, .. }) => {
                open_loop::run(self, file.due_times().map(move |due| due.div_f64(speed)), cap)
                    .await;
            }
            (Load::Trace { .. }, _) => unreachable!("a trace is a file"),
        }
        // The window is as long as it says, even if nothing more is due in it.
        if self.clock.window().end != OPEN_END {
            self.over().await;
        }
    }

    /// The `method` column.
    pub fn method(&self) -> String {
        let pacing = match self.load {
            Load::Rate { arrivals, .. } => format!("open loop, {} arrivals", arrivals.name()),
            Load::Trace { .. } => "open loop, replayed trace".into(),
            Load::Streams(_) if self.clock.warmup().is_zero() => {
                "closed loop, simultaneous start".into()
            }
            Load::Streams(_) => "closed loop, staggered start".into(),
        };
        let window = match (self.extent.length, self.extent.precision) {
            (Length::Time(_), None) => "timed window".to_owned(),
            (Length::Time(_), Some(precision)) => {
                format!("timed window, or until ±{}%", (precision.tolerance * 1e5).round() / 1e3)
            }
            (Length::Requests(_), _) if self.cools_down() => {
                "fixed request count, load held to the end".to_owned()
            }
            (Length::Requests(_), _) => "fixed request count".to_owned(),
        };
        format!("{pacing}, {window}")
    }

    /// Without a warm-up, the requests counted are the only ones sent.
    fn cools_down(&self) -> bool {
        !self.clock.warmup().is_zero() && !matches!(self.load, Load::Trace { .. })
    }

    /// Moves out the requests that have ended since the last call.
    pub(super) fn take_requests(&self) -> Vec<RequestRecord> {
        std::mem::take(&mut locked(&self.requests))
    }

    /// A copy, so that no request waits while their figures are worked out.
    pub(super) fn recent_requests(&self) -> RecentRequests {
        locked(&self.recent).clone()
    }

    /// The earliest edge of the window that every stream can still be told of.
    fn soonest_edge(&self) -> Duration {
        let notice = if self.batching.has_batched() { batching::NOTICE } else { Duration::ZERO };
        self.clock.start.elapsed() + notice
    }

    /// Ends a warm-up that waits for a steady load, once that has come or is not going to. `pause`
    /// is how long the server has been silent.
    pub(super) fn end_warmup_when_due(&self, pause: Duration) {
        let now = self.clock.start.elapsed();
        let Some(is_steady) = locked(&self.ramp).as_ref().map(|ramp| ramp.is_over(now)) else {
            return;
        };
        if is_steady || now >= warmup::LONGEST || pause >= warmup::LONGEST_PAUSE {
            self.became_steady.store(is_steady, Relaxed);
            // The notice also covers an arrival that has just been claimed a moment early.
            self.end_warmup((now + batching::NOTICE).max(self.extent.warmup));
        }
    }

    fn end_warmup(&self, at: Duration) {
        let mut ramp = locked(&self.ramp);
        if ramp.take().is_some() {
            self.clock.end_warmup_at(at);
            if let Length::Time(length) = self.extent.length {
                self.clock.end_by(at + length);
            }
        }
    }

    /// Closes the window as soon as every stream can know of it.
    pub(super) fn end_soon(&self) {
        let end = self.soonest_edge();
        self.end_warmup(end);
        self.clock.end_by(end);
    }

    /// Cancels the requests that are still running.
    pub(super) fn cut_off(&self) {
        self.is_over.send_replace(true);
    }

    pub(super) async fn over(&self) {
        // It fails only if the sender is gone, and that is ours.
        let _ = self.is_over.subscribe().wait_for(|&is_over| is_over).await;
    }

    pub(super) fn new_user(&self) -> User {
        User {
            client: Client::timed(self.traffic.target.clone()),
            conversation: None,
            opening: None,
        }
    }

    pub(super) fn new_stream(&self, index: u32) -> User {
        let opening = Opening::of_stream(index, self.workload.usual_turns());
        User { opening: self.extent.warms_until_steady.then_some(opening), ..self.new_user() }
    }

    /// `None` if the step wants no more requests at this time.
    pub(super) fn claim(&self, at: Duration) -> Option<Claim> {
        if at >= self.clock.window().end {
            return None;
        }
        let place =
            (at >= self.clock.warmup()).then(|| self.claims_after_warmup.fetch_add(1, Relaxed));
        let is_cool_down =
            matches!(self.extent.length, Length::Requests(wanted) if place >= Some(wanted.into()));
        (!is_cool_down || self.cools_down()).then(|| Claim {
            number: self.claims.fetch_add(1, Relaxed),
            at,
            is_cool_down,
            is_among_first: place.is_some_and(|place| place < FIRST_TIMED_IN_FULL),
        })
    }

    /// The right to send the next turn of a trace's session, whose last answer has just ended. It is
    /// due by the session's own clock, and so takes no place among the trace's arrivals.
    pub(super) fn claim_next_turn(&self, user: &User, last: Claim) -> Option<Claim> {
        let (Load::Trace { speed, .. }, now) = (self.load, self.clock.start.elapsed()) else {
            return None;
        };
        let at = match user.conversation.as_ref()?.start? {
            Start::After(delay) => now + delay.div_f64(speed),
            Start::At(time) => now.max(time.div_f64(speed)),
        };
        Some(Claim { at, is_among_first: false, ..last })
    }

    /// Records a request that waited for a place until the step ended.
    pub(super) fn record_unsent(&self, claim: Claim) {
        let end = self.clock.window().end;
        self.record(RequestRecord { sent: end, ended: end, ..RequestRecord::default() }, claim);
    }

    /// Sends the user's next request and records it. Gives whether it failed.
    pub(super) async fn send(&self, user: &mut User, claim: Claim) -> bool {
        let mut conversation = user
            .conversation
            .take()
            .unwrap_or_else(|| self.script.begin(self.share.number(claim.number)));
        let (opening, mut goes_on) = (user.opening.take(), conversation.goes_on());
        if let Some((tokens, rest)) = opening.map(|it| it.next_turn(conversation.output_tokens)) {
            let least = self.traffic.shape.least_output();
            conversation.output_tokens = conversation.output_tokens.min(tokens.max(least));
            user.opening = rest;
            goes_on &= rest.is_some();
        }
        let is_in_ramp = locked(&self.ramp).as_mut().is_some_and(|ramp| ramp.begin(claim.at));
        let Conversation { messages, settings, output_tokens, .. } = &conversation;
        let request = self.traffic.request(messages, settings, *output_tokens);
        let (inputs, may_end_early) =
            (self.traffic.shape.inputs(messages), settings.end_the_answer());
        if !goes_on {
            conversation.messages = Vec::new();
        }
        let others = self.in_flight.fetch_add(1, Relaxed);
        let sample_weight = if may_end_early { 1 } else { self.sample_weight(claim, others) };
        let wanted = Wanted {
            output_tokens: conversation.output_tokens,
            gaps: sample_weight > 0,
            answer: goes_on,
            inputs,
        };
        let (mut record, answer) = self
            .traffic
            .send(&mut user.client, request, wanted, &self.clock, &self.batching, self.over())
            .await;
        self.in_flight.fetch_sub(1, Relaxed);

        record.requested_prompt_tokens = conversation.prompt_tokens;
        record.sample_weight = sample_weight;
        record.earlier_turns = conversation.earlier_turns;
        record.may_end_early = may_end_early;
        record.class = conversation.class.map(|place| self.workload.classes()[place].name.clone());
        if record.succeeded() && goes_on {
            user.conversation = Some(self.script.next_turn(conversation, answer));
        } else {
            user.opening = None;
        }
        if let Some(ramp) = locked(&self.ramp).as_mut() {
            ramp.end(is_in_ramp, opening.is_some() && user.opening.is_none());
        }
        let has_failed = record.failure().is_some();
        self.record(record, claim);
        has_failed
    }

    /// How many requests this one stands for if its every chunk is to be timed, else 0.
    fn sample_weight(&self, claim: Claim, others_in_flight: u32) -> u32 {
        let in_flight = match self.load {
            Load::Streams(streams) => self.share.of(streams),
            _ => others_in_flight,
        };
        let is_certain = self.traffic.target.reads != Reads::Batched
            || !self.traffic.shape.runs_to_length()
            || !self.batching.is_possible()
            || in_flight < MIN_REQUESTS_TO_BATCH
            || claim.is_among_first;
        let is_drawn =
            claim.number.wrapping_mul(GOLDEN_STRIDE) <= u64::MAX / u64::from(TIMED_IN_FULL_ONE_IN);
        if is_certain { 1 } else { TIMED_IN_FULL_ONE_IN * u32::from(is_drawn) }
    }

    fn record(&self, mut request: RequestRecord, claim: Claim) {
        let warmup = self.clock.warmup();
        request.is_cool_down = claim.is_cool_down;
        if self.load.is_open_loop() {
            request.due = Some(claim.at);
        } else if claim.at < warmup && request.sent >= warmup {
            // The warm-up ended while the prompt was being made.
            request.sent = claim.at;
        }
        let is_counted = match self.extent.length {
            Length::Time(_) => request.ended >= warmup,
            Length::Requests(_) => claim.at >= warmup && !claim.is_cool_down,
        };
        let counter = if request.succeeded() { &self.succeeded } else { &self.failed };
        locked(&self.recent).add(&request);
        // Counted under the lock, so that exactly one request sees itself as the last.
        let mut requests = locked(&self.requests);
        if is_counted && request.outcome != Outcome::Unfinished {
            counter.fetch_add(1, Relaxed);
        }
        requests.push(request);
        if let Length::Requests(wanted) = self.extent.length
            && self.cools_down()
            && self.succeeded.load(Relaxed) + self.failed.load(Relaxed) == wanted
        {
            self.end_soon();
        }
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

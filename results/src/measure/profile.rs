//! What a step looks like: the spread of its latencies, and its requests and readings over time.
//! A profile has the same size however many requests there were, so a site can publish it.

use super::credit::Credit;
use super::readings::{Signal, StepReadings};
use super::{Distribution, RequestRecord, StepRequests, distribution};
use crate::model::format;
use crate::model::schema::{Family, Field, Kind, Unit};
use crate::model::table::{Column, Row, Table, Value};

/// Rows per step.
const POINTS: usize = 60;
/// The shares are evenly spread up to p90, and then close in on the tail.
const TAIL_SHARES: [f64; 14] =
    [0.91, 0.92, 0.93, 0.94, 0.95, 0.96, 0.97, 0.98, 0.985, 0.99, 0.995, 0.998, 0.999, 1.0];

/// One column of a profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trace {
    /// The column's name in the profile's table.
    pub key: &'static str,
    /// The name that people see.
    pub label: &'static str,
    /// The unit of its numbers.
    pub unit: Unit,
}

impl Trace {
    /// Returns the title of an axis: "Power (W)".
    pub fn label_with_unit(self) -> String {
        match self.unit {
            Unit::None => self.label.to_owned(),
            unit => format!("{} ({})", self.label, unit.symbol()),
        }
    }

    /// Prints a value with its unit.
    pub fn describe(self, value: f64) -> String {
        match self.unit {
            Unit::None => format::exact((value * 10.0).round() / 10.0),
            unit => format!("{} {}", format::number(value), unit.symbol()),
        }
    }
}

const fn trace(key: &'static str, label: &'static str, unit: Unit) -> Trace {
    Trace { key, label, unit }
}

/// The horizontal axis of the [`SPREADS`], from 0 to 100.
pub const PERCENTILE: Trace = trace("percentile", "Percentile", Unit::None);
/// The horizontal axis of every other trace. It counts from the start of the warm-up.
pub const TIME: Trace = trace("time", "Time into the step", Unit::Seconds);

/// How each latency was spread over the requests, to be drawn against [`PERCENTILE`].
pub const SPREADS: [(Trace, Family); 3] = [
    (trace("ttft", "Time to first token", Unit::Milliseconds), Family::TTFT),
    (trace("itl", "Inter-token latency", Unit::Milliseconds), Family::ITL),
    (trace("latency", "Request latency", Unit::Seconds), Family::REQUEST_LATENCY),
];

/// What the client saw, to be drawn against [`TIME`].
pub const TIMELINES: [Trace; 4] = [
    trace("tokens", "Output throughput", Unit::TokensPerSecond),
    trace("starts", "TTFT median", Unit::Milliseconds),
    trace("in_flight", "Requests in flight", Unit::None),
    trace("failures", "Failures", Unit::RequestsPerSecond),
];

/// What the server's metrics said, to be drawn against [`TIME`].
pub const SERVER: [Trace; 6] = [
    trace("waiting", "Requests waiting", Unit::None),
    trace("running", "Requests running", Unit::None),
    trace("kv", "KV cache use", Unit::Percent),
    trace("preemptions", "Preemptions so far", Unit::None),
    trace("hits", "Prefix cache hits", Unit::Percent),
    trace("accepted", "Speculative acceptance", Unit::Percent),
];

/// What the GPUs reported, to be drawn against [`TIME`].
pub const GPUS: [Trace; 3] = [
    trace("busy", "GPU utilisation", Unit::Percent),
    trace("power", "Power", Unit::Watts),
    trace("memory", "GPU memory used", Unit::Gibibytes),
];

fn rows_of<'a>(profiles: &'a Table, run: Row<'a>) -> impl Iterator<Item = Row<'a>> {
    let keys = [Field::Step, Field::RunId];
    profiles.rows().filter(move |row| keys.iter().all(|&key| row.value(key) == run.value(key)))
}

/// Whether these profiles include one of this result row.
pub fn holds(profiles: &Table, run: Row) -> bool {
    rows_of(profiles, run).next().is_some()
}

/// Returns the points of one row's `y` against `x`. There are none if the profiles lack that row.
pub fn points(profiles: &Table, run: Row, x: Trace, y: Trace) -> Vec<(f64, f64)> {
    let point = |row: Row| {
        Some((profiles.extra(x.key)?.number(row.id)?, profiles.extra(y.key)?.number(row.id)?))
    };
    rows_of(profiles, run).filter_map(point).collect()
}

/// A profile under construction.
struct Columns(Table);

impl Columns {
    fn new(run_id: &str, step: u32) -> Self {
        let mut columns = Self(Table::with_len(POINTS));
        columns.insert(Field::RunId.key(), Kind::Text, vec![run_id.into(); POINTS]);
        columns.insert(Field::Step.key(), Kind::Integer, vec![step.into(); POINTS]);
        columns
    }

    fn insert(&mut self, key: &str, kind: Kind, values: Vec<Value>) {
        let column = Column::from_values(kind, values).expect("each column has one kind");
        self.0.insert(key, column).expect("the keys have their own kinds");
    }

    fn add(&mut self, trace: Trace, values: &mut dyn Iterator<Item = Option<f64>>) {
        self.insert(trace.key, Kind::Float, values.map(Value::from).collect());
    }
}

/// Returns the profile of what the server and its GPUs did in one step.
pub fn of_readings(step: &StepReadings) -> Table {
    let mut columns = Columns::new(&step.run_id, step.step);
    let width = step.window.end / POINTS as f64;
    let slices = || (0..POINTS).map(|slice| slice as f64 * width..(slice + 1) as f64 * width);
    columns.add(TIME, &mut slices().map(|slice| Some(slice.start.midpoint(slice.end))));

    let [waiting, running, kv, preemptions, hits, accepted] = SERVER;
    let [busy, power, memory] = GPUS;
    for (trace, signal) in [
        (waiting, Signal::Waiting),
        (running, Signal::Running),
        (kv, Signal::KvUse),
        (busy, Signal::GpuBusy),
        (power, Signal::Power),
        (memory, Signal::GpuMemory),
    ] {
        columns.add(trace, &mut slices().map(|slice| step.level(signal, &slice)));
    }
    // A line along zero would say no more than the row does.
    let mut add_unless_zero = |trace, values: Vec<Option<f64>>| {
        if values.iter().any(|value| *value > Some(0.0)) {
            columns.add(trace, &mut values.into_iter());
        }
    };
    let so_far = |end| step.growth(Signal::Preemptions, &(0.0..end));
    add_unless_zero(preemptions, slices().map(|slice| so_far(slice.end)).collect());
    add_unless_zero(hits, slices().map(|slice| step.prefix_hit_percent(&slice)).collect());
    add_unless_zero(accepted, slices().map(|slice| step.acceptance_percent(&slice)).collect());
    columns.0
}

/// Returns the profile of one step's requests, as a table that a result file can hold.
pub fn of(step: &StepRequests) -> Table {
    let mut columns = Columns::new(&step.run_id, step.step);
    let mut add = |trace, values: &mut dyn Iterator<Item = Option<f64>>| columns.add(trace, values);

    let even = (0..POINTS - TAIL_SHARES.len()).map(|point| point as f64 / 50.0);
    let shares: Vec<f64> = even.chain(TAIL_SHARES).collect();
    add(PERCENTILE, &mut shares.iter().map(|share| Some(share * 100.0)));
    let sampled: Vec<_> = step.requests.iter().filter(|r| step.window.samples(r)).collect();
    for (trace, family) in SPREADS {
        let spread = distribution(family, &sampled, step.window);
        add(trace, &mut shares.iter().map(|&share| spread.quantile(share)));
    }

    let timeline = Timeline::of(step);
    let (slices, width) = (&timeline.slices, timeline.slice_s);
    let has_failures = slices.iter().any(|slice| slice.failures > 0.0);
    let rate = |count: f64| Some(count / width).filter(|rate| rate.is_finite());
    let [tokens, starts, in_flight, failures] = TIMELINES;
    add(TIME, &mut (0..POINTS).map(|slice| Some((slice as f64 + 0.5) * width)));
    add(tokens, &mut slices.iter().map(|slice| rate(slice.tokens)));
    add(starts, &mut slices.iter().map(|s| Distribution::of(s.ttfts.clone()).quantile(0.5)));
    add(in_flight, &mut slices.iter().map(|slice| rate(slice.request_seconds)));
    add(failures, &mut slices.iter().map(|slice| rate(slice.failures).filter(|_| has_failures)));
    columns.0
}

#[derive(Clone, Default)]
struct Slice {
    tokens: f64,
    request_seconds: f64,
    failures: f64,
    ttfts: Vec<f64>,
}

/// From the step's start, warm-up included.
struct Timeline {
    slices: Vec<Slice>,
    slice_s: f64,
}

impl Timeline {
    fn of(step: &StepRequests) -> Self {
        let slice_s = step.window.end.as_secs_f64() / POINTS as f64;
        let mut timeline = Self { slices: vec![Slice::default(); POINTS], slice_s };
        let successes: Vec<_> = step.requests.iter().filter(|r| r.succeeded()).collect();
        let credit = Credit::of(&successes);
        step.requests.iter().for_each(|request| timeline.add(request, &credit));
        timeline
    }

    fn add(&mut self, request: &RequestRecord, credit: &Credit) {
        let (sent, ended) = (request.sent.as_secs_f64(), request.ended.as_secs_f64());
        self.spread(sent, ended, ended - sent, |slice| &mut slice.request_seconds);
        if request.failure().is_some() {
            self.at(ended).failures += 1.0;
        } else if let Some(span) = credit.span(request) {
            self.spread(span.start, span.end, credit.tokens(request), |slice| &mut slice.tokens);
            if let Some(first) = request.first_token {
                self.at(first.as_secs_f64()).ttfts.extend(request.ttft_ms());
            }
        }
    }

    fn index(&self, seconds: f64) -> usize {
        ((seconds / self.slice_s) as usize).min(POINTS - 1)
    }

    fn at(&mut self, seconds: f64) -> &mut Slice {
        let index = self.index(seconds);
        &mut self.slices[index]
    }

    /// Shares an amount evenly over a stretch of time.
    fn spread(&mut self, from: f64, to: f64, amount: f64, total: fn(&mut Slice) -> &mut f64) {
        if to <= from {
            *total(self.at(from)) += amount.max(0.0);
            return;
        }
        for index in self.index(from)..=self.index(to) {
            let start = index as f64 * self.slice_s;
            let overlap = to.min(start + self.slice_s) - from.max(start);
            *total(&mut self.slices[index]) += amount * overlap.max(0.0) / (to - from);
        }
    }
}

//! What a server and its GPUs said of themselves during a step, and the columns that follow.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut, Range};

use super::Distribution;
use crate::model::schema::Field;
use crate::model::table::Record;

/// An exporter's refresh is seen up to a second late, which is under 2% of this. Over less, the
/// power gauge is truer than the energy counter.
const MIN_ENERGY_SPAN_S: f64 = 60.0;
/// A counter's readings must span this share of the window to stand for it.
const MIN_COVERAGE: f64 = 0.5;

/// A gauge may go unread for the rest of the window, or for its source's usual pause if that is longer.
const SERVER_PAUSE_S: f64 = 2.0;
const EXPORTER_PAUSE_S: f64 = 35.0;

/// The columns from the server and its GPUs that best explain the shape of a curve.
pub const OBSERVED: [Field; 8] = [
    Field::QueueMean,
    Field::RunningMean,
    Field::KvUseMean,
    Field::Preemptions,
    Field::PrefixHits,
    Field::SpecAcceptance,
    Field::Power,
    Field::EnergyPerToken,
];

/// One figure that a server or a GPU reports about itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The requests that the server has not begun.
    Waiting,
    /// The requests that the server is working on.
    Running,
    /// The percentage of the KV cache that is in use.
    KvUse,
    /// A counter of the requests that the server has set aside.
    Preemptions,
    /// A counter of the prompt tokens found in the prefix cache.
    CacheHits,
    /// A counter of the prompt tokens looked up in the prefix cache.
    CacheQueries,
    /// A counter of the draft tokens that speculative decoding has accepted.
    DraftsAccepted,
    /// A counter of the draft tokens that speculative decoding has proposed.
    Drafts,
    /// The percentage of draft tokens accepted, from a server that has no counters for them.
    Acceptance,
    /// A counter of the tokens generated.
    OutputTokens,
    /// A counter of the prompt tokens processed.
    PromptTokens,
    /// How many GPUs the reading covers.
    Gpus,
    /// The percentage of the time in which a GPU ran a kernel.
    GpuBusy,
    /// The GPU memory in use, in GiB.
    GpuMemory,
    /// The GPUs' power draw, in watts.
    Power,
    /// A counter of the energy that the GPUs have used, in joules.
    Energy,
}

impl Signal {
    /// Every signal, with its column in a readings file. The names of counters end in `_total`.
    pub const ALL: [(Self, &str); 16] = [
        (Self::Waiting, "waiting"),
        (Self::Running, "running"),
        (Self::KvUse, "kv_percent"),
        (Self::Preemptions, "preemptions_total"),
        (Self::CacheHits, "cache_hit_tokens_total"),
        (Self::CacheQueries, "cache_query_tokens_total"),
        (Self::DraftsAccepted, "accepted_draft_tokens_total"),
        (Self::Drafts, "draft_tokens_total"),
        (Self::Acceptance, "acceptance_percent"),
        (Self::OutputTokens, "output_tokens_total"),
        (Self::PromptTokens, "prompt_tokens_total"),
        (Self::Gpus, "gpus"),
        (Self::GpuBusy, "gpu_busy_percent"),
        (Self::GpuMemory, "gpu_memory_gib"),
        (Self::Power, "power_w"),
        (Self::Energy, "energy_j_total"),
    ];

    fn is_of_gpus(self) -> bool {
        self as usize >= Self::Gpus as usize
    }

    /// Whether the signal is averaged over engines or GPUs. All the others are added up.
    pub fn is_share(self) -> bool {
        matches!(self, Self::KvUse | Self::Acceptance | Self::GpuBusy)
    }
}

/// A value for each [`Signal`] that was reported. Index it by the signal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Values([Option<f64>; Signal::ALL.len()]);

impl Index<Signal> for Values {
    type Output = Option<f64>;

    fn index(&self, signal: Signal) -> &Option<f64> {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Values {
    fn index_mut(&mut self, signal: Signal) -> &mut Option<f64> {
        &mut self.0[signal as usize]
    }
}

impl Values {
    /// Combines several replicas or GPUs into one. A signal that any of them lacks is unknown.
    pub fn pooled(parts: &[Self]) -> Self {
        let mut pooled = Self::default();
        for (signal, _) in Signal::ALL.into_iter().filter(|_| !parts.is_empty()) {
            let sum: Option<f64> = parts.iter().map(|part| part[signal]).sum();
            let divisor = if signal.is_share() { parts.len() as f64 } else { 1.0 };
            pooled[signal] = sum.map(|sum| sum / divisor);
        }
        pooled
    }
}

/// What one source reported at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// Seconds from the step's start. The first reading is taken before the step begins.
    pub at: f64,
    /// [`SERVER`], or the number of a machine whose GPUs were read.
    pub source: u32,
    /// The figures that it reported.
    pub values: Values,
}

/// The source of the readings that come from the server's own metrics.
pub const SERVER: u32 = 0;

/// The readings of one step, under the keys that find its row.
#[derive(Clone, Debug, PartialEq)]
pub struct StepReadings {
    /// The `run_id` of the step's row.
    pub run_id: String,
    /// The `run_step` of the step's row.
    pub step: u32,
    /// The part of the step that was measured, in seconds from its start.
    pub window: Range<f64>,
    /// The readings. Those of each source are in order of time.
    pub readings: Vec<Reading>,
}

/// A time and a value.
type Point = (f64, f64);

impl StepReadings {
    /// Computes every column that the readings fill, other than the
    /// [cross-check](super::cross_check()).
    pub fn summarize(&self) -> Record {
        let window = &self.window;
        let peak = |signal| self.gauge(signal, SERVER)?.quantile(1.0);
        let mean = |signal| self.over_sources(signal, |source| self.gauge(signal, source)?.mean());
        let is_covered = |signal| {
            let series = self.series(signal, SERVER);
            edges(&series, window).is_some_and(|(from, to)| {
                let covered = to.0.min(window.end) - from.0.max(window.start);
                covered >= MIN_COVERAGE * (window.end - window.start)
            })
        };
        let preemptions =
            self.growth(Signal::Preemptions, window).filter(|_| is_covered(Signal::Preemptions));
        let power = self.over_sources(Signal::Power, |source| self.power(source));
        Record::default()
            .with(Field::QueueMean, mean(Signal::Waiting))
            .with(Field::QueueMax, peak(Signal::Waiting))
            .with(Field::RunningMean, mean(Signal::Running))
            .with(Field::KvUseMean, mean(Signal::KvUse))
            .with(Field::KvUseMax, peak(Signal::KvUse))
            .with(Field::Preemptions, preemptions.map(|count| count.round() as i64))
            .with(Field::PrefixHits, self.prefix_hit_percent(window))
            .with(Field::SpecAcceptance, self.acceptance_percent(window))
            .with(Field::GpuBusy, mean(Signal::GpuBusy))
            .with(Field::GpuMemoryUsed, mean(Signal::GpuMemory))
            .with(Field::Power, power)
            .with(Field::Energy, power.map(|watts| watts * (window.end - window.start)))
    }

    fn series(&self, signal: Signal, source: u32) -> Vec<Point> {
        let readings = self.readings.iter().filter(|reading| reading.source == source);
        readings.filter_map(|reading| Some((reading.at, reading.values[signal]?))).collect()
    }

    /// Its values in the window, unless they would stand for a time or a server that they did not see.
    fn gauge(&self, signal: Signal, source: u32) -> Option<Distribution> {
        // The replies came from several replicas in turn, or from a server that restarted.
        let has_fallen = |counter| !self.series(counter, SERVER).is_sorted_by(|a, b| a.1 <= b.1);
        if source == SERVER && has_fallen(Signal::OutputTokens) {
            return None;
        }
        let series = self.series(signal, source);
        let Range { start, end } = self.window;
        let times = series.iter().map(|point| point.0).filter(|at| self.window.contains(at));
        let times = Vec::from_iter([start].into_iter().chain(times).chain([end]));
        let pause = if source == SERVER { SERVER_PAUSE_S } else { EXPORTER_PAUSE_S };
        let longest = pause.max((1.0 - MIN_COVERAGE) * (end - start));
        times
            .windows(2)
            .all(|pair| pair[1] - pair[0] <= longest)
            .then(|| inside(&series, &self.window))
    }

    /// Empty if it ever fell: the server restarted, or the replies came from several replicas.
    pub(super) fn counter(&self, signal: Signal, source: u32) -> Vec<Point> {
        let series = self.series(signal, source);
        if series.is_sorted_by(|a, b| a.1 <= b.1) { series } else { Vec::new() }
    }

    pub(super) fn growth(&self, signal: Signal, span: &Range<f64>) -> Option<f64> {
        edges(&self.counter(signal, SERVER), span).map(|(from, to)| to.1 - from.1)
    }

    fn percent(&self, part: Signal, whole: Signal, span: &Range<f64>) -> Option<f64> {
        let whole = self.growth(whole, span).filter(|&whole| whole > 0.0)?;
        Some(100.0 * self.growth(part, span)? / whole)
    }

    pub(super) fn prefix_hit_percent(&self, span: &Range<f64>) -> Option<f64> {
        self.percent(Signal::CacheHits, Signal::CacheQueries, span)
    }

    /// SGLang has only a gauge, which reads 0 without speculation.
    pub(super) fn acceptance_percent(&self, span: &Range<f64>) -> Option<f64> {
        let gauge = || inside(&self.series(Signal::Acceptance, SERVER), span).mean();
        self.percent(Signal::DraftsAccepted, Signal::Drafts, span)
            .or_else(|| gauge().filter(|&percent| percent > 0.0))
    }

    /// A gauge in a short span, if any source was read in it. The others keep their last value.
    pub(super) fn level(&self, signal: Signal, span: &Range<f64>) -> Option<f64> {
        let is_news = |r: &Reading| span.contains(&r.at) && r.values[signal].is_some();
        self.readings.iter().find(|reading| is_news(reading))?;
        self.over_sources(signal, |source| {
            let series = self.series(signal, source);
            let last = || Some(series.iter().rfind(|point| point.0 < span.end)?.1);
            inside(&series, span).mean().or_else(last)
        })
    }

    fn power(&self, source: u32) -> Option<f64> {
        let mut energy = self.counter(Signal::Energy, source);
        energy.retain(|point| self.window.contains(&point.0));
        let least_span =
            MIN_ENERGY_SPAN_S.max(MIN_COVERAGE * (self.window.end - self.window.start));
        match energy[..] {
            [from, .., to] if to.0 - from.0 >= least_span && to.1 > from.1 => {
                Some((to.1 - from.1) / (to.0 - from.0))
            }
            _ => self.gauge(Signal::Power, source)?.mean(),
        }
    }

    /// Unknown unless every machine of the deployment gives a value.
    fn over_sources(&self, signal: Signal, of: impl Fn(u32) -> Option<f64>) -> Option<f64> {
        if !signal.is_of_gpus() {
            return of(SERVER);
        }
        let machines: BTreeMap<u32, f64> = self
            .readings
            .iter()
            .filter_map(|r| Some((r.source, r.values[Signal::Gpus]?)))
            .collect();
        let all_gpus = machines.values().copied().reduce(|a, b| a + b)?;
        let weight = |gpus: f64| if signal.is_share() { gpus / all_gpus } else { 1.0 };
        machines.iter().map(|(&source, &gpus)| Some(of(source)? * weight(gpus))).sum()
    }
}

/// The points in a span, each weighted by the time since the one before it.
fn inside(series: &[Point], span: &Range<f64>) -> Distribution {
    let mut previous = span.start;
    let points = series.iter().filter(|point| span.contains(&point.0));
    Distribution::weighted(
        points.map(|&(at, value)| (value, at - std::mem::replace(&mut previous, at))),
    )
}

/// The points nearest to a span's ends, unless they are one.
fn edges(series: &[Point], span: &Range<f64>) -> Option<(Point, Point)> {
    let nearest = |at: f64| {
        series.iter().copied().min_by(|a, b| (a.0 - at).abs().total_cmp(&(b.0 - at).abs()))
    };
    nearest(span.start).zip(nearest(span.end)).filter(|(from, to)| to.0 > from.0)
}

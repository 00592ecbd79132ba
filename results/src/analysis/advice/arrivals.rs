//! What a deployment does when requests arrive at random, from its runs at a steady load.
//!
//! With `n` requests in flight, a replica is taken to finish them as fast as it did in a run with
//! `n` streams. Poisson arrivals then make a birth-death process, whose distribution tells how many
//! others a request meets. A latency's percentile is the steady run's at that percentile of the crowd.

use super::sweep::Sweep;
use crate::analysis::plan::Limit;
use crate::analysis::plan::search::is_floor;
use crate::analysis::predict::{self, Interval, Outlook};
use crate::model::schema::{Better, Family, Field};

/// At most this share of the requests may meet more load than was ever measured.
const MOST_ABOVE_MEASURED: f64 = 0.25;
/// Queues have long tails, so a mean is read at this percentile of the crowd.
const QUANTILE_OF_MEAN: f64 = 0.65;
/// The limits must also hold in a spell of a few hundred requests that come this much faster than
/// the average, as one in six such spells does.
const BUSY_SPELL: f64 = 1.06;
/// A maximum has no percentile of its own.
const HIGHEST_QUANTILE: f64 = 0.9999;
/// The model is asked at this many loads, and the rest are read between them.
const ASKED_LOADS: i32 = 16;
/// Larger crowds are counted in steps of several requests.
const MOST_STATES: f64 = 1024.0;
/// The bisection of the rate stops within this factor.
const RESOLUTION: f64 = 1.003;
/// Lower rates than this share of the capacity are not worth a replica.
const LOWEST_SHARE: f64 = 0.002;

pub(super) struct Arrivals<'a> {
    sweep: &'a Sweep<'a>,
    /// The highest load that runs vouch for.
    top: f64,
    /// The requests between one state and the next.
    stride: f64,
    /// The requests finished each second in each state, from one stride up to `top`.
    service: Vec<Interval>,
}

/// The distribution of the requests in flight.
struct Crowd {
    /// The probability of at most each state, from empty up to the highest measured.
    cumulative: Vec<f64>,
    stride: f64,
    /// The arrival rate over the highest service rate. The probabilities above fall by this factor.
    utilisation: f64,
}

impl Crowd {
    fn share_above_measured(&self) -> f64 {
        1.0 - self.cumulative[self.cumulative.len() - 1]
    }

    fn quantile(&self, quantile: f64) -> f64 {
        let state = self.cumulative.partition_point(|&share| share < quantile);
        if state < self.cumulative.len() {
            return state as f64 * self.stride;
        }
        let further = ((1.0 - quantile) / self.share_above_measured()).ln() / self.utilisation.ln();
        (state - 1) as f64 * self.stride + further.ceil()
    }
}

impl<'a> Arrivals<'a> {
    pub fn new(sweep: &'a Sweep<'a>, limits: &[Limit]) -> Option<Self> {
        let unmodelled =
            Vec::from_iter(limits.iter().copied().filter(|l| !predict::is_modelled(l.field)));
        // A crowd passes through every load, so it cannot skip one that failed.
        let top =
            sweep.highest(&unmodelled, Outlook::Cautious, sweep.model.highest_unbroken_load())?;
        let at_top = sweep.model.estimate(Field::MeasuredRps, top)?;
        let asked = Vec::from_iter((0..=ASKED_LOADS).map(|step| {
            let streams = top.powf(f64::from(step) / f64::from(ASKED_LOADS));
            // Without grounds, fewer requests are taken to run no faster.
            sweep.model.estimate(Field::MeasuredRps, streams).unwrap_or(at_top.times(streams / top))
        }));
        let states = top.clamp(1.0, MOST_STATES).floor();
        let stride = top / states;
        let read = |state: u32| {
            let position = f64::from(ASKED_LOADS) * (f64::from(state) * stride).ln() / top.ln();
            let below = (position as usize).min(ASKED_LOADS as usize - 1);
            let (from, to) = (asked[below], asked[below + 1]);
            from.times((to.value / from.value).powf(position - below as f64))
        };
        let service = (1..states as u32).map(read).chain([at_top]).collect();
        Some(Self { sweep, top, stride, service })
    }

    fn capacity(&self, outlook: Outlook) -> f64 {
        self.service[self.service.len() - 1].of_gain(outlook)
    }

    /// `rate` must be below the capacity.
    fn crowd(&self, rate: f64, outlook: Outlook) -> Crowd {
        let mut logs = vec![0.0];
        for service in &self.service {
            logs.push(logs[logs.len() - 1] + self.stride * (rate / service.of_gain(outlook)).ln());
        }
        let likeliest = logs.iter().copied().fold(0.0, f64::max);
        let (mut sum, utilisation) = (0.0, rate / self.capacity(outlook));
        let weight = |log: f64| (log - likeliest).exp() * self.stride;
        let mut cumulative = Vec::from_iter(logs.iter().map(|&log| {
            sum += weight(log);
            sum
        }));
        sum += weight(logs[logs.len() - 1]) / self.stride * utilisation / (1.0 - utilisation);
        cumulative.iter_mut().for_each(|share| *share /= sum);
        Crowd { cumulative, stride: self.stride, utilisation }
    }

    /// The highest rate that is within the limits.
    pub fn highest_rate(&self, limits: &[Limit], outlook: Outlook, at_most: f64) -> Option<f64> {
        let margin = if outlook == Outlook::Hopeful { 1.0 } else { BUSY_SPELL };
        let allows = |limit: &Limit, rate: f64, crowd: &Crowd| {
            let figure =
                self.sweep.judged(*limit).and_then(|field| self.figure_in(crowd, field, rate));
            !predict::is_modelled(limit.field)
                || figure.is_some_and(|figure| limit.allows(figure.against(*limit, outlook)))
        };
        let passes = |rate: f64| {
            let crowd = self.crowd(rate * margin, outlook);
            crowd.share_above_measured() <= MOST_ABOVE_MEASURED
                && limits
                    .iter()
                    .all(|limit| is_floor(limit) || allows(limit, rate * margin, &crowd))
        };
        let mut bad = (self.capacity(outlook) / margin).min(at_most);
        let lower = std::iter::successors(Some(bad * 0.7), |rate| Some(rate * 0.7));
        let mut good =
            lower.take_while(|&rate| rate > bad * LOWEST_SHARE).find(|&rate| passes(rate))?;
        bad = good / 0.7;
        while bad > good * RESOLUTION {
            let middle = (good * bad).sqrt();
            *(if passes(middle) { &mut good } else { &mut bad }) = middle;
        }
        let crowd = self.crowd(good, outlook);
        limits.iter().all(|limit| allows(limit, good, &crowd)).then_some(good)
    }

    /// Whether only the lack of runs at higher loads keeps the rate from being higher.
    pub fn is_at_highest_load(&self, rate: f64) -> bool {
        self.crowd(rate * BUSY_SPELL, Outlook::Cautious).share_above_measured()
            > 0.8 * MOST_ABOVE_MEASURED
    }

    /// The requests that are typically in flight at a rate that [`Self::highest_rate`] found.
    pub fn typical_streams(&self, rate: f64) -> f64 {
        self.crowd(rate, Outlook::Likely).quantile(0.5).min(self.top).round().max(1.0)
    }

    /// Estimates a metric at a rate that [`Self::highest_rate`] found. A slower server also has a
    /// larger crowd, so each end of the interval has a crowd of its own.
    pub fn figure(&self, field: Field, rate: f64) -> Option<Interval> {
        let with = |outlook| self.figure_in(&self.crowd(rate, outlook), field, rate);
        let (slow, likely, fast) =
            (with(Outlook::Cautious)?, with(Outlook::Likely)?, with(Outlook::Hopeful)?);
        let (low, high) =
            if field.better() == Better::Higher { (slow, fast) } else { (fast, slow) };
        Some(Interval {
            value: likely.value,
            low: low.low.min(likely.value),
            high: high.high.max(likely.value),
        })
    }

    fn figure_in(&self, crowd: &Crowd, field: Field, rate: f64) -> Option<Interval> {
        let steady = |streams: f64| {
            let model = &self.sweep.model;
            model.estimate(field, streams).or_else(|| model.estimate(field, self.top))
        };
        if field.better() == Better::Higher && field != Field::Interactivity {
            // A replica that keeps up puts out what arrives.
            let value = steady(self.top)?.value * rate / self.capacity(Outlook::Likely);
            return Some(Interval { value, low: value, high: value });
        }
        let usual = if field == Field::Interactivity { 0.5 } else { QUANTILE_OF_MEAN };
        let quantile = Family::quantile_of(field).unwrap_or(usual).min(HIGHEST_QUANTILE);
        let met = crowd.quantile(quantile) + 1.0;
        let figure = steady(met.min(self.top))?;
        // Above the highest load measured, requests may either queue or slow each other down.
        let excess = (met / self.top).max(1.0);
        if field == Field::Interactivity {
            return Some(figure.times(1.0 / excess));
        }
        if !Family::TTFT.has(field) {
            return Some(figure.times(excess));
        }
        let queue = 1000.0 * (met - self.top).max(0.0) * crowd.utilisation / rate;
        let wait = queue + self.wait_for_prompts(rate, quantile);
        Some(Interval {
            value: figure.value + wait,
            low: figure.low + wait,
            high: figure.high + wait,
        })
    }

    /// Steady streams space their prompts out. Random ones collide, and wait for each other as in
    /// an M/D/1 queue, whose tail is close to exponential.
    fn wait_for_prompts(&self, rate: f64, quantile: f64) -> f64 {
        let Some(prefill) = self.sweep.model.prefill_time() else { return 0.0 };
        let busy = (rate * prefill / 1000.0).min(0.98);
        prefill / (2.0 * (1.0 - busy)) * (busy / (1.0 - quantile)).ln().max(0.0)
    }
}

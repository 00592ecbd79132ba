//! Finds what one deployment can serve within some limits.

use super::arrivals::Arrivals;
use super::estimate::{Estimate, Reason};
use super::sweep::{Pacing, Sweep};
use crate::analysis::plan::{Choice, Demand, DemandUnit, Limit};
use crate::analysis::predict::{self, Basis, Interval, Lack, Outlook, USUAL};
use crate::dataset::config::Price;
use crate::model::schema::{Better, Field};

/// An estimated load must give this much more throughput than a measured one to displace it.
const WORTHWHILE_GAIN: f64 = 1.01;
/// A rate that steady runs suggest stays below this share of one that a run showed to be too high.
const BELOW_REFUTED: f64 = 0.85;

/// What is asked of a deployment.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub limits: &'a [Limit],
    pub price: Option<Price>,
    /// With any headroom included.
    pub demand: Option<Demand>,
}

impl Terms<'_> {
    /// The best estimate among one deployment's sweeps.
    pub fn estimate(self, sweeps: &[Sweep]) -> Option<Estimate> {
        let has_own = |sweep: &&Sweep| sweep.model.own().next().is_some();
        let is_measured = sweeps.iter().any(|sweep| has_own(&sweep));
        let is_rate =
            self.demand.is_some_and(|demand| demand.unit == DemandUnit::RequestsPerSecond);
        let refuted = sweeps
            .iter()
            .filter_map(|sweep| sweep.lowest_refuted_rate(self.limits))
            .reduce(f64::min);

        let mut estimates = Vec::new();
        for sweep in sweeps.iter().filter(|sweep| has_own(sweep) || !is_measured) {
            match sweep.pacing {
                Pacing::RandomRate if is_rate => match self.at_steady_load(sweep, refuted) {
                    // Runs at random on both sides of the limit settle the question.
                    Some(estimate) if sweep.lowest_refuted_rate(self.limits).is_some() => {
                        return Some(estimate);
                    }
                    estimate => estimates.extend(estimate),
                },
                _ if is_rate && sweep.model.can_estimate => {
                    let at_most = refuted.map_or(f64::INFINITY, |rate| rate * BELOW_REFUTED);
                    let has_lengths = sweep.model.tokens_per_answer(1.0).is_some();
                    let steady = || self.at_steady_load(sweep, None).filter(|_| !has_lengths);
                    estimates.extend(self.at_random(sweep, at_most).or_else(steady));
                }
                _ => estimates.extend(self.at_steady_load(sweep, None)),
            }
        }
        estimates.into_iter().min_by(|a, b| a.choice.order(&b.choice))
    }

    /// `served` is the throughput, and `streams` the requests in flight.
    fn choice(self, sweep: &Sweep, streams: f64, served: f64) -> Option<Choice> {
        let row = sweep.dataset.row(sweep.model.nearest_row(streams)?);
        let capacity = self.demand.and_then(|demand| match demand.unit {
            DemandUnit::OutputTokensPerSecond => Some(served),
            DemandUnit::RequestsPerSecond => sweep.requests_per_second(streams, served),
            DemandUnit::Users => Some(streams),
        });
        Some(Choice::of(row, served, self.price, self.demand.zip(capacity)))
    }

    fn fields(self, sweep: &Sweep) -> impl Iterator<Item = Field> {
        let judged = Vec::from_iter(self.limits.iter().filter_map(|&limit| sweep.judged(limit)));
        let replies = sweep.model.replies;
        let usual = USUAL.map(|field| replies.in_place_of(field));
        let is_wanted = move |field: &Field| {
            usual.contains(field) || judged.contains(field) || *field == Field::InputRate
        };
        Field::ALL.iter().copied().filter(is_wanted)
    }

    /// At a concurrency, or at a rate like those of the sweep. No rate is above `refuted`.
    fn at_steady_load(self, sweep: &Sweep, refuted: Option<f64>) -> Option<Estimate> {
        let model = &sweep.model;
        let is_too_fast = |point: &&predict::Point| {
            refuted.is_some() && sweep.load_of(point).request_rate() >= refuted
        };
        let top =
            model.own().find(is_too_fast).map_or(model.highest_load(), |point| point.place.streams);
        let throughput = |streams| model.estimate(model.replies.throughput(), streams);
        let choice_at =
            |streams| Some((streams, self.choice(sweep, streams, throughput(streams)?.value)?));

        let within = model
            .own()
            .filter(|point| point.place.streams <= top && sweep.is_within(point, self.limits));
        let measured = within
            .filter_map(|point| choice_at(point.place.streams))
            .min_by(|a, b| a.1.order(&b.1));
        let counts_users = self.demand.is_some_and(|demand| demand.unit == DemandUnit::Users);
        let is_worthwhile = |(_, estimated): &(f64, Choice)| {
            measured.as_ref().is_none_or(|(_, measured)| {
                estimated.order(measured).is_lt()
                    && (counts_users
                        || estimated.throughput > measured.throughput * WORTHWHILE_GAIN)
            })
        };
        let highest = sweep.highest(self.limits, Outlook::Cautious, top);
        let (streams, choice) = highest.and_then(choice_at).filter(is_worthwhile).or(measured)?;

        let reach =
            |outlook| sweep.highest(self.limits, outlook, top).unwrap_or(streams).max(streams);
        let (served, hopeful) = (throughput(streams)?, reach(Outlook::Hopeful));
        let most = throughput(hopeful).map_or(served.high, |more| more.high.max(served.high));
        let likely = reach(Outlook::Likely);
        let likely_served =
            throughput(likely).map_or(served.value, |more| more.value.max(served.value));
        let tokens_per_answer = model.tokens_per_answer(streams);
        let request_rate = match model.measured_at(streams) {
            Some(point) => sweep.load_of(point).request_rate(),
            None if sweep.pacing == Pacing::Streams => None,
            None => sweep.requests_per_second(streams, served.value),
        };
        Some(Estimate {
            choice,
            basis: model.basis(streams),
            streams,
            request_rate,
            allows_for_arrivals: false,
            figures: self
                .fields(sweep)
                .filter_map(|field| Some((field, model.estimate(field, streams)?)))
                .collect(),
            support: model.support(streams),
            worst_case: self.choice(sweep, streams, served.low)?,
            likely_case: self.choice(sweep, likely, likely_served)?,
            best_case: self.choice(sweep, hopeful, most.max(likely_served))?,
            likely_streams: likely,
            is_at_highest_load: streams + 1.0 > model.highest_load()
                && sweep.may_go_higher(streams, self.limits),
            stopped_by_failure: sweep.failure_above(streams),
            tied_with: None,
            tokens_per_answer,
            rows: sweep.rows.clone(),
        })
    }

    fn at_random(self, sweep: &Sweep, at_most: f64) -> Option<Estimate> {
        let arrivals = Arrivals::new(sweep, self.limits)?;
        let rate = arrivals.highest_rate(self.limits, Outlook::Cautious, at_most)?;
        let reach = |outlook| {
            arrivals.highest_rate(self.limits, outlook, at_most).unwrap_or(rate).max(rate)
        };
        let likely = reach(Outlook::Likely);
        let hopeful = reach(Outlook::Hopeful).max(likely);
        let streams = arrivals.typical_streams(rate);
        let tokens = sweep.model.tokens_per_answer(streams)?;
        let choice = self.choice(sweep, streams, rate * tokens)?;
        let figure = |field: Field| {
            let figure = arrivals.figure(field, rate)?;
            let is_volume = field.better() == Better::Higher && field != Field::Interactivity;
            Some((
                field,
                if is_volume {
                    Interval { high: figure.value * hopeful / rate, ..figure }
                } else {
                    figure
                },
            ))
        };
        let failure = sweep
            .failure_above(sweep.model.highest_unbroken_load())
            .filter(|_| arrivals.is_at_highest_load(rate));
        // No run had this rate, even where one had this many streams.
        let basis = match sweep.model.basis(streams) {
            Basis::Measured if sweep.model.own().count() > 1 => Basis::Interpolated,
            Basis::Measured => Basis::Extrapolated,
            basis => basis,
        };
        Some(Estimate {
            basis,
            streams,
            request_rate: Some(rate),
            allows_for_arrivals: true,
            figures: self.fields(sweep).filter_map(figure).collect(),
            support: sweep.model.fitted_rows(),
            worst_case: choice.clone(),
            likely_case: self.choice(sweep, streams, likely * tokens)?,
            best_case: self.choice(sweep, streams, hopeful * tokens)?,
            choice,
            likely_streams: streams,
            is_at_highest_load: arrivals.is_at_highest_load(rate) && failure.is_none(),
            stopped_by_failure: failure,
            tied_with: None,
            tokens_per_answer: Some(tokens),
            rows: sweep.rows.clone(),
        })
    }

    /// Why [`Self::estimate`] found nothing.
    pub fn reason(self, sweeps: &[Sweep]) -> Reason {
        let merit = |sweep: &&Sweep| (sweep.model.own().count(), sweep.rows.len());
        let Some(sweep) = sweeps.iter().max_by_key(merit) else {
            return Reason::Lacks(Lack::NoRuns);
        };
        let loads = sweep.loads_to_try(sweep.model.highest_load());
        let lack = sweep.model.lack(loads.first().copied().unwrap_or(1.0));
        let needed =
            [sweep.model.replies.throughput()].into_iter().filter(|&field| !sweep.model.has(field));
        let unjudged = self.limits.iter().filter(|&&limit| sweep.judged(limit).is_none());
        let unmeasured =
            needed.chain(unjudged.map(|limit| limit.field)).map(Lack::Unmeasured).next();
        if let Some(lack) = lack.or(unmeasured) {
            return Reason::Lacks(lack);
        }
        if sweep.dataset.row(sweep.rows[0]).is_whole_mix() {
            return Reason::NoLoad;
        }
        let miss = |&limit: &Limit| {
            if loads.iter().any(|&streams| sweep.passes(streams, &[limit], Outlook::Cautious)) {
                return None;
            }
            let distance = |(_, figure): &(Field, Interval)| {
                (figure.against(limit, Outlook::Cautious) - limit.value).abs()
            };
            let score = |&row: &_| {
                let value = sweep
                    .dataset
                    .row(row)
                    .number(limit.field)
                    .filter(|_| limit.field.is_score())?;
                Some((limit.field, Interval { value, low: value, high: value }))
                    .filter(|_| !limit.allows(value))
            };
            let figures = loads.iter().filter_map(|&streams| sweep.figure_for(limit, streams));
            let figures = figures.chain(sweep.rows.iter().filter_map(score));
            let (field, closest) = figures.min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
            Some(Reason::Misses { limit, field, closest })
        };
        self.limits.iter().find_map(miss).unwrap_or(Reason::NoLoad)
    }
}

//! One deployment's model, for one workload.

use std::cell::{OnceCell, RefCell};

use serde::{Deserialize, Serialize};

use super::curve::{Corrected, Explanations, Observed, Place, Scatter, Shape, Stated};
use super::grounds::{self, Breakdown, Gap, Point, Target, positive};
use super::metric::{self, Method};
use super::{Interval, Lengths};
use crate::analysis::frontier;
use crate::dataset::Dataset;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// A sweep of this many loads is modelled alone. Other workloads would add nothing between its
/// loads, and its estimates would then depend on the filters.
const LOADS_OF_A_SWEEP: usize = 3;
/// The time of a fit grows with the cube of its points.
const MOST_POINTS: usize = 48;
/// Nothing is estimated above this many times the highest load measured.
const FURTHEST_LOAD: f64 = 4.0;
/// Nor for lengths that are further than this factor from those of every measured workload.
const FURTHEST_LENGTHS: f64 = 20.0;
/// Plans stay below this share of a KV cache whose size is known only from a gauge.
const USABLE_CACHE: f64 = 0.85;

/// How an estimate was obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// A run had this workload and load.
    Measured,
    /// The workload was measured at a lower and at a higher load.
    Interpolated,
    /// The workload was measured only at lower loads, or only at higher ones.
    Extrapolated,
    /// The workload was never measured on this deployment.
    OtherWorkloads,
}

/// Why a deployment has no estimate.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    /// No valid run records its load and, where another workload is asked about, its lengths.
    NoRuns,
    /// Its runs are all at one load.
    OneLoad,
    /// The load is too far above the highest one measured.
    LoadTooHigh,
    /// The lengths are too unlike those measured.
    LengthsTooFar,
    /// A request would not fit the server's context of this many tokens.
    BeyondContext(f64),
    /// This run failed, under a workload that was no heavier and at a load that bears on this one.
    Failed(RowId),
    /// No run has this metric.
    Unmeasured(Field),
    /// Its runs are of embeddings, of rerank or of a mix, which the model does not describe.
    NotModelled,
}

/// Which rows a model learns from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Only the target's, if they make a sweep.
    OwnSweep,
    AllWorkloads,
}

pub(crate) struct Model<'a> {
    dataset: &'a Dataset,
    target: Target,
    pub replies: Replies,
    /// If not, it answers only for the loads that were measured.
    pub can_estimate: bool,
    /// By rising load.
    points: Vec<Point>,
    /// The places in `points` of those that are fitted.
    fitted: Vec<usize>,
    stated: Stated,
    breakdown: Option<Breakdown>,
    gaps: Vec<Gap>,
    /// Made when first needed, because many answers rest on measured loads alone.
    explanations: OnceCell<Explanations>,
    curves: RefCell<Vec<(Field, Option<Corrected>)>>,
}

impl<'a> Model<'a> {
    /// `rows` are of one deployment and one kind of workload, and all or none have a request rate.
    pub fn new(dataset: &'a Dataset, rows: &[RowId], target: Target, scope: Scope) -> Self {
        let mut points = grounds::points(dataset, rows, target);
        if scope == Scope::OwnSweep
            && points.iter().filter(|p| p.is_own).count() >= LOADS_OF_A_SWEEP
        {
            points.retain(|point| point.is_own);
        }
        let mut model = Self {
            dataset,
            target,
            replies: frontier::replies(dataset, rows),
            can_estimate: rows.first().is_none_or(|&row| grounds::can_estimate(dataset.row(row))),
            stated: grounds::stated(dataset, &points),
            breakdown: grounds::breakdown(dataset, rows, target),
            gaps: grounds::gaps(dataset, rows, target, points.iter().any(|point| point.is_own)),
            points,
            fitted: Vec::new(),
            explanations: OnceCell::new(),
            curves: RefCell::default(),
        };
        model.fitted = model.choose_fitted();
        model
    }

    /// The points of the nearest workloads, with a very long sweep thinned evenly.
    fn choose_fitted(&self) -> Vec<usize> {
        let place = |at: usize| self.points[at].place;
        let (mut own, mut others): (Vec<usize>, Vec<usize>) =
            (0..self.points.len()).partition(|&at| self.points[at].is_own);
        if own.len() > MOST_POINTS {
            own = Vec::from_iter(
                (0..MOST_POINTS).map(|n| own[n * (own.len() - 1) / (MOST_POINTS - 1)]),
            );
        }
        let distance = |at: usize| place(at).workload_distance(self.place(1.0));
        others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
        let mut chosen: Vec<usize> = Vec::new();
        for at in own.into_iter().chain(others) {
            if chosen.len() < MOST_POINTS && chosen.iter().all(|&other| place(other) != place(at)) {
                chosen.push(at);
            }
        }
        chosen
    }

    fn place(&self, streams: f64) -> Place {
        let asked = self.lengths().map(|Lengths { isl, osl }| Place { streams, isl, osl });
        let measured = self.points.first().map(|point| Place { streams, ..point.place });
        asked.or(measured).unwrap_or(Place { streams, isl: 1.0, osl: 1.0 })
    }

    pub fn lengths(&self) -> Option<Lengths> {
        self.target.lengths(self.dataset)
    }

    /// The measured loads of the workload, in rising order.
    pub fn own(&self) -> impl DoubleEndedIterator<Item = &Point> {
        self.points.iter().filter(|point| point.is_own)
    }

    pub fn measured_at(&self, streams: f64) -> Option<&Point> {
        let from = self.points.partition_point(|point| point.place.streams < streams);
        let at_load = self.points[from..].iter().take_while(|point| point.place.streams == streams);
        at_load.into_iter().find(|point| point.is_own)
    }

    pub fn basis(&self, streams: f64) -> Basis {
        let is_below = |point: &Point| point.place.streams < streams;
        match self.own().next().map(is_below).zip(self.own().next_back().map(is_below)) {
            _ if self.measured_at(streams).is_some() => Basis::Measured,
            None => Basis::OtherWorkloads,
            Some((true, false)) => Basis::Interpolated,
            Some(_) => Basis::Extrapolated,
        }
    }

    /// The runs that an estimate rests on most: those around its load, or else all that are fitted.
    pub fn support(&self, streams: f64) -> Vec<RowId> {
        match self.basis(streams) {
            Basis::Measured | Basis::Interpolated => {
                let below = self.own().rfind(|point| point.place.streams <= streams);
                let above = self.own().find(|point| point.place.streams >= streams);
                let mut rows = Vec::from_iter(below.into_iter().chain(above).map(Point::row));
                rows.dedup();
                rows
            }
            _ => self.fitted_rows(),
        }
    }

    pub fn fitted_rows(&self) -> Vec<RowId> {
        self.fitted.iter().map(|&at| self.points[at].row()).collect()
    }

    /// The run that is most like this load: of the nearest workload, and at no higher a load if any.
    pub fn nearest_row(&self, streams: f64) -> Option<RowId> {
        let distance = |point: &Point| {
            let loads_apart = (point.place.streams / streams).ln();
            (
                point.place.workload_distance(self.place(streams)),
                loads_apart > 0.0,
                loads_apart.abs(),
            )
        };
        let nearer = |a: &&Point, b: &&Point| distance(a).partial_cmp(&distance(b));
        self.points
            .iter()
            .min_by(|a, b| nearer(a, b).unwrap_or(std::cmp::Ordering::Equal))
            .map(Point::row)
    }

    /// The highest load that runs vouch for. For an unmeasured workload, that is no more streams,
    /// and no more tokens in the KV cache, than one run had.
    pub fn highest_load(&self) -> f64 {
        let cache = self.stated.most_tokens.map_or(0.0, |tokens| tokens * USABLE_CACHE);
        let vouched = |Point { place, .. }: &Point| {
            place.streams.min(place.tokens_in_flight().max(cache) / self.place(1.0).context())
        };
        let of_others = || self.points.iter().map(vouched).fold(0.0, f64::max);
        let highest = self.own().next_back().map_or_else(of_others, |point| point.place.streams);
        match self.breakdown {
            Some(Breakdown { served, .. }) if self.own().next().is_none() => highest.min(served),
            _ => highest,
        }
    }

    /// The highest load up to which no run failed.
    pub fn highest_unbroken_load(&self) -> f64 {
        self.gaps.iter().map(|gap| gap.below).fold(self.highest_load(), f64::min)
    }

    /// Whether the server runs exactly this many requests at once, so that more would only queue.
    pub fn is_full_at(&self, streams: f64) -> bool {
        self.stated.most_streams == Some(streams)
    }

    /// Why nothing can be estimated at this load, if that is so.
    pub fn lack(&self, streams: f64) -> Option<Lack> {
        if self.measured_at(streams).is_some() {
            return None;
        }
        if let Some(gap) = self.gaps.iter().find(|gap| gap.below < streams && streams < gap.above) {
            return Some(Lack::Failed(gap.row));
        }
        let highest_own = self.own().next_back().map_or(0.0, |point| point.place.streams);
        if let Some(Breakdown { row, served }) = self.breakdown
            && streams > served.max(highest_own)
        {
            return Some(Lack::Failed(row));
        }
        if !self.can_estimate {
            return Some(Lack::NotModelled);
        }
        let (Some(lowest), Some(highest)) = (self.points.first(), self.points.last()) else {
            return Some(Lack::NoRuns);
        };
        let place = self.place(streams);
        let context = self.dataset.row(lowest.row()).number(Field::MaxSeqLen);
        let is_far = |point: &Point| point.place.workload_distance(place) > FURTHEST_LENGTHS.ln();
        match context {
            Some(tokens) if highest_own == 0.0 && place.isl + place.osl > tokens => {
                Some(Lack::BeyondContext(tokens))
            }
            _ if lowest.place.streams == highest.place.streams => Some(Lack::OneLoad),
            _ if self.points.iter().all(is_far) => Some(Lack::LengthsTooFar),
            _ if streams > highest.place.streams * FURTHEST_LOAD => Some(Lack::LoadTooHigh),
            _ => None,
        }
    }

    /// Whether any run has the metric.
    pub fn has(&self, field: Field) -> bool {
        self.points.iter().any(|point| self.dataset.row(point.row()).number(field).is_some())
    }

    /// Estimates a metric. At a measured load that is the measurement, and how far a repeat may be off.
    pub fn estimate(&self, field: Field, streams: f64) -> Option<Interval> {
        let first = self.dataset.row(self.points.first()?.row());
        let interval = match metric::method(field, grounds::counts_first_wave(first))? {
            Method::PerGpu(total) => {
                self.estimate(total, streams)?.times(1.0 / positive(first, Field::GpuCount)?)
            }
            Method::Interactivity => self.estimate(Field::ItlMedian, streams)?.under(1000.0),
            Method::Requests => self
                .estimate(self.replies.throughput(), streams)?
                .times(1.0 / self.tokens_per_answer(streams)?),
            Method::Curve(shape, scatter) => match self.measured_at(streams) {
                Some(point) => self.measurement(point, field, scatter)?,
                None if self.lack(streams).is_some() => return None,
                None => self.on_curve(field, shape, scatter, streams)?,
            },
        };
        (interval.low > 0.0 && interval.high.is_finite()).then_some(interval)
    }

    /// The tokens of a request that throughput counts. A measured workload's answers may be shorter than asked.
    pub fn tokens_per_answer(&self, streams: f64) -> Option<f64> {
        let Some(own) = self.own().next().and_then(|_| self.nearest_row(streams)) else {
            return self.lengths().map(|lengths| lengths.osl);
        };
        let row = self.dataset.row(own);
        let by_rates =
            || Some(positive(row, self.replies.throughput())? / positive(row, Field::MeasuredRps)?);
        positive(row, Field::OutputTokensMean).or(positive(row, Field::Osl)).or_else(by_rates)
    }

    /// The milliseconds of the server's time that one prompt takes.
    pub fn prefill_time(&self) -> Option<f64> {
        let has_grounds = self.has(Field::TtftMedian) || self.has(Field::TtftMean);
        has_grounds.then(|| self.explanations().best.costs.at(self.place(1.0)).prefill)
    }

    fn measurement(&self, point: &Point, field: Field, scatter: Scatter) -> Option<Interval> {
        let value = positive(self.dataset.row(point.row()), field)?;
        let runs = grounds::requests_per_stream(self.dataset, std::slice::from_ref(point));
        let factor = (scatter.repeat * scatter.widening(runs)).exp();
        let repeats =
            || point.repeats.iter().filter_map(|&row| positive(self.dataset.row(row), field));
        Some(Interval {
            value,
            low: repeats().fold(value / factor, f64::min),
            high: repeats().fold(value * factor, f64::max),
        })
    }

    fn explanations(&self) -> &Explanations {
        self.explanations.get_or_init(|| {
            let observed = self.fitted.iter().map(|&at| self.points[at].observed(self.dataset));
            Explanations::of(&observed.collect::<Vec<Observed>>(), self.stated)
        })
    }

    fn on_curve(
        &self,
        field: Field,
        shape: Shape,
        scatter: Scatter,
        streams: f64,
    ) -> Option<Interval> {
        let mut curves = self.curves.borrow_mut();
        let known = curves.iter().position(|(each, _)| *each == field);
        let at = known.unwrap_or_else(|| {
            curves.push((field, self.fit_curve(field, shape, scatter)));
            curves.len() - 1
        });
        let logs = curves[at].1.as_ref()?.at(self.place(streams));
        Some(Interval { value: logs.value.exp(), low: logs.low.exp(), high: logs.high.exp() })
    }

    fn fit_curve(&self, field: Field, shape: Shape, scatter: Scatter) -> Option<Corrected> {
        let measured = |&at: &usize| {
            let point = &self.points[at];
            Some((point.place, positive(self.dataset.row(point.row()), field)?))
        };
        let measured = Vec::from_iter(self.fitted.iter().filter_map(measured));
        let runs = grounds::requests_per_stream(self.dataset, &self.points);
        (measured.len() > 1)
            .then(|| Corrected::new(self.explanations(), shape, scatter, &measured, runs))
    }
}

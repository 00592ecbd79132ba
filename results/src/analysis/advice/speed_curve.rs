//! Throughput against the speed for each user, as a line with a band, for charts.

use serde::{Deserialize, Serialize};

use super::sweep::Sweep;
use super::{Advice, Estimate};
use crate::analysis::frontier::{self, Frontier, Point};
use crate::analysis::plan::Limit;
use crate::analysis::predict::{Interval, Outlook, Target};
use crate::analysis::{alike, curves, timeline};
use crate::dataset::Dataset;
use crate::model::replies::Replies;
use crate::model::schema::{Better, Field};
use crate::model::table::RowId;

/// The loads at which a deployment is estimated, besides those measured.
const SAMPLES: i32 = 20;
/// The factor between the two sides of a step in a line.
const JUST_ABOVE: f64 = 1.0001;

/// The most throughput that any of some deployments gives at each speed, or faster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpeedCurve {
    /// The throughput at each speed per user, by rising speed.
    pub line: Vec<(f64, Interval)>,
    /// The measured runs that lie on the line.
    pub points: Vec<Point>,
}

/// One deployment's curve, and the same with its speeds at each end of their intervals.
struct Traces([Frontier; 3]);

/// The speed and the throughput at many loads from `lowest` up to `top`, by rising load.
fn samples(sweep: &Sweep, throughput: Field, lowest: f64, top: f64) -> Vec<(Interval, f64)> {
    let model = &sweep.model;
    let between =
        |step| sweep.rounded(lowest * (top / lowest).powf(f64::from(step) / f64::from(SAMPLES)));
    let measured = model.own().map(|point| point.place.streams).filter(|&streams| streams <= top);
    let mut loads = Vec::from_iter((0..=SAMPLES).map(between).chain(measured));
    loads.sort_by(f64::total_cmp);
    loads.dedup();
    let sample = |streams| {
        Some((
            model.estimate(Field::Interactivity, streams)?,
            model.estimate(throughput, streams)?.value,
        ))
    };
    let (mut samples, mut is_after_gap) = (Vec::<(Interval, f64)>::new(), false);
    for found in loads.into_iter().map(sample) {
        // Across a load that failed, nothing more is known to be served until the next that worked.
        if let (Some((speed, _)), Some(&(_, tokens)), true) = (found, samples.last(), is_after_gap)
        {
            samples.push((speed.times(JUST_ABOVE), tokens * JUST_ABOVE));
        }
        is_after_gap = found.is_none();
        samples.extend(found);
    }
    samples
}

fn lowest_measured(sweep: &Sweep) -> f64 {
    sweep.model.own().next().map_or(1.0, |point| point.place.streams)
}

/// The line of one deployment's rows of one workload and one kind of load, by rising load. Unlike a
/// frontier, it goes on where more load gives less.
pub(crate) fn line_by_load(
    dataset: &Dataset,
    rows: &[RowId],
    throughput: Field,
) -> Option<Vec<(f64, f64)>> {
    let [sweep] = &Sweep::all(dataset, rows, Target::WorkloadOf(rows[0]))[..] else { return None };
    let samples = samples(sweep, throughput, lowest_measured(sweep), sweep.model.highest_load());
    (!samples.is_empty())
        .then(|| samples.into_iter().map(|(speed, tokens)| (speed.value, tokens)).collect())
}

impl Traces {
    fn of(sweep: &Sweep, throughput: Field, lowest: f64, top: f64) -> Self {
        let samples = samples(sweep, throughput, lowest, top);
        Self([Outlook::Cautious, Outlook::Likely, Outlook::Hopeful].map(|outlook| {
            let point = |&(speed, y): &(Interval, f64)| Point {
                x: speed.of_gain(outlook),
                y,
                row: sweep.rows[0],
            };
            Frontier::of(samples.iter().map(point).collect(), Better::Higher, Better::Higher)
        }))
    }

    fn at(&self, speed: f64) -> Option<Interval> {
        let [low, value, high] = self.0.each_ref().map(|trace| {
            let slowest = trace.points().first().filter(|point| point.x > speed);
            trace.at(speed).map(|reading| reading.y).or(slowest.map(|point| point.y))
        });
        let (value, lightest) = (value?, self.0[1].points().last()?.y);
        Some(Interval { value, low: low.unwrap_or(lightest).min(value), high: high?.max(value) })
    }
}

impl SpeedCurve {
    /// `measured` are the runs that may lie on the line.
    fn over(traces: &[Traces], measured: Vec<Point>) -> Self {
        let mut speeds = Vec::new();
        for points in traces.iter().map(|traces| traces.0[1].points()) {
            speeds.extend(points.iter().map(|point| point.x));
            // Just past a deployment's fastest, the line drops to the next one's.
            speeds.extend(points.last().map(|fastest| fastest.x * JUST_ABOVE));
        }
        speeds.sort_by(f64::total_cmp);
        speeds.dedup();
        let height = |speed: f64| {
            traces
                .iter()
                .filter_map(|traces| traces.at(speed))
                .max_by(|a, b| a.value.total_cmp(&b.value))
        };
        let is_on_line =
            |point: &Point| height(point.x).is_none_or(|height| point.y >= height.value * 0.98);
        Self {
            line: speeds.into_iter().filter_map(|speed| Some((speed, height(speed)?))).collect(),
            points: measured.into_iter().filter(is_on_line).collect(),
        }
    }

    /// Joins a sweep's runs with straight lines, for workloads whose speed has no model.
    fn measured(sweep: &Sweep, throughput: Field) -> Self {
        let rows =
            Vec::from_iter(sweep.model.own().flat_map(|point| point.repeats.iter().copied()));
        let points =
            frontier::points(sweep.dataset, &rows, sweep.model.replies.speed(), throughput);
        let exact = |(x, value)| (x, Interval { value, low: value, high: value });
        Self { line: curves::path(sweep.dataset, &points).into_iter().map(exact).collect(), points }
    }

    /// Returns the frontier of the deployments among `rows`, which share a model and a workload.
    /// Only those with a run that no other beats are fitted, and the deployments of `also`.
    pub fn frontier(dataset: &Dataset, rows: &[RowId], throughput: Field, also: &[RowId]) -> Self {
        let rows = &timeline::current_rows(dataset, rows);
        let unbeaten = Frontier::of_throughput(dataset, rows, throughput);
        let holders = Vec::from_iter(
            unbeaten.points().iter().map(|point| point.row).chain(also.iter().copied()),
        );
        let mut deployments = alike::contenders(dataset, rows);
        deployments.retain(|rows| holders.iter().any(|row| rows.contains(row)));
        let sweeps = deployments
            .iter()
            .flat_map(|rows| Sweep::all(dataset, rows, Target::WorkloadOf(rows[0])));
        let traces = Vec::from_iter(sweeps.map(|sweep| {
            Traces::of(&sweep, throughput, lowest_measured(&sweep), sweep.model.highest_load())
        }));
        Self::over(
            &traces,
            frontier::points(dataset, &deployments.concat(), Field::Interactivity, throughput),
        )
    }
}

impl Advice {
    /// Returns an estimate's curve, over the loads that are within the limits on anything but speed.
    pub fn curve(
        &self,
        dataset: &Dataset,
        estimate: &Estimate,
        limits: &[Limit],
        throughput: Field,
    ) -> SpeedCurve {
        let Some(sweep) = Sweep::all(dataset, &estimate.rows, self.target()).pop() else {
            return SpeedCurve::default();
        };
        if !sweep.model.can_estimate || self.replies != Replies::Streamed {
            return SpeedCurve::measured(&sweep, throughput);
        }
        let others = Vec::from_iter(limits.iter().copied().filter(|limit| limit.speed().is_none()));
        let top = sweep.highest(&others, Outlook::Cautious, sweep.model.highest_load());
        let top = top.unwrap_or(0.0).max(estimate.streams);
        let within = sweep.model.own().filter(|point| point.place.streams <= top);
        let rows = Vec::from_iter(within.flat_map(|point| point.repeats.iter().copied()));
        SpeedCurve {
            points: frontier::points(dataset, &rows, Field::Interactivity, throughput),
            ..SpeedCurve::over(
                &[Traces::of(
                    &sweep,
                    throughput,
                    lowest_measured(&sweep).min(estimate.streams),
                    top,
                )],
                Vec::new(),
            )
        }
    }
}

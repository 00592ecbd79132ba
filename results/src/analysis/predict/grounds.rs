//! Turns one deployment's rows into the points that a model is fitted to.

use super::Lengths;
use super::curve::{Observed, Place, Stated};
use crate::analysis::faults;
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::load::Load;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, group_by};

/// Stands in for lengths that nobody recorded. Within one workload, any would do.
const UNKNOWN_LENGTHS: Lengths = Lengths { isl: 1000.0, osl: 1000.0 };
/// With fewer streams, a first wave is too small to show in a percentile.
const SMALLEST_WAVE: f64 = 2.0;
/// Streams that start together stay in lock-step, so their requests say less than steady ones do.
const WORTH_OF_STEADY_REQUEST: f64 = 2.5;
/// A gauge below this percentage is too coarse to tell the size of the KV cache.
const LEAST_TELLING_KV_USE: f64 = 5.0;

/// The workload to estimate for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Lengths(Lengths),
    WorkloadOf(RowId),
}

impl Target {
    pub fn includes(self, row: Row, dataset: &Dataset) -> bool {
        match self {
            Self::Lengths(lengths) => lengths.are_stated_by(row),
            Self::WorkloadOf(example) => {
                row.text(Field::WorkloadName) == dataset.row(example).text(Field::WorkloadName)
            }
        }
    }

    pub fn lengths(self, dataset: &Dataset) -> Option<Lengths> {
        match self {
            Self::Lengths(lengths) => Some(lengths),
            Self::WorkloadOf(example) => Lengths::of(dataset.row(example)),
        }
    }
}

/// One measured load of one workload.
#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub place: Place,
    /// Its valid runs, by rising throughput.
    pub repeats: Vec<RowId>,
    /// Whether it is of the workload to estimate for.
    pub is_own: bool,
}

impl Point {
    /// The run that stands for the load, as in a plan's choices.
    pub fn row(&self) -> RowId {
        self.repeats[(self.repeats.len() - 1) / 2]
    }

    pub fn observed(&self, dataset: &Dataset) -> Observed {
        let row = dataset.row(self.row());
        let has_wave = counts_first_wave(row) && self.place.streams >= SMALLEST_WAVE;
        Observed {
            place: self.place,
            itl: typical_itl(row),
            ttft: typical_ttft(row),
            throughput: positive(row, Field::OutputThroughput),
            first_wave: positive(row, Field::TtftP99).filter(|_| has_wave),
        }
    }
}

/// Whether the model can say anything between a workload's loads. It describes a server that
/// generates text for requests of one kind.
pub(crate) fn can_estimate(row: Row) -> bool {
    row.replies() != Replies::Encodings && !row.is_whole_mix() && !row.is_part_of_mix()
}

pub(crate) fn positive(row: Row, field: Field) -> Option<f64> {
    row.number(field).filter(|value| value.is_finite() && *value > 0.0)
}

fn typical_itl(row: Row) -> Option<f64> {
    positive(row, Field::ItlMedian).or(positive(row, Field::ItlMean))
}

fn typical_ttft(row: Row) -> Option<f64> {
    positive(row, Field::TtftMedian).or(positive(row, Field::TtftMean))
}

/// Other tools start all streams at once, and count those first requests unless they warm up.
pub(crate) fn counts_first_wave(row: Row) -> bool {
    !Load::of_row(row).is_rate() && positive(row, Field::Warmup).is_none()
}

/// The requests in flight. Under a request rate they follow from Little's law.
fn streams(row: Row, osl: f64) -> Option<f64> {
    if !Load::of_row(row).is_rate() {
        return positive(row, Field::Concurrency);
    }
    let by_little = || {
        let seconds_per_token =
            (typical_ttft(row).unwrap_or(0.0) / osl + typical_itl(row)?) / 1000.0;
        Some(positive(row, Field::OutputThroughput)? * seconds_per_token)
    };
    positive(row, Field::MeasuredConcurrency).or_else(by_little)
}

/// Returns a point for each workload and load of the valid rows, by rising load. Workloads without
/// lengths say nothing about others, and learn nothing from them.
pub(super) fn points(dataset: &Dataset, rows: &[RowId], target: Target) -> Vec<Point> {
    let names = dataset.labels_of(Field::WorkloadName);
    let asked = target.lengths(dataset);
    let mut points = Vec::new();
    for workload in group_by(dataset.valid(rows), |&row| names.code(row)) {
        let first = dataset.row(workload[0]);
        let is_own = target.includes(first, dataset);
        let lengths =
            if is_own { asked.or(Some(UNKNOWN_LENGTHS)) } else { asked.and(Lengths::of(first)) };
        let Some(Lengths { isl, osl }) = lengths else { continue };
        for mut repeats in group_by(workload, |&row| Load::of(dataset, row)) {
            let throughput = |row| dataset.row(row).throughput().unwrap_or(0.0);
            repeats.sort_by(|&a, &b| throughput(a).total_cmp(&throughput(b)));
            let mut point = Point { place: Place { streams: 0.0, isl, osl }, repeats, is_own };
            if let Some(streams) = streams(dataset.row(point.row()), osl) {
                point.place.streams = streams;
                points.push(point);
            }
        }
    }
    points.sort_by(|a, b| a.place.streams.total_cmp(&b.place.streams));
    points
}

/// The limits of the server that the rows record.
pub(super) fn stated(dataset: &Dataset, points: &[Point]) -> Stated {
    let cache_size = |point: &Point| {
        let row = dataset.row(point.row());
        let percent = row.number(Field::KvUseMean).filter(|&used| used >= LEAST_TELLING_KV_USE)?;
        let running = positive(row, Field::RunningMean).unwrap_or(point.place.streams);
        Some(running * point.place.context() * 100.0 / percent)
    };
    let most_streams = points.first().and_then(|point| dataset.row(point.row()).most_streams());
    let most_tokens = Distribution::of(points.iter().filter_map(cache_size)).quantile(0.5);
    Stated { most_streams, most_tokens }
}

/// How many requests a stream finished in a typical run, if the rows tell.
pub(super) fn requests_per_stream(dataset: &Dataset, points: &[Point]) -> Option<f64> {
    let each = |point: &Point| {
        let row = dataset.row(point.row());
        let worth = if counts_first_wave(row) { 1.0 } else { WORTH_OF_STEADY_REQUEST };
        Some(worth * positive(row, Field::Successes)? / point.place.streams.max(1.0))
    };
    Distribution::of(points.iter().filter_map(each)).quantile(0.5)
}

/// A run that failed, beyond every load that its workload served.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Breakdown {
    pub row: RowId,
    /// The highest load that the workload did serve, or 0.
    pub served: f64,
}

/// The breakdown at the lowest load, among workloads that are no heavier than the target. The
/// model has no term for failures, and would otherwise promise what a run has refuted.
pub(super) fn breakdown(dataset: &Dataset, rows: &[RowId], target: Target) -> Option<Breakdown> {
    let of_workload = |rows: &Vec<RowId>| {
        let example = Some(dataset.row(rows[0])).filter(|&row| bears_on(dataset, row, target))?;
        let valid = dataset.valid(rows);
        let highest = valid.iter().map(|&row| Load::of(dataset, row)).max();
        let is_beyond = |&&row: &&RowId| {
            Some(Load::of(dataset, row)) > highest && faults::failure(dataset, row).is_some()
        };
        let row = *rows.iter().filter(is_beyond).min_by_key(|&&row| Load::of(dataset, row))?;
        let osl = Lengths::of(example).unwrap_or(UNKNOWN_LENGTHS).osl;
        let loads = valid.iter().filter_map(|&row| streams(dataset.row(row), osl));
        Some(Breakdown { row, served: loads.fold(0.0, f64::max) })
    };
    let names = dataset.labels_of(Field::WorkloadName);
    let workloads = group_by(rows.iter().copied(), |&row| names.code(row));
    workloads.iter().filter_map(of_workload).min_by(|a, b| a.served.total_cmp(&b.served))
}

/// Whether a row's workload is the target, or no heavier than it.
fn bears_on(dataset: &Dataset, row: Row, target: Target) -> bool {
    let lengths = Lengths::of(row).zip(target.lengths(dataset));
    target.includes(row, dataset)
        || lengths.is_some_and(|(failed, asked)| failed.isl <= asked.isl && failed.osl <= asked.osl)
}

/// A run that failed between two concurrencies that worked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub row: RowId,
    pub below: f64,
    pub above: f64,
}

/// The target's own gaps if it `is_measured`, and otherwise those of workloads that are no heavier.
pub(super) fn gaps(
    dataset: &Dataset,
    rows: &[RowId],
    target: Target,
    is_measured: bool,
) -> Vec<Gap> {
    let names = dataset.labels_of(Field::WorkloadName);
    let streams = |row| Some(Load::of(dataset, row)).filter(|load| !load.is_rate())?.concurrency();
    let gap = |&row: &RowId| {
        let counts = if is_measured {
            target.includes(dataset.row(row), dataset)
        } else {
            bears_on(dataset, dataset.row(row), target)
        };
        let failed = faults::failure(dataset, row).filter(|_| counts).and(streams(row))?;
        let worked = rows
            .iter()
            .filter(|&&other| dataset.is_valid(other) && names.code(other) == names.code(row));
        let worked = worked.filter_map(|&other| streams(other));
        let below = worked.clone().filter(|&load| load <= failed).reduce(f64::max)?;
        let above = worked.filter(|&load| load >= failed).reduce(f64::min)?;
        (below < above).then_some(Gap { row, below, above })
    };
    rows.iter().filter(|&&row| !dataset.is_valid(row)).filter_map(gap).collect()
}

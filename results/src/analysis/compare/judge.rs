//! Asks of each change, separately, whether it is real and whether it is big.

use super::noise::{Band, Learned, Repeats};
use super::points::{Draft, DraftMetric, DraftPoint};
use super::{Change, Matchup, MetricChange, PointChange, Verdict};
use crate::model::schema::{Better, Family};

/// The chance of a false alarm from any point, and again from any mean, in a whole comparison.
const FALSE_ALARM_CHANCE: f64 = 0.01;
/// The share of the noise's variance that is taken to move a whole sweep at once, as a slow node
/// does. Averaging over points cannot remove that part.
const SHARED_VARIANCE: f64 = 0.5;
/// Unproven changes this large, or noise that could hide one, make a result inconclusive.
const DOUBTFUL_MEAN: f64 = 0.05;
const DOUBTFUL_POINT: f64 = 0.10;
/// So does a big change of a mean that noise alone gives with less than this chance. It is too weak
/// to fail a gate, and too strong to be called no change.
const SUSPICIOUS_CHANCE: f64 = 0.05;
/// Repeats that agree to the last digit do not prove a change too small to print.
const NARROWEST_BAND: f64 = 0.001;

/// The spread of a history's means is trusted alone from this many degrees of freedom.
const ENOUGH_HISTORY: u32 = 20;
/// With a history, the means of throughput and ITL get most of the allowance of false alarms, since
/// a slowdown shows there first. Single points, and noisier metrics, get this share of theirs.
const LESSER_SHARE: f64 = 0.1;

/// How many chances to raise a false alarm a comparison has. They share the allowance.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Tests {
    points: usize,
    means: usize,
}

impl Tests {
    pub fn among<'a>(drafts: impl Iterator<Item = &'a Draft>) -> Self {
        let deciding =
            |metric: &DraftMetric| metric.points.iter().filter(|point| point.decides).count();
        let metrics = Vec::from_iter(
            drafts.flat_map(|draft| &draft.metrics).filter(|metric| deciding(metric) > 0),
        );
        Self {
            points: metrics.iter().copied().map(deciding).sum(),
            means: metrics.iter().filter(|metric| !is_lesser(metric)).count(),
        }
    }
}

fn is_lesser(metric: &DraftMetric) -> bool {
    metric.learned.is_some() && !metric.is_usual
}

pub(super) fn metric(draft: &DraftMetric, tests: Tests, threshold: f64) -> (MetricChange, Verdict) {
    let (field, points, repeats) = (draft.field, &draft.points, draft.repeats);
    let chance_among = |tests: usize| FALSE_ALARM_CHANCE / tests.max(1) as f64;
    let change = |log_ratio: f64, band: f64, decides| {
        let band = band.max(NARROWEST_BAND);
        Change {
            fraction: log_ratio.exp_m1(),
            noise_band: ((-band).exp_m1(), band.exp_m1()),
            is_real: log_ratio.abs() > band,
            is_big: log_ratio.exp_m1().abs() >= threshold,
            is_worse: if field.better() == Better::Higher {
                log_ratio < 0.0
            } else {
                log_ratio > 0.0
            },
            decides,
        }
    };
    let log_ratio = |point: &DraftPoint| (point.values.candidate / point.values.baseline).ln();

    let count = points.len() as f64;
    let average = |of: &dyn Fn(&DraftPoint) -> f64| points.iter().map(of).sum::<f64>() / count;
    let averaging_gain = (SHARED_VARIANCE + (1.0 - SHARED_VARIANCE) / count).sqrt();
    let mean_gain = average(&|point| point.noise_gain) * averaging_gain;
    let mean_band = |chance| {
        if let Some(Learned { of_mean, gain }) = draft.learned {
            let of_mean = of_mean.topped_up(repeats.deviation() * averaging_gain, ENOUGH_HISTORY);
            let chance = if is_lesser(draft) { chance * LESSER_SHARE } else { chance };
            return Band::new(field, of_mean, chance).around(gain, Repeats::default(), 0.0);
        }
        let scatter = average(&|point| point.scatter);
        Band::new(field, repeats, chance).around(mean_gain, Repeats::default(), scatter)
            + average(&|point| point.interpolation_error)
    };
    let mean_decides = points.iter().all(|point| point.decides);
    let mean = change(average(&log_ratio), mean_band(chance_among(tests.means)), mean_decides);
    let is_suspicious = !mean.is_real
        && mean.is_big
        && mean.decides
        && average(&log_ratio).abs() > mean_band(SUSPICIOUS_CHANCE);

    let share = if draft.learned.is_some() { LESSER_SHARE } else { 1.0 };
    let point_band = Band::new(field, repeats, share * chance_among(tests.points));
    let judged = points.iter().map(|point| {
        let band = point_band.around(point.noise_gain, point.repeats, point.scatter)
            + point.interpolation_error;
        let change = change(log_ratio(point), band, point.decides);
        PointChange {
            place: point.place.clone(),
            loads: point.loads,
            values: point.values,
            rows: point.rows.clone(),
            change,
        }
    });
    let metric = MetricChange {
        field,
        is_noise_known: repeats.are_enough(),
        is_noise_from_history: draft.learned.is_some(),
        mean,
        points: judged.collect(),
    };
    let verdict = verdict(&metric, is_suspicious);
    (metric, verdict)
}

/// The first metric that would prove a loss if the matchup had the whole allowance to itself, as it
/// would then be judged. `None` if the matchup has a proven loss anyway.
pub(super) fn loss_if_alone(
    matchup: &Matchup,
    draft: &Draft,
    shared: Tests,
    threshold: f64,
) -> Option<MetricChange> {
    let alone = Tests::among([draft].into_iter());
    if alone == shared || matches!(matchup.verdict, Verdict::Regression | Verdict::Mixed) {
        return None;
    }
    let may_be_loss = |change: &Change| change.is_worse && change.is_big && change.decides;
    (draft.metrics.iter().zip(&matchup.metrics))
        .filter(|(_, judged)| judged.changes().any(may_be_loss))
        .map(|(draft, _)| metric(draft, alone, threshold).0)
        .find(|judged| judged.changes().any(|change| change.is_worse && change.matters()))
}

fn verdict(metric: &MetricChange, is_mean_suspicious: bool) -> Verdict {
    let direction =
        |change: &Change| if change.is_worse { Verdict::Regression } else { Verdict::Improvement };
    let proven = metric.changes().filter(|change| change.matters()).map(direction);

    let is_doubtful = |change: &Change, size: f64| {
        change.decides && !change.is_real && change.fraction.abs() >= size
    };
    // TTFT is so noisy that it would leave every comparison in doubt.
    let has_doubts = !Family::TTFT.has(metric.field)
        && (is_mean_suspicious
            || is_doubtful(&metric.mean, DOUBTFUL_MEAN)
            || metric.points.iter().any(|point| is_doubtful(&point.change, DOUBTFUL_POINT))
            || metric.mean.noise_band.0 < -DOUBTFUL_POINT);
    Verdict::combine(proven.chain([if has_doubts {
        Verdict::Inconclusive
    } else {
        Verdict::NoChange
    }]))
}

/// Takes back a matchup's gains. Its losses stand, so that a flawed run never opens a gate.
pub(super) fn doubt_gains(matchup: &mut Matchup) {
    for metric in &mut matchup.metrics {
        let points = metric.points.iter_mut().map(|point| &mut point.change);
        for change in points.chain([&mut metric.mean]) {
            if change.matters() && !change.is_worse {
                change.is_real = false;
            }
        }
    }
    matchup.verdict = match matchup.verdict {
        Verdict::Improvement => Verdict::Inconclusive,
        Verdict::Mixed => Verdict::Regression,
        other => other,
    };
}

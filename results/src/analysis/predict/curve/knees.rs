//! Where requests begin to queue: at a number of streams, at a full KV cache, or nowhere in sight.

use super::fit::Fit;
use super::form::{Cost, Costs, Place, UNLIMITED};
use super::observed::Observed;
use super::prior::Prior;

/// What the server told of its own limits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stated {
    pub most_streams: Option<f64>,
    pub most_tokens: Option<f64>,
}

/// The best fit, and other costs that the rows cannot rule out.
#[derive(Clone, Debug)]
pub struct Explanations {
    pub best: Fit,
    pub others: Vec<Costs>,
}

/// A point may run this much more than a stated limit before the limit is disbelieved. It may be
/// that of one replica among several.
const BELIEVABLE_EXCESS: f64 = 1.15;
/// A fit must be this much better for a knee to be believed, or this close to count as possible.
const CLEAR_GAIN: f64 = 3.0;
/// The factor by which the place of a knee may be off.
const KNEE_DOUBT: f64 = 1.07;
/// An interval allows for a KV cache that holds only this many times the heaviest load measured.
const HIDDEN_KNEE: f64 = 2.5;

impl Explanations {
    /// `points` must not be empty.
    pub fn of(points: &[Observed], stated: Stated) -> Self {
        let mut prior = Prior::of(points);
        for (knee, limit, spread) in [
            (Cost::MostStreams, stated.most_streams, 0.001),
            (Cost::MostTokens, stated.most_tokens, 0.1),
        ] {
            let is_kept = |&limit: &f64| {
                points.iter().all(|point| in_use(knee, point) <= Some(limit * BELIEVABLE_EXCESS))
            };
            prior = limit.filter(is_kept).map_or(prior, |limit| prior.with(knee, limit, spread));
        }
        let plain = Fit::of(points, &prior);
        let mut fits = Vec::new();
        for knee in [Cost::MostTokens, Cost::MostStreams] {
            let queued = points.iter().filter(|point| may_be_queued(point, points));
            if let Some(limit) = queued.filter_map(|point| in_use(knee, point)).reduce(f64::max)
                && prior.centre[knee] == UNLIMITED
            {
                fits.push(Fit::of(points, &prior.with(knee, limit, 0.5)));
            }
        }
        fits.retain(|fit| fit.misfit < plain.misfit - CLEAR_GAIN);
        // One workload cannot tell the two kinds apart. A full cache is the more common.
        if fits.len() == 2 && fits[1].misfit < fits[0].misfit - 1.0 {
            fits.swap(0, 1);
        }
        let mut fits = fits.into_iter();
        let best = fits.next().unwrap_or(plain);
        let rival = fits.find(|fit| fit.misfit < best.misfit + CLEAR_GAIN);

        let mut others = Vec::from_iter(rival.map(|fit| fit.costs));
        for knee in [Cost::MostStreams, Cost::MostTokens] {
            let is_exact = knee == Cost::MostStreams && prior.centre[knee] < UNLIMITED;
            if best.costs[knee] < UNLIMITED / 2.0 && !is_exact {
                others.extend(
                    [KNEE_DOUBT, 1.0 / KNEE_DOUBT].map(|by| best.costs.scaled(knee as usize, by)),
                );
            }
        }
        others.push(hidden_knee(best.costs, points));
        Self { best, others }
    }
}

/// How much of a limit a point used.
fn in_use(knee: Cost, point: &Observed) -> Option<f64> {
    let each = if knee == Cost::MostTokens { point.place.context() } else { 1.0 };
    Some(point.generating()? * each)
}

/// Whether a point waited far longer for its first token than its prompt explains.
fn may_be_queued(point: &Observed, points: &[Observed]) -> bool {
    let Place { streams, isl, .. } = point.place;
    let is_far_quicker = |other: &Observed| match (other.ttft, point.ttft) {
        (Some(quick), Some(slow)) => slow > 2.5 * quick * (isl / other.place.isl).max(1.0),
        _ => point.generating() < Some(0.8 * streams),
    };
    point.generating().is_some_and(|generating| generating < 0.97 * streams)
        && points.iter().any(is_far_quicker)
}

/// The same costs, with a KV cache that fills up not far above the heaviest load measured.
fn hidden_knee(mut costs: Costs, points: &[Observed]) -> Costs {
    let heaviest = points.iter().map(|point| point.place.tokens_in_flight()).fold(0.0, f64::max);
    costs[Cost::MostTokens] = costs[Cost::MostTokens].min(heaviest * HIDDEN_KNEE);
    costs
}

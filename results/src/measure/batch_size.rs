//! Takes the size of the batch out of ITL. Bursts of requests make the batch swing widely, and ITL
//! with it, on a server whose speed never changes.

use std::time::Duration;

use super::{Distribution, RequestRecord};

/// The ITL that each of the `measured` requests would have had in a batch of the usual size.
///
/// What a larger batch costs is learnt within `groups` runs of neighbouring requests, so that a
/// server that slows down over the step, and so holds more requests, is not explained away.
pub(super) fn itl_at_usual_batch(
    measured: &[&RequestRecord],
    all: &[RequestRecord],
    groups: usize,
) -> Vec<Option<f64>> {
    let batch = Batch::of(all);
    let samples: Vec<Option<(f64, f64)>> = measured
        .iter()
        .map(|request| batch.mean_size_during(request).zip(request.itl_ms()))
        .collect();
    let known: Vec<(f64, f64)> = samples.iter().flatten().copied().collect();

    let (mut covariance, mut variance) = (0.0, 0.0);
    for group in known.chunks(known.len().div_ceil(groups).max(1)) {
        let (mean_size, mean_itl) = means(group);
        for (size, itl) in group {
            covariance += (size - mean_size) * (itl - mean_itl);
            variance += (size - mean_size).powi(2);
        }
    }
    let (usual_size, usual_itl) = means(&known);
    // A larger batch is never faster, and at worst is slower in proportion.
    let cost_ms = (covariance / variance).max(0.0).min(usual_itl / usual_size);
    let adjusted = |(size, itl)| itl * usual_itl / (usual_itl + cost_ms * (size - usual_size));
    samples.into_iter().map(|sample: Option<(f64, f64)>| sample.map(adjusted)).collect()
}

fn means(pairs: &[(f64, f64)]) -> (f64, f64) {
    let mean = |of: fn(&(f64, f64)) -> f64| Distribution::of(pairs.iter().map(of)).mean();
    (mean(|pair| pair.0).unwrap_or(1.0), mean(|pair| pair.1).unwrap_or(1.0))
}

/// For each instant at which a request began or ceased to generate, the seconds that all requests
/// together had generated until then.
struct Batch(Vec<(Duration, f64)>);

impl Batch {
    fn of(requests: &[RequestRecord]) -> Self {
        let spans = requests.iter().filter_map(|r| r.first_token.zip(r.last_token));
        let mut changes: Vec<(Duration, f64)> =
            spans.flat_map(|(first, last)| [(first, 1.0), (last, -1.0)]).collect();
        changes.sort_by_key(|&(at, _)| at);
        let (mut size, mut total_s, mut before) = (0.0, 0.0, Duration::ZERO);
        let totals = changes.into_iter().map(|(at, change)| {
            total_s += size * (at - before).as_secs_f64();
            (size, before) = (size + change, at);
            (at, total_s)
        });
        Self(totals.collect())
    }

    fn mean_size_during(&self, request: &RequestRecord) -> Option<f64> {
        let total_s =
            |instant| Some(self.0.get(self.0.partition_point(|&(at, _)| at < instant))?.1);
        let (first, last) = (request.first_token?, request.last_token?);
        let generated_s = total_s(last)? - total_s(first)?;
        (last > first).then(|| generated_s / (last - first).as_secs_f64())
    }
}

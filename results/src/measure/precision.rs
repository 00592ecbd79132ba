//! Whether a step has measured enough, by the method of batch means.

use std::sync::LazyLock;

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::{Distribution, RequestRecord};
use crate::model::limit::Limit;
use crate::model::schema::{Family, samples_needed};

const GROUPS: usize = 6;
/// A step asks again and again, and stops at the first yes, so the usual 95% would be right less
/// often than it says.
const CONFIDENCE: f64 = 0.99;
/// How many standard errors wide each side of the confidence interval is.
static STANDARD_ERRORS: LazyLock<f64> = LazyLock::new(|| {
    let students_t = StudentsT::new(0.0, 1.0, (GROUPS - 1) as f64);
    students_t.expect("there are several groups").inverse_cdf(CONFIDENCE.midpoint(1.0))
});
const MIN_REQUESTS_PER_GROUP: usize = 4;
/// A percentile is worth a verdict when about this many requests lie beyond it.
const TAIL_SAMPLES: f64 = 5.0;
/// Nobody tells a TTFT of 10 ms from one of 11, and the network alone moves it that much.
const TTFT_RESOLUTION_MS: f64 = 1.0;

/// What a step must know before it may end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// The relative error allowed in throughput, median TTFT and median ITL: 0.02 is ±2%.
    pub tolerance: f64,
    /// The fewest requests that must have ended.
    pub min_requests: usize,
}

impl Precision {
    /// Asks for this tolerance, and for enough requests to judge the highest percentile in
    /// `limits`.
    pub fn new(tolerance: f64, limits: &[Limit]) -> Self {
        let quantiles = limits.iter().filter_map(|limit| Family::quantile_of(limit.field));
        let highest = quantiles.filter(|&quantile| quantile < 1.0).fold(0.5, f64::max);
        Self { tolerance, min_requests: (TAIL_SAMPLES * samples_needed(highest)) as usize }
    }

    /// Whether the step may end. `ended` are the requests that have ended inside the window so far.
    pub fn is_reached(&self, ended: &[&RequestRecord], is_open_loop: bool) -> bool {
        ended.len() >= self.min_requests
            && relative_error(ended, is_open_loop, self.tolerance)
                .is_some_and(|error| error <= self.tolerance)
    }
}

/// The widest confidence interval of throughput, median TTFT and median ITL, as a share of the
/// figure. `None` while there are too few requests to tell, or if any has failed.
fn relative_error(ended: &[&RequestRecord], is_open_loop: bool, tolerance: f64) -> Option<f64> {
    let size = ended.len() / GROUPS;
    if size < MIN_REQUESTS_PER_GROUP || ended.iter().any(|request| !request.succeeded()) {
        return None;
    }
    let mut ended = ended.to_vec();
    ended.sort_by_key(|request| request.ended);
    let span = (ended.last()?.ended - ended[0].ended).as_secs_f64();
    // Requests in flight together meet the same batches, so a group must outlast a request.
    let latency = Distribution::of(ended.iter().map(|request| request.latency_s())).mean()?;
    if span < latency * (GROUPS - 1) as f64 {
        return None;
    }
    let groups: Vec<&[&RequestRecord]> = ended.rchunks_exact(size).take(GROUPS).collect();
    let error = |floor: f64, statistic: &dyn Fn(&[&RequestRecord]) -> Option<f64>| {
        let values: Option<Vec<f64>> = groups.iter().map(|group| statistic(group)).collect();
        values.map_or(0.0, |values| half_width(&values, floor))
    };
    let median = |group: &[&RequestRecord], of: fn(&RequestRecord) -> Option<f64>| {
        Distribution::of(group.iter().filter_map(|request| of(request))).quantile(0.5)
    };
    let seconds_per_token = |group: &[&RequestRecord]| {
        let tokens: f64 = group.iter().map(|request| f64::from(request.work())).sum();
        // With a fixed number of streams, throughput is that number over this (Little's law).
        let seconds = if is_open_loop {
            (group.last()?.ended - group[0].ended).as_secs_f64()
        } else {
            group.iter().map(|request| request.latency_s()).sum()
        };
        Some(seconds / tokens)
    };
    let errors = [
        error(0.0, &seconds_per_token),
        error(TTFT_RESOLUTION_MS / tolerance, &|group| median(group, RequestRecord::ttft_ms)),
        error(0.0, &|group| median(group, RequestRecord::itl_ms)),
    ];
    errors.into_iter().max_by(f64::total_cmp)
}

/// Relative to the mean, or to `floor` if that is larger.
fn half_width(values: &[f64], floor: f64) -> f64 {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    *STANDARD_ERRORS * (variance / count).sqrt() / mean.max(floor).max(f64::MIN_POSITIVE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_the_printed_tables() {
        // Student's t at 99% with five degrees of freedom is 4.032, and the standard error is 1.
        let width = half_width(&[9.0, 9.0, 9.0, 9.0, 9.0, 15.0], 0.0);
        assert!((width - 0.4032).abs() < 1e-4, "{width}");
    }
}

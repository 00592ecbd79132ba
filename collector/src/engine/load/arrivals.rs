//! When open-loop requests are due. Pure arithmetic: no clock, no HTTP.

use std::time::Duration;

/// The mean size of a burst. Gaps then vary three times as much as Poisson's, as in real traffic.
const REQUESTS_PER_BURST: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arrivals {
    /// Independent users
    Poisson,
    /// Evenly spaced
    Constant,
    /// Poisson bursts of five requests on average
    Bursty,
}

impl Arrivals {
    pub fn name(self) -> &'static str {
        match self {
            Self::Poisson => "Poisson",
            Self::Constant => "constant",
            Self::Bursty => "bursty",
        }
    }

    /// Times from the step's start, without end. The first is zero.
    pub fn due_times(self, per_second: f64, seed: u64) -> impl Iterator<Item = Duration> {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut requests_so_far = 0.0;
        std::iter::repeat_with(move || {
            let due = Duration::try_from_secs_f64(requests_so_far / per_second);
            let exponential = -(1.0 - random.f64()).ln();
            requests_so_far += match self {
                Self::Constant => 1.0,
                Self::Poisson => exponential,
                Self::Bursty if random.f64() * REQUESTS_PER_BURST < 1.0 => {
                    exponential * REQUESTS_PER_BURST
                }
                Self::Bursty => 0.0,
            };
            due.unwrap_or(Duration::MAX)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_keeps_the_rate_and_has_its_own_spread() {
        for (arrivals, expected_variation) in
            [(Arrivals::Constant, 0.0), (Arrivals::Poisson, 1.0), (Arrivals::Bursty, 3.0)]
        {
            let due: Vec<f64> =
                arrivals.due_times(50.0, 1).take(200_001).map(|at| at.as_secs_f64()).collect();
            let mean = due[200_000] / 200_000.0;
            let variance =
                due.windows(2).map(|pair| (pair[1] - pair[0] - mean).powi(2)).sum::<f64>()
                    / 200_000.0;
            assert!((mean * 50.0 - 1.0).abs() < 0.02, "{arrivals:?}: {mean}");
            assert!((variance.sqrt() / mean - expected_variation).abs() < 0.1, "{arrivals:?}");
        }
    }
}

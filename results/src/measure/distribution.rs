//! Weighted percentiles as GuideLLM defines them, so that our rows and its rows compare.

/// A set of samples, each with a positive weight.
#[derive(Clone, Debug)]
pub struct Distribution {
    /// Value and weight, ascending by value.
    samples: Vec<(f64, f64)>,
    total_weight: f64,
}

impl Distribution {
    /// Collects pairs of a value and its weight. Those whose weight is not above 0 are left out.
    pub fn weighted(samples: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut samples: Vec<_> = samples.into_iter().filter(|&(_, weight)| weight > 0.0).collect();
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { total_weight: samples.iter().map(|(_, weight)| weight).sum(), samples }
    }

    /// Collects values that all have the same weight.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        Self::weighted(values.into_iter().map(|value| (value, 1.0)))
    }

    /// Returns the weighted mean, unless there are no samples.
    pub fn mean(&self) -> Option<f64> {
        let sum: f64 = self.samples.iter().map(|(value, weight)| value * weight).sum();
        (!self.samples.is_empty()).then(|| sum / self.total_weight)
    }

    /// Returns the smallest value whose cumulative weight reaches the quantile, which runs from 0
    /// to 1. Nothing is interpolated.
    pub fn quantile(&self, quantile: f64) -> Option<f64> {
        // 0.95 × 20 must count as 19, whichever way the product was rounded.
        let wanted = quantile * self.total_weight * (1.0 - 1e-12);
        let mut reached = 0.0;
        let sample = self.samples.iter().find(|(_, weight)| {
            reached += weight;
            reached >= wanted
        });
        sample.map(|&(value, _)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_samples_and_never_interpolated() {
        let twenty = Distribution::of((1..=20).map(f64::from));
        let quantiles = [0.0, 0.01, 0.5, 0.95, 0.99, 1.0].map(|q| twenty.quantile(q).unwrap());
        assert_eq!(quantiles, [1.0, 1.0, 10.0, 19.0, 20.0, 20.0]);
    }

    #[test]
    fn weights_move_the_mean_and_the_median() {
        let skewed = Distribution::weighted([(10.0, 1.0), (20.0, 9.0)]);
        assert_eq!((skewed.mean(), skewed.quantile(0.5)), (Some(19.0), Some(20.0)));
    }

    #[test]
    fn no_samples_give_nothing_rather_than_zero() {
        let empty = Distribution::of([]);
        assert_eq!((empty.mean(), empty.quantile(0.5)), (None, None));
    }
}

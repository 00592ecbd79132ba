//! How much a figure varies between runs of the same software. Everything is a log ratio.

use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use crate::model::schema::Field;

/// More degrees of freedom would narrow Student's t by under 3%.
const AS_GOOD_AS_KNOWN: u32 = 120;
/// With fewer degrees of freedom, one odd run would set the noise for a whole matchup.
const FEWEST_TO_TRUST: u32 = 4;

/// Returns one run's assumed standard deviation, as a fraction, where neither repeats nor a
/// history tell it.
pub fn floor(field: Field) -> f64 {
    field.usual_noise()
}

/// What a history says about the noise of a metric's mean over its points.
#[derive(Clone, Copy, Debug)]
pub(super) struct Learned {
    /// The spread of whole runs' means.
    pub of_mean: Repeats,
    /// The standard deviation of the sides' ratio, in units of one run's.
    pub gain: f64,
}

/// The spread of repeated runs around their own means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Repeats {
    squares: f64,
    degrees_of_freedom: u32,
}

impl Repeats {
    /// The spread of values that lie these distances from their mean.
    pub fn around_mean(distances: impl ExactSizeIterator<Item = f64>) -> Self {
        let degrees_of_freedom = distances.len().saturating_sub(1) as u32;
        Self { squares: distances.map(|distance| distance * distance).sum(), degrees_of_freedom }
    }

    /// A few runs tell their own spread poorly. This adds a belief in `deviation`, worth as many
    /// runs as it takes to have `enough` degrees of freedom.
    pub fn topped_up(self, deviation: f64, enough: u32) -> Self {
        let added = enough.saturating_sub(self.degrees_of_freedom);
        Self {
            squares: self.squares + f64::from(added) * deviation * deviation,
            degrees_of_freedom: self.degrees_of_freedom + added,
        }
    }

    pub fn exist(self) -> bool {
        self.degrees_of_freedom > 0
    }

    pub fn are_enough(self) -> bool {
        self.degrees_of_freedom >= FEWEST_TO_TRUST
    }

    pub fn deviation(self) -> f64 {
        (self.squares / f64::from(self.degrees_of_freedom.max(1))).sqrt()
    }
}

/// One side's runs at one load.
pub(super) struct RunsAtLoad {
    pub geometric_mean: f64,
    pub count: f64,
    /// How far the furthest lies from the mean.
    pub scatter: f64,
    pub repeats: Repeats,
}

impl RunsAtLoad {
    /// Only values above zero have a ratio.
    pub fn of(values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let values = values.filter(|&value| value > 0.0);
        let (first, count) = (values.clone().next()?, values.clone().count());
        let mut runs = Self {
            geometric_mean: first,
            count: count as f64,
            scatter: 0.0,
            repeats: Repeats::default(),
        };
        if count > 1 {
            let mean = values.clone().map(f64::ln).sum::<f64>() / runs.count;
            runs.geometric_mean = mean.exp();
            runs.repeats.degrees_of_freedom = count as u32 - 1;
            for distance in values.map(|value| (value.ln() - mean).abs()) {
                runs.scatter = runs.scatter.max(distance);
                runs.repeats.squares += distance * distance;
            }
        }
        Some(runs)
    }
}

impl std::iter::Sum for Repeats {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            squares: a.squares + b.squares,
            degrees_of_freedom: a.degrees_of_freedom + b.degrees_of_freedom,
        })
    }
}

/// How large a log ratio noise alone gives, in one direction, with no more than a given chance.
pub(super) struct Band {
    from_floor: f64,
    pooled: Repeats,
    t: f64,
}

impl Band {
    pub fn new(field: Field, pooled: Repeats, chance: f64) -> Self {
        let freedom = pooled.degrees_of_freedom.min(AS_GOOD_AS_KNOWN);
        let t = if pooled.exist() { t_quantile(chance, freedom) } else { 0.0 };
        Self { from_floor: floor(field) * normal_quantile(chance), pooled, t }
    }

    /// `gain` is the ratio's standard deviation in units of one run's. `at_point` are the repeats
    /// behind this ratio, and `scatter` is how far the furthest of them lie from their means.
    pub fn around(&self, gain: f64, at_point: Repeats, scatter: f64) -> f64 {
        // Beyond this, every run of one side is clear of every run of the other.
        let separated = self.from_floor * gain + scatter;
        let from_repeats = self.t * self.pooled.deviation().max(at_point.deviation()) * gain;
        match self.pooled {
            pooled if pooled.are_enough() => from_repeats,
            pooled if pooled.exist() => from_repeats.min(separated),
            _ => separated,
        }
    }
}

/// The value that a standard normal exceeds with the given chance.
fn normal_quantile(chance: f64) -> f64 {
    -Normal::standard().inverse_cdf(chance)
}

/// The value that Student's t exceeds with the given chance. This is found by iteration, so a
/// [`Band`] asks once for a whole metric, however many loads that has.
fn t_quantile(chance: f64, degrees_of_freedom: u32) -> f64 {
    let t = StudentsT::new(0.0, 1.0, degrees_of_freedom.into());
    -t.expect("repeats give a degree of freedom").inverse_cdf(chance)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_match_the_printed_tables() {
        assert!((normal_quantile(0.001) - 3.090).abs() < 1e-3);
        for (chance, freedom, expected) in [
            (0.025, 1, 12.706),
            (0.005, 2, 9.925),
            (0.025, 5, 2.571),
            (0.001, 10, 4.144),
            (0.025, 120, 1.980),
        ] {
            assert!((t_quantile(chance, freedom) - expected).abs() < 1e-3, "{chance}, {freedom}");
        }
    }

    /// A comparison of a million loads shares its allowance down to the smallest of these chances.
    /// With one degree of freedom, statrs is inexact once t is in the millions. That does no harm,
    /// because the band of so few repeats is limited by their scatter.
    #[test]
    fn t_is_right_far_into_its_tail() {
        for freedom in 2..=AS_GOOD_AS_KNOWN {
            let t = StudentsT::new(0.0, 1.0, freedom.into()).unwrap();
            for chance in (0..=32).map(|step| 0.05 / 1.7_f64.powi(step)) {
                let found = t.sf(t_quantile(chance, freedom));
                assert!((found / chance - 1.0).abs() < 1e-4, "{chance}, {freedom}: {found}");
            }
        }
    }

    #[test]
    fn few_repeats_widen_the_band_by_their_scatter_at_most_and_many_set_it() {
        let band = |values: &[f64]| {
            let RunsAtLoad { repeats, scatter, .. } =
                RunsAtLoad::of(values.iter().copied()).unwrap();
            Band::new(Field::OutputThroughput, repeats, 0.001).around(1.0, repeats, scatter)
        };
        let floor = band(&[100.0]);
        assert!((band(&[100.0, 121.0]) - floor - 1.1_f64.ln()).abs() < 1e-12);
        assert!(band(&[100.0, 100.2, 100.1, 100.3, 100.1]) < floor / 5.0);
        assert!(band(&[100.0, 120.0, 110.0, 135.0, 110.0]) > floor * 5.0);
    }
}

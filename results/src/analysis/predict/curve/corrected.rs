//! One metric's curve: the form, bent so that it passes through every measurement.

use super::fit::NUDGE;
use super::form::{Costs, Figures, Place, SMOOTH_COSTS};
use super::knees::Explanations;
use super::linear::{Factor, dot};
use super::scatter::Scatter;

/// Few rows say little about their scatter, so the usual scatter counts as this many further rows.
const USUAL_ROWS: f64 = 1.3;
/// The share of the scatter that is left after the costs have been fitted to it.
const UNEXPLAINED: f64 = 0.78;

/// Gives the figure of the form that a metric follows, up to a factor.
pub type Shape = fn(Figures, Place) -> f64;

/// The logarithms of a value and of the ends of its 90% interval.
#[derive(Clone, Copy, Debug)]
pub struct Logs {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Debug)]
pub struct Corrected {
    shape: Shape,
    scatter: Scatter,
    places: Vec<Place>,
    /// The factor on the scatter at each place.
    scales: Vec<f64>,
    /// The measurement at each place.
    values: Vec<f64>,
    /// The factor by which a repeat of one may differ.
    repeat: f64,
    covariance: Factor,
    /// For each explanation, the log ratio of each measurement to the form. The best comes first.
    residuals: Vec<(Costs, Vec<f64>)>,
    /// For each smooth cost, how the form moves with it at each place.
    slopes: Vec<Vec<f64>>,
    certainty: Factor,
    /// How far these rows scatter, against the usual.
    roughness: f64,
}

impl Corrected {
    /// `measured` must not be empty, nor have a place twice.
    pub fn new(
        explanations: &Explanations,
        shape: Shape,
        scatter: Scatter,
        measured: &[(Place, f64)],
        requests_per_stream: Option<f64>,
    ) -> Self {
        let places = Vec::from_iter(measured.iter().map(|&(place, _)| place));
        let best = explanations.best.costs;
        let residuals_of = |&costs: &Costs| {
            let residual =
                |&(place, value): &(Place, f64)| (value / shape(costs.at(place), place)).ln();
            (costs, Vec::from_iter(measured.iter().map(residual)))
        };
        let residuals =
            Vec::from_iter([&best].into_iter().chain(&explanations.others).map(residuals_of));
        let slopes_of =
            |cost| Vec::from_iter(places.iter().map(|&at| slope(&best, cost, shape, at)));
        let slopes = Vec::from_iter((0..SMOOTH_COSTS).map(slopes_of));
        let scales = Vec::from_iter(places.iter().map(|&at| scatter.scale(best.at(at))));
        let covariance = Factor::of(places.len(), &|row, column| {
            scales[row] * scales[column] * scatter.covariance(places[row], places[column])
        });

        let seen = covariance.inverse_square(residuals[0].1.clone());
        let roughness =
            ((USUAL_ROWS + seen) / (USUAL_ROWS + UNEXPLAINED * (places.len() - 1) as f64)).sqrt();
        let roughness = roughness.max(scatter.widening(requests_per_stream) * roughness.min(1.0));
        let certainty = explanations.best.certainty.clone();
        let values = measured.iter().map(|&(_, value)| value).collect();
        let repeat = (scatter.repeat * scatter.widening(requests_per_stream)).exp();
        Self {
            shape,
            scatter,
            places,
            scales,
            values,
            repeat,
            covariance,
            residuals,
            slopes,
            certainty,
            roughness,
        }
    }

    pub fn at(&self, place: Place) -> Logs {
        let scale = self.scatter.scale(self.residuals[0].0.at(place));
        let covariance =
            |(&at, other): (&Place, &f64)| scale * other * self.scatter.covariance(at, place);
        let alike = Vec::from_iter(self.places.iter().zip(&self.scales).map(covariance));
        let weights = self.covariance.solve(alike.clone());
        let explained = Vec::from_iter(self.residuals.iter().map(|(costs, residuals)| {
            (self.shape)(costs.at(place), place).ln() + dot(&weights, residuals)
        }));

        // Doubt about a cost matters only as far as the correction doesn't make up for it.
        let uncorrected = self.slopes.iter().enumerate().map(|(cost, slopes)| {
            slope(&self.residuals[0].0, cost, self.shape, place) - dot(&weights, slopes)
        });
        let of_costs = self.certainty.inverse_square(uncorrected.collect());
        let of_scatter = (scale * scale * self.scatter.covariance(place, place)
            - dot(&weights, &alike))
        .max(self.scatter.of_run.powi(2));
        let reach = self.width(place) * (of_costs + of_scatter * self.roughness.powi(2)).sqrt();
        let reach = reach.min(self.scatter.widest.ln());

        let value = explained[0];
        let furthest =
            |pick: fn(f64, f64) -> f64| explained.iter().copied().fold(value, pick) - value;
        let (low, high) =
            (value - reach.hypot(furthest(f64::min)), value + reach.hypot(furthest(f64::max)));
        let Some((least, most)) = self.bounds_in_gap(place) else {
            return Logs { value, low, high };
        };
        let (value, slack) = (value.clamp(least.ln(), most.ln()), self.repeat.ln());
        Logs {
            value,
            low: low.max(least.ln() - slack).min(value - slack / 2.0),
            high: high.min(most.ln() + slack).max(value + slack / 2.0),
        }
    }

    /// Between two loads of a workload, a metric stays between their measurements, however wide
    /// the gap. A convex one also stays under the straight line that joins them.
    fn bounds_in_gap(&self, place: Place) -> Option<(f64, f64)> {
        let own = || {
            let measured = self.places.iter().zip(&self.values);
            measured
                .filter(|(at, _)| at.workload_distance(place) == 0.0)
                .map(|(at, &value)| (at.streams, value))
        };
        let by_load = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
        let below = own().filter(|at| at.0 < place.streams).max_by(by_load)?;
        let above = own().filter(|at| at.0 > place.streams).min_by(by_load)?;
        let on_line =
            below.1 + (above.1 - below.1) * (place.streams - below.0) / (above.0 - below.0);
        let is_under_line = self.scatter.is_convex && above.1 > below.1;
        Some((below.1.min(above.1), if is_under_line { on_line } else { below.1.max(above.1) }))
    }

    fn width(&self, place: Place) -> f64 {
        let own = || self.places.iter().filter(|at| at.workload_distance(place) == 0.0);
        let is_inside = own().any(|at| at.streams <= place.streams)
            && own().any(|at| at.streams >= place.streams);
        match own().count() {
            0 => self.scatter.width.far_workload,
            1 => self.scatter.width.near_workload,
            _ if is_inside => self.scatter.width.inside,
            _ => self.scatter.width.beyond,
        }
    }
}

/// The relative change of a shape for a relative change of one cost.
fn slope(costs: &Costs, cost: usize, shape: Shape, place: Place) -> f64 {
    let [before, after] =
        [*costs, costs.scaled(cost, 1.0 + NUDGE)].map(|costs| shape(costs.at(place), place));
    (after / before - 1.0) / NUDGE
}

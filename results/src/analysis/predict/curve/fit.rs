//! Finds the costs that best explain some measured loads.

use super::form::{COSTS, Costs, Figures, SMOOTH_COSTS};
use super::linear::Factor;
use super::observed::Observed;
use super::prior::Prior;

const MOST_ROUNDS: usize = 30;
/// A round that lowers the misfit by less than this ends the fit.
const SETTLED: f64 = 0.01;
/// Misfits follow Student's t with this many degrees of freedom, so one odd run cannot bend the fit.
const DEGREES_OF_FREEDOM: f64 = 4.0;
/// The relative change of a cost by which a slope is measured.
pub const NUDGE: f64 = 1e-5;

/// The likeliest costs, and how well they are known.
#[derive(Clone, Debug)]
pub struct Fit {
    pub costs: Costs,
    /// Minus the logarithm of their probability, up to a constant.
    pub misfit: f64,
    /// The inverse covariance of the smooth costs' logarithms.
    pub certainty: Factor,
}

/// Each measured figure, what the form makes of it, and the usual log ratio between the two.
fn pairs(point: &Observed, figures: Figures) -> [(Option<f64>, f64, f64); 4] {
    [
        (point.itl, figures.itl, 0.03),
        (point.throughput, figures.throughput, 0.08),
        (point.ttft, figures.ttft, 0.5),
        (point.first_wave, figures.first_wave, 0.08),
    ]
}

fn misfit(costs: &Costs, points: &[Observed], prior: &Prior) -> f64 {
    let surprise =
        |at: usize| ((costs.0[at] / prior.centre.0[at]).ln() / prior.spread.0[at]).powi(2);
    let mut sum = (0..COSTS).map(surprise).sum::<f64>();
    for point in points {
        for (measured, formed, usual) in pairs(point, costs.at(point.place)) {
            let error = measured.map_or(0.0, |measured| (measured / formed).ln() / usual);
            sum += (DEGREES_OF_FREEDOM + 1.0) * (error * error / DEGREES_OF_FREEDOM).ln_1p();
        }
    }
    sum / 2.0
}

/// The normal equations of a Gauss-Newton step in the logarithms of the costs.
struct Equations {
    curvature: [[f64; COSTS]; COSTS],
    descent: [f64; COSTS],
}

impl Equations {
    fn at(costs: &Costs, points: &[Observed], prior: &Prior) -> Self {
        let mut equations = Self { curvature: [[0.0; COSTS]; COSTS], descent: [0.0; COSTS] };
        for at in 0..COSTS {
            let precision = prior.spread.0[at].powi(-2);
            equations.curvature[at][at] = precision;
            equations.descent[at] = precision * (prior.centre.0[at] / costs.0[at]).ln();
        }
        for point in points {
            let nudged: [_; COSTS] = std::array::from_fn(|at| {
                pairs(point, costs.scaled(at, 1.0 + NUDGE).at(point.place))
            });
            for (figure, pair) in pairs(point, costs.at(point.place)).into_iter().enumerate() {
                let (Some(measured), formed, usual) = pair else { continue };
                let slopes = nudged.map(|pairs| (pairs[figure].1 / formed - 1.0) / NUDGE / usual);
                equations.add((measured / formed).ln() / usual, &slopes);
            }
        }
        equations
    }

    fn add(&mut self, error: f64, slopes: &[f64; COSTS]) {
        let weight = (DEGREES_OF_FREEDOM + 1.0) / (DEGREES_OF_FREEDOM + error * error);
        for (row, &slope) in slopes.iter().enumerate().filter(|(_, slope)| **slope != 0.0) {
            self.descent[row] += weight * slope * error;
            for (cell, other) in self.curvature[row].iter_mut().zip(&slopes[..=row]) {
                *cell += weight * slope * other;
            }
        }
    }

    /// Damping shortens the step, as in Levenberg and Marquardt's method.
    fn step(&self, mut costs: Costs, damping: f64) -> Costs {
        let cell = |row: usize, column: usize| {
            self.curvature[row][column] + if row == column { damping } else { 0.0 }
        };
        let changes = Factor::of(COSTS, &cell).solve(self.descent.to_vec());
        costs.0.iter_mut().zip(changes).for_each(|(cost, change)| *cost *= change.exp());
        costs
    }
}

impl Fit {
    pub fn of(points: &[Observed], prior: &Prior) -> Self {
        let mut costs = prior.centre;
        let mut least = misfit(&costs, points, prior);
        let mut equations = Equations::at(&costs, points, prior);
        let mut damping = 1.0;
        for _ in 0..MOST_ROUNDS {
            let tried = equations.step(costs, damping);
            let gain = least - misfit(&tried, points, prior);
            if gain > 0.0 {
                (costs, least, damping) = (tried, least - gain, damping / 4.0);
                if gain < SETTLED {
                    break;
                }
                equations = Equations::at(&costs, points, prior);
            } else {
                damping = damping.max(1.0) * 8.0;
            }
        }
        let certainty = Factor::of(SMOOTH_COSTS, &|row, column| equations.curvature[row][column]);
        Self { costs, misfit: least, certainty }
    }
}

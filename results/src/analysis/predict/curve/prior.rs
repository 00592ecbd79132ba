//! What is expected of a server's costs before its rows are fitted.
//!
//! Times are relative to the server's own lightest load, so nothing here depends on its speed. The
//! figures were chosen on the back-test's rows, and are loose enough for rows to overrule them.

use super::form::{COSTS, Cost, Costs, UNLIMITED};
use super::observed::Observed;

/// Each cost's likeliest value, and the standard deviation of its logarithm.
#[derive(Clone, Copy, Debug)]
pub struct Prior {
    pub centre: Costs,
    pub spread: Costs,
}

impl Prior {
    /// `points` must not be empty.
    pub fn of(points: &[Observed]) -> Self {
        use Cost::*;
        let least = |figure: &dyn Fn(&Observed) -> Option<f64>| {
            points.iter().filter_map(figure).reduce(f64::min)
        };
        let pass = least(&Observed::time_per_token).unwrap_or(10.0);
        let prompt_token =
            least(&|point| Some(point.ttft? / point.place.isl)).unwrap_or(0.01 * pass);

        let mut prior = Self { centre: Costs([UNLIMITED; COSTS]), spread: Costs([0.01; COSTS]) };
        for (cost, centre, spread) in [
            (Pass, 0.6 * pass, 0.5),
            (Batch, 0.04 * pass, 1.2),
            (BatchPower, 0.6, 0.25),
            (CachedToken, 1.7e-6 * pass, 0.77),
            (PromptToken, 0.72 * prompt_token, 1.3),
            (LongPrompt, 150000.0, 0.67),
            (Interruption, 0.69, 0.48),
            (Overhead, 2.0 * pass, 1.9),
            (FirstPasses, 1.5, 0.6),
            (Crowding, 0.062, 2.4),
            (CrowdingPower, 0.55, 0.33),
            (Efficiency, 0.98, 0.1),
            (Ramp, 0.04, 1.0),
            (Wave, 0.9, 0.2),
        ] {
            prior = prior.with(cost, centre, spread);
        }
        prior
    }

    pub fn with(mut self, cost: Cost, centre: f64, spread: f64) -> Self {
        (self.centre[cost], self.spread[cost]) = (centre, spread);
        self
    }
}

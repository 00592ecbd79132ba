//! How measurements depart from the form: the covariance of a Gaussian process over log ratios.

use super::form::{Figures, Place};

/// The length of most of the back-test's runs.
const USUAL_REQUESTS_PER_STREAM: f64 = 10.0;
/// The distances, in logarithms, over which departures stop being alike.
const LOAD_SCALE: f64 = 1.7;
const WORKLOAD_SCALE: f64 = 2.0;
const RUN_SCALE: f64 = 0.1;

/// The standard deviations of the parts of a departure.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    /// The same everywhere.
    offset: f64,
    /// In proportion to the logarithms of the load and the prompt length.
    slope: f64,
    /// Varying with the load, alike in all workloads.
    with_load: f64,
    /// Varying with the workload, alike at all loads.
    with_workload: f64,
    /// Varying with both.
    with_both: f64,
    /// One run's own, which fades within a few percent of its load. This lets the curve pass
    /// through two neighbours that disagree, without swinging beyond them.
    pub of_run: f64,
    /// How steeply the scatter grows as runs get shorter than usual.
    with_short_runs: f64,
    /// The interval's half-width, in standard deviations.
    pub width: Widths,
    /// The log ratio within which nine in ten repeats of a measurement fall.
    pub repeat: f64,
    /// The largest factor by which an interval reaches out, knees aside. Doubt about a cost is
    /// carried along its slope, which overstates it where the rows say little of that cost.
    pub widest: f64,
    /// The share of the scatter that is left where a queue makes up the TTFT. A queue follows from
    /// the throughput, which is known far better than the rest of the wait.
    pub in_queue: f64,
    /// Whether the metric grows ever faster with load, as the tail of a queue does.
    pub is_convex: bool,
}

/// How far to reach for 90% of the back-test's errors, in each kind of estimate.
#[derive(Clone, Copy, Debug)]
pub struct Widths {
    /// Between two loads of the workload.
    pub inside: f64,
    /// Above or below the workload's loads.
    pub beyond: f64,
    /// The workload has one measured load.
    pub near_workload: f64,
    /// The workload has none.
    pub far_workload: f64,
}

impl Scatter {
    /// For throughput, and for the typical time between tokens.
    pub fn of_pace() -> Self {
        Self {
            offset: 0.05,
            slope: 0.005,
            with_load: 0.064,
            with_workload: 0.025,
            with_both: 0.062,
            of_run: 0.016,
            with_short_runs: 0.75,
            width: Widths { inside: 2.2, beyond: 2.3, near_workload: 1.8, far_workload: 1.6 },
            repeat: 0.028,
            widest: 1.7,
            in_queue: 1.0,
            is_convex: false,
        }
    }

    /// For the typical time to the first token.
    pub fn of_waiting() -> Self {
        Self {
            offset: 0.3,
            slope: 0.03,
            with_load: 0.15,
            with_workload: 0.2,
            with_both: 0.2,
            of_run: 0.05,
            with_short_runs: 1.2,
            width: Widths { inside: 2.0, beyond: 2.2, near_workload: 1.9, far_workload: 2.0 },
            repeat: 0.14,
            widest: 5.0,
            in_queue: 0.3,
            is_convex: false,
        }
    }

    /// For percentiles of the time between tokens.
    pub fn of_pace_tail() -> Self {
        Self {
            offset: 0.3,
            slope: 0.04,
            with_load: 0.04,
            with_workload: 0.05,
            with_both: 0.078,
            of_run: 0.03,
            with_short_runs: 0.5,
            width: Widths { inside: 1.9, beyond: 2.1, near_workload: 1.6, far_workload: 1.5 },
            repeat: 0.05,
            widest: 1.8,
            in_queue: 1.0,
            is_convex: false,
        }
    }

    /// For percentiles of the time to the first token.
    pub fn of_waiting_tail() -> Self {
        Self {
            offset: 1.5,
            slope: 0.3,
            with_load: 0.2,
            with_workload: 0.2,
            with_both: 0.2,
            of_run: 0.1,
            with_short_runs: 0.3,
            width: Widths { inside: 1.8, beyond: 1.6, near_workload: 2.1, far_workload: 1.7 },
            repeat: 0.25,
            widest: 5.0,
            in_queue: 0.5,
            is_convex: true,
        }
    }

    /// How much wider than usual the intervals are, if each stream finished this many requests.
    pub fn widening(&self, requests_per_stream: Option<f64>) -> f64 {
        let shortness = requests_per_stream.map_or(1.0, |each| USUAL_REQUESTS_PER_STREAM / each);
        shortness.clamp(1.0, USUAL_REQUESTS_PER_STREAM / 2.0).powf(self.with_short_runs)
    }

    /// The factor on the scatter at a place with these figures.
    pub fn scale(&self, figures: Figures) -> f64 {
        1.0 - (1.0 - self.in_queue) * figures.queue / figures.ttft
    }

    pub fn covariance(&self, a: Place, b: Place) -> f64 {
        let loads_apart = (a.streams / b.streams).ln().abs();
        let workloads_apart = a.workload_distance(b);
        let alike_loads = matern(loads_apart / LOAD_SCALE);
        let alike_workloads = matern(workloads_apart / WORKLOAD_SCALE);
        let from_usual =
            |of: fn(Place) -> f64, usual: f64| (of(a) / usual).ln() * (of(b) / usual).ln();
        let trend = from_usual(|place| place.streams, 16.0) + from_usual(|place| place.isl, 2000.0);
        self.offset.powi(2)
            + self.slope.powi(2) * trend
            + self.with_load.powi(2) * alike_loads
            + self.with_workload.powi(2) * alike_workloads
            + self.with_both.powi(2) * alike_loads * alike_workloads
            + self.of_run.powi(2) * (-(loads_apart + workloads_apart) / RUN_SCALE).exp()
    }
}

/// Matérn's correlation with smoothness 3/2.
fn matern(distance: f64) -> f64 {
    let scaled = 3.0_f64.sqrt() * distance;
    (1.0 + scaled) * (-scaled).exp()
}

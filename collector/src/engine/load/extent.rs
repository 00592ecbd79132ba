//! How long a step lasts.

use std::time::Duration;

use servescope_results::measure::Precision;

/// How much of a step is measured.
#[derive(Clone, Copy, Debug)]
pub enum Length {
    Time(Duration),
    Requests(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// For a trace, in the trace's own time.
    pub warmup: Duration,
    /// Whether the warm-up goes on after that time until the load is steady.
    pub warms_until_steady: bool,
    pub length: Length,
    /// Ends a timed step early.
    pub precision: Option<Precision>,
}

impl Extent {
    /// The time over which the streams start.
    pub fn ramp(self) -> Duration {
        self.warmup / 2
    }

    /// With the shortest warm-up. A count of requests takes as long as the server does.
    pub fn time(self) -> Option<Duration> {
        match self.length {
            Length::Time(length) => Some(self.warmup + length),
            Length::Requests(_) => None,
        }
    }
}

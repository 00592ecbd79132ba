//! How long a step lasts.

use std::time::Duration;

use servescope_results::measure::Precision;

/// Lengthening stops here, so that a first run on a slow server still ends in minutes.
const LONGEST_LENGTHENED: Duration = Duration::from_secs(90);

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

    /// Gives each of these many streams the time to finish a request, at this rate for them all.
    pub fn lengthened(self, streams: f64, requests_per_second: f64) -> Self {
        let Length::Time(length) = self.length else { return self };
        let needed = (streams / requests_per_second).ceil().min(LONGEST_LENGTHENED.as_secs_f64());
        Self { length: Length::Time(length.max(Duration::from_secs_f64(needed))), ..self }
    }

    /// With the shortest warm-up. A count of requests takes as long as the server does.
    pub fn time(self) -> Option<Duration> {
        match self.length {
            Length::Time(length) => Some(self.warmup + length),
            Length::Requests(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_lengthened_only_where_requests_are_slow_and_only_so_far() {
        let length = Length::Time(Duration::from_secs(15));
        let usual =
            Extent { warmup: Duration::ZERO, warms_until_steady: false, length, precision: None };
        let seconds = |streams, rate| usual.lengthened(streams, rate).time().unwrap().as_secs();
        assert_eq!([seconds(64.0, 20.0), seconds(16.0, 0.5), seconds(512.0, 0.5)], [15, 32, 90]);
    }
}

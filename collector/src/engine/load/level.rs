//! How hard a step drives the server.

use std::fmt;

use servescope_results::analysis::plan::search::three_digits;
use servescope_results::{Field, Record};

use super::arrivals::Arrivals;

#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// Each stream sends its next request as the last one ends.
    Streams(u32),
    /// Requests are due whatever the server does, with at most `cap` in flight.
    Rate { per_second: f64, arrivals: Arrivals, cap: Option<u32> },
    /// The same, at a trace's own times. `recorded_rate` is its mean rate at speed 1.
    Trace { speed: f64, recorded_rate: f64, cap: Option<u32> },
}

impl Load {
    /// The column that tells its steps apart.
    pub fn field(self) -> Field {
        if matches!(self, Self::Streams(_)) { Field::Concurrency } else { Field::RequestRate }
    }

    /// Its value in that column.
    pub fn level(self) -> f64 {
        match self {
            Self::Streams(streams) => streams.into(),
            Self::Rate { per_second, .. } => per_second,
            Self::Trace { speed, recorded_rate, .. } => three_digits(speed * recorded_rate),
        }
    }

    /// The same kind of load at another level.
    pub fn at_level(self, level: f64) -> Self {
        match self {
            Self::Streams(_) => Self::Streams(level as u32),
            Self::Rate { arrivals, cap, .. } => Self::Rate { per_second: level, arrivals, cap },
            Self::Trace { recorded_rate, cap, .. } => {
                Self::Trace { speed: level / recorded_rate, recorded_rate, cap }
            }
        }
    }

    /// The most requests in flight, where the user set that.
    pub fn most_at_once(self) -> Option<u32> {
        match self {
            Self::Streams(streams) => Some(streams),
            Self::Rate { cap, .. } | Self::Trace { cap, .. } => cap,
        }
    }

    pub fn is_open_loop(self) -> bool {
        !matches!(self, Self::Streams(_))
    }

    pub fn columns(self) -> Record {
        Record::default()
            .with(Field::Concurrency, self.most_at_once())
            .with(Field::RequestRate, self.is_open_loop().then(|| self.level()))
    }
}

impl fmt::Display for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Streams(streams) => write!(f, "concurrency {streams}"),
            Self::Rate { .. } | Self::Trace { .. } => write!(f, "{} requests/s", self.level()),
        }
    }
}

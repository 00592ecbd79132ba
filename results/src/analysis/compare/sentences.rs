//! The parts of a comparison in words, shared by the terminal and the dashboard.

use std::fmt;

use super::{Change, Method, MetricChange, Place, PointChange};
use crate::model::format;

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(load) => f.write_str(load),
            Self::Interactivity { tokens_per_second, is_interpolated } => {
                let mark = if *is_interpolated { ", interpolated" } else { "" };
                write!(f, "{} tokens/s per user{mark}", format::fixed(*tokens_per_second, 1))
            }
            Self::NearestEnds => f.write_str("the frontiers' nearest ends (a lower bound)"),
        }
    }
}

impl Method {
    pub fn describe(self) -> String {
        match self {
            Self::Paired => "Paired by load".to_owned(),
            Self::Frontier(why) => format!("Frontiers at equal interactivity, because {why}"),
        }
    }
}

impl Change {
    /// The answers to "is it real?" and "is it big?".
    pub fn judgement(&self) -> &'static str {
        match self {
            Self { decides: false, .. } => "not judged",
            _ if self.is_in_doubt() => "in doubt",
            Self { is_real: false, .. } => "within noise",
            Self { is_big: false, .. } => "real but small",
            Self { is_worse: true, .. } => "worse",
            Self { is_worse: false, .. } => "better",
        }
    }

    /// "-8.4% to +9.2%".
    pub fn band(&self) -> String {
        format!("{} to {}", format::change(self.noise_band.0), format::change(self.noise_band.1))
    }
}

impl PointChange {
    /// "1,348.4 → 1,256.8".
    pub fn describe_values(&self) -> String {
        format!(
            "{} → {}",
            format::number(self.values.baseline),
            format::number(self.values.candidate)
        )
    }
}

impl MetricChange {
    pub fn describe_range(&self) -> String {
        let (lowest, highest) = self.range();
        format!("{} to {}", format::change(lowest), format::change(highest))
    }

    pub fn noise_source(&self) -> &'static str {
        if self.is_noise_known { "noise from repeats" } else { "noise unknown" }
    }

    /// For a sweep that changes sign once, which its mean would hide:
    /// "+3.5% at concurrency 1, -7.2% from concurrency 50 to 300".
    pub fn stretches(&self) -> Option<String> {
        let stretches: Vec<_> =
            self.points.chunk_by(|a, b| a.change.is_worse == b.change.is_worse).collect();
        let describe = |points: &&[PointChange]| {
            let mean = points.iter().map(|point| point.change.fraction.ln_1p()).sum::<f64>()
                / points.len() as f64;
            let change = format::change(mean.exp_m1());
            match points {
                [first, .., last] => {
                    let last = last.place.to_string();
                    format!(
                        "{change} from {} to {}",
                        first.place,
                        last.trim_start_matches("concurrency ")
                    )
                }
                _ => format!("{change} at {}", points[0].place),
            }
        };
        let is_telling = stretches.len() == 2 && self.changes().any(Change::matters);
        is_telling.then(|| stretches.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}

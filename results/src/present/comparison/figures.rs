//! A comparison's figures, and the places where they were measured, in words.

use std::fmt;

use crate::analysis::compare::{Change, Matchup, Method, MetricChange, Place, PointChange};
use crate::analysis::curves::describe_further_load;
use crate::model::format;
use crate::model::load::Load;
use crate::model::schema::Field;

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(load) => f.write_str(load),
            Self::Interactivity { tokens_per_second, is_interpolated } => {
                let mark = if *is_interpolated { ", interpolated" } else { "" };
                write!(f, "{} tokens/s per user{mark}", format::fixed(*tokens_per_second, 1))
            }
            Self::Latency { seconds, is_interpolated } => {
                let mark = if *is_interpolated { ", interpolated" } else { "" };
                write!(f, "a latency of {}{mark}", format::quantity(Field::LatencyMedian, *seconds))
            }
            Self::NearestEnds => f.write_str("the frontiers' nearest ends (a lower bound)"),
        }
    }
}

impl Matchup {
    /// Says how the sides were lined up, and why if it was not by load.
    pub fn describe_method(&self) -> String {
        match (self.method, self.metrics[0].place_field()) {
            (Method::Frontier(why), Field::LatencyMedian) => {
                format!("Frontiers at equal latency, because {why}")
            }
            (method, _) => method.describe(),
        }
    }
}

impl Method {
    /// Says how the sides were lined up, and why if it was not by load.
    pub fn describe(self) -> String {
        match self {
            Self::Paired => "Paired by load".to_owned(),
            Self::Frontier(why) => format!("Frontiers at equal interactivity, because {why}"),
        }
    }
}

impl Change {
    /// Answers "is it real?" and "is it big?" in a word or three.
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

    /// Returns the noise band in words, such as "-8.4% to +9.2%".
    pub fn band(&self) -> String {
        format!("{} to {}", format::change(self.noise_band.0), format::change(self.noise_band.1))
    }
}

/// A load under an axis whose title gives the unit.
fn load_without_unit(load: Load) -> String {
    match (load.concurrency(), load.request_rate()) {
        (Some(figure), None) | (None, Some(figure)) => figure.to_string(),
        (Some(streams), Some(rate)) => format!("{rate}, at most {streams} at once"),
        (None, None) => load.to_string(),
    }
}

impl PointChange {
    /// Names the point's place under an axis that is titled with [`MetricChange::place_field`].
    pub fn tick(&self) -> String {
        self.tick_with(0)
    }

    fn tick_with(&self, decimals: usize) -> String {
        match (self.loads, &self.place) {
            (Some(loads), _) if loads.baseline == loads.candidate => {
                load_without_unit(loads.baseline)
            }
            (Some(loads), _) => {
                let [baseline, candidate] = loads.both().map(|&load| load_without_unit(load));
                format!("{baseline} → {candidate}")
            }
            (None, Place::Interactivity { tokens_per_second, .. }) => {
                format::fixed(*tokens_per_second, decimals)
            }
            (None, Place::Latency { seconds, .. }) => format::fixed(*seconds, decimals + 2),
            (None, _) => "nearest ends".to_owned(),
        }
    }

    /// Returns both sides' values, such as "1,348.4 → 1,256.8".
    pub fn describe_values(&self) -> String {
        format!(
            "{} → {}",
            format::number(self.values.baseline),
            format::number(self.values.candidate)
        )
    }
}

impl MetricChange {
    /// Returns each point's [tick](PointChange::tick), with as many decimals as keep them apart.
    pub fn ticks(&self) -> Vec<String> {
        const MOST_DECIMALS: usize = 3;
        let with =
            |decimals| Vec::from_iter(self.points.iter().map(|point| point.tick_with(decimals)));
        let are_distinct = |ticks: &Vec<String>| ticks.windows(2).all(|pair| pair[0] != pair[1]);
        (0..MOST_DECIMALS).map(with).find(are_distinct).unwrap_or_else(|| with(MOST_DECIMALS))
    }

    /// Returns the lowest and the highest change in words, such as "-7.2% to +3.5%".
    pub fn describe_range(&self) -> String {
        let (lowest, highest) = self.range();
        format!("{} to {}", format::change(lowest), format::change(highest))
    }

    /// Says whether the noise was measured from a history or from repeats, or is only assumed.
    pub fn noise_source(&self) -> &'static str {
        match (self.is_noise_from_history, self.is_noise_known) {
            (true, _) => "noise from history",
            (_, true) => "noise from repeats",
            _ => "noise unknown",
        }
    }

    /// Describes a sweep whose change turns from gain to loss or back, which its mean would hide.
    /// An example is "+3.5% at concurrency 1, -7.2% from concurrency 50 to 300".
    pub fn stretches(&self) -> Option<String> {
        let stretches: Vec<_> =
            self.points.chunk_by(|a, b| a.change.is_worse == b.change.is_worse).collect();
        let describe = |points: &&[PointChange]| {
            let mean = points.iter().map(|point| point.change.fraction.ln_1p()).sum::<f64>()
                / points.len() as f64;
            let change = format::change(mean.exp_m1());
            let (first, last) = (&points[0], &points[points.len() - 1]);
            let unit = self.place_field().unit().symbol();
            match last.loads {
                Some(_) if points.len() == 1 => format!("{change} at {}", first.place),
                Some(loads) => {
                    let last = describe_further_load(loads.candidate);
                    format!("{change} from {} to {last}", first.place)
                }
                None if points.len() == 1 => {
                    format!("{change} at {} {unit}", first.tick())
                }
                None => {
                    format!("{change} from {} to {} {unit}", first.tick(), last.tick())
                }
            }
        };
        let is_telling = stretches.len() == 2 && self.changes().any(Change::matters);
        is_telling.then(|| stretches.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}

//! A comparison in words, shared by the terminal and the dashboard.

use std::fmt;

use super::{Change, Comparison, Matchup, Method, MetricChange, Place, PointChange, Verdict};
use crate::format;
use crate::schema::{Better, Family};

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

impl Matchup {
    /// Each place at which some metric was compared.
    pub fn places(&self) -> Vec<&Place> {
        let mut places = Vec::new();
        for point in self.metrics.iter().flat_map(|metric| &metric.points) {
            if !places.contains(&&point.place) {
                places.push(&point.place);
            }
        }
        places
    }
}

impl MetricChange {
    pub fn at(&self, place: &Place) -> Option<&PointChange> {
        self.points.iter().find(|point| point.place == *place)
    }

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

/// A change that matters, and where it is.
struct Evidence<'a> {
    matchup: &'a Matchup,
    metric: &'a MetricChange,
    change: &'a Change,
    place: Option<&'a Place>,
}

impl Evidence<'_> {
    /// Throughput tells the story best, so it goes first whatever its size.
    fn weight(&self) -> (bool, f64) {
        (self.metric.field.better() == Better::Higher, self.change.fraction.ln_1p().abs())
    }

    fn describe(&self) -> String {
        let place = self.place.map_or("on average".to_owned(), |place| format!("at {place}"));
        let change = format::rough_change(self.change.fraction);
        format!("{} {change} {place} ({})", self.metric.field.label(), self.matchup.name)
    }

    fn plain_words(&self) -> String {
        let fraction = self.change.fraction;
        let size = format::rough_percent(fraction.abs());
        let what = match (self.metric.field, fraction > 0.0) {
            (field, true) if field.better() == Better::Higher => {
                format!("Output is up to {size} higher")
            }
            (field, false) if field.better() == Better::Higher => {
                format!("Output is up to {size} lower")
            }
            (field, is_longer) => {
                let is_start = Family::TTFT.fields().any(|own| own == field);
                let wait = if is_start {
                    "The wait for an answer to start"
                } else {
                    "The wait between words"
                };
                format!("{wait} is up to {size} {}", if is_longer { "longer" } else { "shorter" })
            }
        };
        format!("{what} ({}).", self.matchup.name)
    }
}

impl Comparison {
    /// The reason, for a reader who knows no metric by name.
    pub fn plain_words(&self) -> String {
        let failure = self.failures.first().map(|_| {
            format!(
                "It fails in {} that the earlier one handled.",
                format::counted(self.failures.len(), "case")
            )
        });
        let changes = [true, false]
            .map(|is_worse| self.strongest(is_worse).map(|evidence| evidence.plain_words()));
        let sentences: Vec<String> = [failure].into_iter().chain(changes).flatten().collect();
        if sentences.is_empty() { self.reason() } else { sentences.join(" ") }
    }

    /// The verdict, and the gravest single change behind it. No mean can hide that one.
    pub fn headline(&self) -> String {
        format!("{}: {}", self.verdict.label(), self.reason())
    }

    pub fn reason(&self) -> String {
        let failure = self.failures.first().map(|first| {
            let more = Some(self.failures.len() - 1).filter(|&more| more > 0);
            let more = more.map_or(String::new(), |more| {
                format!(" and {}", format::counted(more, "other load"))
            });
            format!(
                "The candidate fails where the baseline worked, at {} ({}){more}",
                first.load, first.matchup
            )
        });
        let changes = [true, false]
            .map(|is_worse| self.strongest(is_worse).map(|evidence| evidence.describe()));
        let uncompared = self
            .uncompared_metrics
            .iter()
            .map(|field| format!("{} could not be compared everywhere", field.label()));
        let unknown = self.failures_of_unknown_version.first().map(|_| {
            "A deployment failed before it told its version, and may be the candidate: mend it, or give it a label".to_owned()
        });
        let reasons: Vec<String> = [failure]
            .into_iter()
            .chain(changes)
            .chain([unknown])
            .flatten()
            .chain(uncompared)
            .collect();
        match self.verdict {
            _ if !reasons.is_empty() => reasons.join(". ") + ".",
            _ if self.matchups.is_empty() => {
                "The two sides have no valid runs that can be compared.".to_owned()
            }
            Verdict::NoChange => "No difference is both real and big.".to_owned(),
            _ => "The noise is too large to tell. Repeat the runs.".to_owned(),
        }
    }

    /// The largest change that matters in one direction, as a fraction.
    pub fn strongest_change(&self, is_worse: bool) -> Option<(crate::Field, f64)> {
        self.strongest(is_worse).map(|evidence| (evidence.metric.field, evidence.change.fraction))
    }

    fn strongest(&self, is_worse: bool) -> Option<Evidence<'_>> {
        let metrics = self
            .matchups
            .iter()
            .flat_map(|matchup| matchup.metrics.iter().map(move |m| (matchup, m)));
        let evidence =
            metrics.flat_map(|(matchup, metric)| {
                let points = metric.points.iter().map(|point| (&point.change, Some(&point.place)));
                // The mean goes first, so that a single point equal to it wins the tie.
                [(&metric.mean, None)]
                    .into_iter()
                    .chain(points)
                    .map(move |(change, place)| Evidence { matchup, metric, change, place })
            });
        let proven = evidence
            .filter(|evidence| evidence.change.matters() && evidence.change.is_worse == is_worse);
        proven.max_by(|a, b| {
            a.weight().0.cmp(&b.weight().0).then(a.weight().1.total_cmp(&b.weight().1))
        })
    }

    /// Whether any verdict rests on an assumed noise level.
    pub fn is_noise_unknown(&self) -> bool {
        let mut metrics = self.matchups.iter().flat_map(|matchup| &matchup.metrics);
        metrics.any(|metric| metric.mean.decides && !metric.is_noise_known)
    }
}

//! Words a change with its typical size first, and its extreme second.

use crate::analysis::compare::{Comparison, Evidence, Method, Place};
use crate::model::format;
use crate::model::schema::{Better, Family, Field};

impl Evidence<'_> {
    fn place_in_words(&self) -> String {
        self.place.map_or("on average".to_owned(), |place| format!("at {place}"))
    }

    /// At equal speed, a small loss at every load can be a large one, so the name says where it is.
    fn metric_in_words(&self) -> String {
        let label = self.metric.field.label();
        match self.metric.points[0].place {
            Place::Interactivity { .. } => format!("{label} at equal interactivity"),
            Place::Latency { .. } => format!("{label} at equal latency"),
            Place::Load(_) | Place::NearestEnds => label.to_owned(),
        }
    }

    /// Returns this change alone, such as "ITL median +9.1% at concurrency 50 (llama)".
    pub(super) fn describe(&self) -> String {
        let change = format::rough_change(self.change.fraction);
        format!(
            "{} {change} {} ({})",
            self.metric_in_words(),
            self.place_in_words(),
            self.matchup.name
        )
    }

    /// The subject of a sentence about the metric, and its words for more and for less.
    fn plain_terms(&self) -> (&'static str, [&'static str; 2]) {
        let field = self.metric.field;
        if field.better() == Better::Higher {
            let subject = match (self.matchup.method, field) {
                (Method::Paired, Field::InputRate) => "Throughput",
                (Method::Paired, _) => "Output",
                (_, Field::TotalPerGpu) => "At the same latency, throughput per GPU",
                (_, Field::TotalThroughput) => "At the same latency, throughput",
                (_, Field::OutputPerGpu) => "At the same speed for each user, output per GPU",
                _ => "At the same speed for each user, output",
            };
            (subject, ["higher", "lower"])
        } else if Family::TTFT.has(field) {
            ("The wait for an answer to start", ["longer", "shorter"])
        } else if Family::REQUEST_LATENCY.has(field) {
            ("The wait for a whole reply", ["longer", "shorter"])
        } else {
            ("The wait between words", ["longer", "shorter"])
        }
    }

    fn plain_size(&self, fraction: f64) -> String {
        let [more, less] = self.plain_terms().1;
        format!(
            "{} {}",
            format::rough_percent(fraction.abs()),
            if fraction > 0.0 { more } else { less }
        )
    }

    /// Returns this change alone, as one that is not proven.
    pub(super) fn plain_suspicion(&self) -> String {
        format!(
            "{} may be {} ({})",
            self.plain_terms().0,
            self.plain_size(self.change.fraction),
            self.matchup.name
        )
    }

    /// Returns the mean change of its metric, and then this one, for a reader who knows no metric.
    pub(super) fn plain_words(&self) -> String {
        let (subject, name) = (self.plain_terms().0, &self.matchup.name);
        let (typical, extreme) =
            (self.plain_size(self.metric.mean.fraction), self.plain_size(self.change.fraction));
        if typical == extreme {
            format!("{subject} is {extreme} ({name})")
        } else {
            format!(
                "{subject} is typically {typical}, and {extreme} {} ({name})",
                self.place_in_words()
            )
        }
    }
}

impl Comparison {
    /// The range of the means of the evidence's metric, over the matchups that changed in its
    /// direction, and how many those are. A mixed matchup counts only on the side of its mean.
    fn typical(&self, extreme: &Evidence) -> (String, usize) {
        let changed = self.strongest_of_each(extreme.change.is_worse);
        let metrics = changed.iter().flat_map(|found| &found.matchup.metrics);
        let means = metrics
            .filter(|metric| metric.field == extreme.metric.field)
            .filter(|metric| metric.mean.is_worse == extreme.change.is_worse)
            .map(|metric| metric.mean.fraction);
        let mut ends = [f64::min, f64::max].map(|end| means.clone().reduce(end));
        if extreme.change.fraction < 0.0 {
            ends.reverse();
        }
        let mut ends = Vec::from_iter(ends.into_iter().flatten().map(format::rough_change));
        ends.dedup();
        (ends.join(" to "), means.count())
    }

    /// Returns the typical change in the direction of the strongest one, and then that one.
    pub(super) fn describe_change(&self, extreme: &Evidence) -> String {
        let (typical, cases) = self.typical(extreme);
        let (metric, size) =
            (extreme.metric_in_words(), format::rough_change(extreme.change.fraction));
        let share = match self.matchups.len() {
            1 => String::new(),
            all => format!(" in {cases} of {all} cases"),
        };
        match extreme.place {
            _ if cases == 0 => extreme.describe(),
            Some(place) if typical != size => format!(
                "{metric} {typical} on average{share}, and {size} at {place} ({})",
                extreme.matchup.name
            ),
            _ if cases > 1 => format!(
                "{metric} {typical} on average{share}, most of all for {}",
                extreme.matchup.name
            ),
            _ => extreme.describe(),
        }
    }

    /// Returns the typical change and the gravest in a few words. It names the metric unless that
    /// is throughput.
    pub fn brief(&self) -> String {
        if self.quality.has_fallen() {
            return "worse answers".to_owned();
        } else if !self.failures.is_empty() {
            return format!("{} failed", self.failures.len());
        }
        let Some(extreme) = self.strongest(true).or_else(|| self.strongest(false)) else {
            return String::new();
        };
        let (field, size) = (extreme.metric.field, format::rough_change(extreme.change.fraction));
        let mut text = self.typical(&extreme).0;
        if !text.ends_with(&size) {
            let joint = if text.is_empty() { "" } else { ", " };
            let end = if extreme.change.is_worse { "worst" } else { "best" };
            text += &format!("{joint}at {end} {size}");
        }
        match field.better() {
            Better::Higher => text,
            _ => format!("{} {text}", field.label().split(' ').next().unwrap_or_default()),
        }
    }

    /// Says that the sides ran at different precisions, if they did and that is not the question.
    pub fn precision_note(&self) -> Option<String> {
        let mut differing = self.matchups.iter().filter_map(|matchup| matchup.precisions.as_ref());
        let first = differing.next()?;
        let example = if differing.all(|other| other == first) { "" } else { "for example " };
        Some(format!(
            "The precision differs: {example}{} against {}",
            first.candidate, first.baseline
        ))
    }
}

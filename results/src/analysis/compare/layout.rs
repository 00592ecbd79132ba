//! A comparison's parts in the order in which front ends show them.

use super::{Comparison, Matchup, MetricChange, Place, PointChange, Verdict};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::group_by;

/// One line of a matchup's table.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    /// Where the sides were compared.
    pub place: &'a Place,
    /// The change of each of the matchup's metrics, or `None` if that was not compared here.
    pub points: Vec<Option<&'a PointChange>>,
}

impl Matchup {
    /// Returns a line for each place at which some metric was compared.
    pub fn lines(&self) -> Vec<Line<'_>> {
        let metrics = self.metrics.iter().enumerate();
        let points = metrics
            .flat_map(|(column, metric)| metric.points.iter().map(move |point| (column, point)));
        let by_place = group_by(points, |&(_, point)| match &point.place {
            Place::Load(load) => (Some(&**load), None),
            Place::Interactivity { tokens_per_second, .. } => {
                (None, Some(tokens_per_second.to_bits()))
            }
            Place::Latency { seconds, .. } => (None, Some(seconds.to_bits())),
            Place::NearestEnds => (None, None),
        });
        let mut lines = Vec::new();
        for found in by_place {
            let mut line =
                Line { place: &found[0].1.place, points: vec![None; self.metrics.len()] };
            found.into_iter().for_each(|(column, point)| line.points[column] = Some(point));
            lines.push(line);
        }
        lines
    }

    /// Returns each place at which some metric was compared.
    pub fn places(&self) -> Vec<&Place> {
        self.lines().iter().map(|line| line.place).collect()
    }
}

impl MetricChange {
    /// Returns the metric's change at one place, if it was compared there.
    pub fn at(&self, place: &Place) -> Option<&PointChange> {
        self.points.iter().find(|point| point.place == *place)
    }
}

impl Verdict {
    /// Returns a key that sorts the verdicts that most need a reader's attention first.
    pub fn urgency(self) -> u8 {
        match self {
            Self::Regression => 0,
            Self::Mixed => 1,
            Self::Improvement => 2,
            Self::Inconclusive => 3,
            Self::NoChange => 4,
        }
    }
}

impl Comparison {
    /// Puts the matchups with the gravest verdicts first.
    #[must_use]
    pub fn worst_first(mut self) -> Self {
        self.matchups.sort_by_key(|matchup| matchup.verdict.urgency());
        self
    }

    /// Returns the baseline of one matchup. That is the question's, unless each matchup is compared
    /// with the last release that ran it.
    pub fn baseline_of<'a>(&'a self, dataset: &'a Dataset, matchup: &Matchup) -> &'a str {
        let original = |label| dataset.config().original_version(label);
        let asked = &*self.question.baseline;
        let version = dataset.row(matchup.rows.baseline[0]).text(Field::Version);
        match version.filter(|_| self.question.by == Field::Version.key() && !self.is_over_time) {
            Some(version) if !dataset.is_same_version(version, asked) => original(version),
            _ => asked,
        }
    }

    /// Whether the matchups differ in their baseline, so that each has to name its own.
    pub fn has_several_baselines(&self, dataset: &Dataset) -> bool {
        let differs = |matchup| self.baseline_of(dataset, matchup) != self.question.baseline;
        self.matchups.iter().any(differs)
    }
}

//! Picks the changes that best explain a verdict.

use std::cmp::Reverse;

use super::{Change, Comparison, Matchup, MetricChange, Place, Verdict};
use crate::model::schema::{Better, Field};

/// A change, and where it is.
pub(crate) struct Evidence<'a> {
    pub matchup: &'a Matchup,
    pub metric: &'a MetricChange,
    pub change: &'a Change,
    /// The mean over all points has no place.
    pub place: Option<&'a Place>,
}

impl Evidence<'_> {
    /// Whether any point of its metric was read between two measured loads.
    pub fn rests_on_interpolation(&self) -> bool {
        self.metric.points.iter().any(|point| match point.place {
            Place::Interactivity { is_interpolated, .. }
            | Place::Latency { is_interpolated, .. } => is_interpolated,
            Place::Load(_) | Place::NearestEnds => false,
        })
    }

    /// Throughput tells the story best, so it goes first whatever its size. The bits of a positive
    /// float sort as it does.
    fn weight(&self) -> (bool, u64) {
        let size = self.change.fraction.ln_1p().abs();
        (self.metric.field.better() == Better::Higher, size.to_bits())
    }
}

impl Matchup {
    fn evidence(&self) -> impl Iterator<Item = Evidence<'_>> {
        self.metrics.iter().flat_map(|metric| self.evidence_in(metric))
    }

    fn evidence_in<'a>(&'a self, metric: &'a MetricChange) -> impl Iterator<Item = Evidence<'a>> {
        let points = metric.points.iter().map(|point| (&point.change, Some(&point.place)));
        // The mean goes first, so that a single point equal to it wins the tie.
        let changes = [(&metric.mean, None)].into_iter().chain(points);
        changes.map(move |(change, place)| Evidence { matchup: self, metric, change, place })
    }

    /// The loss that only the shared allowance of false alarms keeps from being a regression.
    pub(super) fn strongest_loss_if_alone(&self) -> Option<Evidence<'_>> {
        let all = self.evidence_in(self.loss_if_alone.as_ref()?);
        all.filter(|found| found.change.matters() && found.change.is_worse)
            .max_by_key(Evidence::weight)
    }

    fn strongest(&self, is_worse: bool) -> Option<Evidence<'_>> {
        let is_proven =
            |found: &Evidence| found.change.matters() && found.change.is_worse == is_worse;
        self.evidence().filter(is_proven).max_by_key(Evidence::weight)
    }
}

impl Comparison {
    /// Returns the metric and the fraction of the largest change that matters in one direction.
    pub fn strongest_change(&self, is_worse: bool) -> Option<(Field, f64)> {
        self.strongest(is_worse).map(|evidence| (evidence.metric.field, evidence.change.fraction))
    }

    /// Whether any verdict rests on an assumed noise level.
    pub fn is_noise_unknown(&self) -> bool {
        let mut metrics = self.matchups.iter().flat_map(|matchup| &matchup.metrics);
        metrics.any(|metric| metric.mean.decides && !metric.is_noise_known)
    }

    pub(crate) fn strongest(&self, is_worse: bool) -> Option<Evidence<'_>> {
        let of_matchups = self.matchups.iter().filter_map(|matchup| matchup.strongest(is_worse));
        of_matchups.max_by_key(Evidence::weight)
    }

    /// The strongest proven change of each matchup that has one in this direction, largest first.
    pub(crate) fn strongest_of_each(&self, is_worse: bool) -> Vec<Evidence<'_>> {
        let mut changed =
            Vec::from_iter(self.matchups.iter().filter_map(|matchup| matchup.strongest(is_worse)));
        changed.sort_by_key(|found| Reverse(found.weight()));
        changed
    }

    /// The largest gain that a flawed run may have faked.
    pub(crate) fn strongest_gain_in_doubt(&self) -> Option<Evidence<'_>> {
        let all = self.matchups.iter().flat_map(Matchup::evidence);
        all.filter(|found| found.change.is_in_doubt()).max_by_key(Evidence::weight)
    }

    /// The largest loss that would be a regression if its matchup were judged alone. There is none
    /// to report if the verdict has a loss anyway.
    pub(crate) fn strongest_excused_loss(&self) -> Option<Evidence<'_>> {
        if matches!(self.verdict, Verdict::Regression | Verdict::Mixed) {
            return None;
        }
        let excused = self.matchups.iter().filter_map(Matchup::strongest_loss_if_alone);
        excused.max_by_key(Evidence::weight)
    }

    /// The largest big change of a mean among the inconclusive matchups.
    pub(crate) fn largest_unproven(&self) -> Option<Evidence<'_>> {
        let doubtful =
            self.matchups.iter().filter(|matchup| matchup.verdict == Verdict::Inconclusive);
        let is_big_mean =
            |found: &Evidence| found.place.is_none() && found.change.decides && found.change.is_big;
        doubtful.flat_map(Matchup::evidence).filter(is_big_mean).max_by_key(Evidence::weight)
    }
}

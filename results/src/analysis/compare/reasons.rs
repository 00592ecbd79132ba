//! Why a comparison has its verdict, in words that the terminal and the dashboard share.

use super::{Change, Comparison, Matchup, MetricChange, Place, Verdict};
use crate::model::format;
use crate::model::schema::{Better, Family, Field};
use crate::model::sort::Sort;
use crate::model::table::group_by;

/// How many matchups the plain words name in each direction.
const MOST_NAMED: usize = 2;
const IF_ALONE: &str = "Judged alone, that would be a Regression, but among this many cases it may be chance. Repeat those runs";

/// A change, and where it is.
struct Evidence<'a> {
    matchup: &'a Matchup,
    metric: &'a MetricChange,
    change: &'a Change,
    place: Option<&'a Place>,
}

impl Evidence<'_> {
    /// Throughput tells the story best, so it goes first whatever its size. The bits of a positive
    /// float sort as it does.
    fn weight(&self) -> (bool, u64) {
        let size = self.change.fraction.ln_1p().abs();
        (self.metric.field.better() == Better::Higher, size.to_bits())
    }

    fn describe(&self) -> String {
        let place = self.place.map_or("on average".to_owned(), |place| format!("at {place}"));
        let change = format::rough_change(self.change.fraction);
        format!("{} {change} {place} ({})", self.metric.field.label(), self.matchup.name)
    }

    /// `verb` says how sure and how exact the size is, such as "is up to".
    fn plain_words(&self, verb: &str) -> String {
        let (field, fraction) = (self.metric.field, self.change.fraction);
        let (subject, [more, less]) = if field.better() == Better::Higher {
            ("Output", ["higher", "lower"])
        } else if Family::TTFT.fields().any(|ttft| ttft == field) {
            ("The wait for an answer to start", ["longer", "shorter"])
        } else {
            ("The wait between words", ["longer", "shorter"])
        };
        let (size, direction) =
            (format::rough_percent(fraction.abs()), if fraction > 0.0 { more } else { less });
        format!("{subject} {verb} {size} {direction} ({})", self.matchup.name)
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

    fn strongest_loss_if_alone(&self) -> Option<Evidence<'_>> {
        let all = self.evidence_in(self.loss_if_alone.as_ref()?);
        all.filter(|found| found.change.matters() && found.change.is_worse)
            .max_by_key(Evidence::weight)
    }

    /// Says so if only the allowance that it shares keeps this matchup from being a regression.
    pub(super) fn doubt_about_allowance(&self) -> Option<String> {
        self.strongest_loss_if_alone().map(|loss| format!("{}. {IF_ALONE}.", loss.describe()))
    }

    fn strongest(&self, is_worse: bool) -> Option<Evidence<'_>> {
        let is_proven =
            |found: &Evidence| found.change.matters() && found.change.is_worse == is_worse;
        self.evidence().filter(is_proven).max_by_key(Evidence::weight)
    }
}

impl Comparison {
    /// The verdict, and the gravest single change behind it. No mean can hide that one.
    pub fn headline(&self) -> String {
        format!("{}: {}", self.verdict.label(), self.reason())
    }

    pub fn reason(&self) -> String {
        let changes = [true, false].map(|is_worse| Some(self.strongest(is_worse)?.describe()));
        let reasons = [self.first_failure()].into_iter().chain(changes).flatten();
        self.sentences(reasons.collect(), Evidence::describe)
    }

    /// The reason, for a reader who knows no metric by name. It names the matchups that changed most.
    pub fn plain_words(&self) -> String {
        let mut reasons = Vec::from_iter(self.failures.first().map(|_| {
            let cases = format::counted(self.failures.len(), "case");
            let matchups = group_by(&self.failures, |failure| &failure.matchup);
            let mut names =
                Vec::from_iter(matchups.iter().take(MOST_NAMED).map(|same| &*same[0].matchup));
            names.extend((matchups.len() > MOST_NAMED).then_some("and others"));
            format!("It fails in {cases} that the earlier one handled ({})", names.join("; "))
        }));
        for (is_worse, direction) in [(true, "worse"), (false, "better")] {
            let mut changed: Vec<Evidence> =
                self.matchups.iter().filter_map(|matchup| matchup.strongest(is_worse)).collect();
            changed.order_by_key(|found| std::cmp::Reverse(found.weight()));
            reasons
                .extend(changed.iter().take(MOST_NAMED).map(|found| found.plain_words("is up to")));
            if let Some(more @ 1..) = changed.len().checked_sub(MOST_NAMED) {
                reasons
                    .push(format!("{} got {direction} too", format::counted(more, "other case")));
            }
        }
        self.sentences(reasons, |found| found.plain_words("may be"))
    }

    /// The gravest change in a word or two, with the metric named unless it is throughput.
    pub fn brief(&self) -> String {
        match self.strongest_change(true).or_else(|| self.strongest_change(false)) {
            _ if !self.failures.is_empty() => format!("{} failed", self.failures.len()),
            Some((field, change)) if field.better() == Better::Higher => {
                format::rough_change(change)
            }
            Some((field, change)) => {
                let metric = field.label().split(' ').next().unwrap_or_default();
                format!("{metric} {}", format::rough_change(change))
            }
            None => String::new(),
        }
    }

    /// The heading for [`Self::failures`].
    pub fn failures_heading(&self) -> &'static str {
        if self.is_by_version() {
            "The candidate fails where the baseline worked"
        } else {
            "Deployments that fail where the baseline worked"
        }
    }

    /// Says how many runs the verdict leaves out, if any. It belongs beside the verdict.
    pub fn coverage(&self) -> Option<String> {
        let of_side = |side: &str| {
            let rows = self.unpartnered.iter().filter(|rows| rows.side == side);
            let runs: usize = rows.map(|rows| rows.count).sum();
            (runs > 0).then(|| format!("{} of the {side}", format::counted(runs, "run")))
        };
        let sides = Vec::from_iter(["candidate", "baseline"].into_iter().filter_map(of_side));
        (!sides.is_empty() && !self.matchups.is_empty()).then(|| {
            format!("The verdict leaves out {}, which could not be compared.", sides.join(" and "))
        })
    }

    /// [`Self::coverage`] in a few words, for a table's cell.
    pub fn brief_coverage(&self) -> Option<String> {
        let runs: usize = self.unpartnered.iter().map(|rows| rows.count).sum();
        (runs > 0).then(|| format!("leaves out {}", format::counted(runs, "run")))
    }

    /// Whether the candidate has runs for which the baseline has nothing alike.
    pub(crate) fn lacks_a_baseline(&self) -> bool {
        self.unpartnered.iter().any(|rows| rows.reason == super::points::NO_BASELINE)
    }

    /// The largest change that matters in one direction, as a fraction.
    pub fn strongest_change(&self, is_worse: bool) -> Option<(Field, f64)> {
        self.strongest(is_worse).map(|evidence| (evidence.metric.field, evidence.change.fraction))
    }

    /// Whether any verdict rests on an assumed noise level.
    pub fn is_noise_unknown(&self) -> bool {
        let mut metrics = self.matchups.iter().flat_map(|matchup| &matchup.metrics);
        metrics.any(|metric| metric.mean.decides && !metric.is_noise_known)
    }

    fn is_by_version(&self) -> bool {
        self.question.by == Field::Version.key()
    }

    /// Adds what could not be checked to the reasons. Without any, it says why there are none.
    fn sentences<'a>(
        &'a self,
        mut reasons: Vec<String>,
        word: fn(&Evidence<'a>) -> String,
    ) -> String {
        let all = self.matchups.iter().flat_map(Matchup::evidence);
        if let Some(gain) =
            all.filter(|found| found.change.is_in_doubt()).max_by_key(Evidence::weight)
        {
            reasons.push(format!("{}, but a compared run was unsteady or not fully timed, which can fake a gain. Measure that run again", word(&gain)));
        }
        let excused = self.matchups.iter().filter_map(Matchup::strongest_loss_if_alone);
        if let Some(loss) = excused.max_by_key(Evidence::weight)
            && !matches!(self.verdict, Verdict::Regression | Verdict::Mixed)
        {
            reasons.push(format!("{}. {IF_ALONE}", word(&loss)));
        }
        if !self.failures_of_unknown_version.is_empty() {
            reasons.push("A deployment failed before it told its version, and may be the candidate: mend it, or give it a label".to_owned());
        }
        let uncompared = self.uncompared_metrics.iter();
        reasons.extend(
            uncompared.map(|field| format!("{} could not be compared everywhere", field.label())),
        );
        match self.verdict {
            _ if !reasons.is_empty() => reasons.join(". ") + ".",
            _ if self.matchups.is_empty() => {
                "The two sides have no valid runs that can be compared.".to_owned()
            }
            Verdict::NoChange => "No difference is both real and big.".to_owned(),
            _ => {
                let suspicion = self.largest_unproven().map(|found| word(&found) + ". ");
                suspicion.unwrap_or_default() + "The noise is too large to tell. Repeat the runs."
            }
        }
    }

    fn first_failure(&self) -> Option<String> {
        let (first, others) = self.failures.split_first()?;
        let place = format!("{} ({})", first.load, first.matchup);
        let more = format::counted(others.len(), "other load");
        let more = |words: String| if others.is_empty() { String::new() } else { words + &more };
        Some(if self.is_by_version() {
            format!("{}, at {place}{}", self.failures_heading(), more(" and ".into()))
        } else {
            let (reason, more) =
                (first.reason.trim_end_matches('.'), more(". There are failures at ".into()));
            format!("At {place}, where the baseline worked, {reason}{more}")
        })
    }

    fn strongest(&self, is_worse: bool) -> Option<Evidence<'_>> {
        let of_matchups = self.matchups.iter().filter_map(|matchup| matchup.strongest(is_worse));
        of_matchups.max_by_key(Evidence::weight)
    }

    /// The largest big change of a mean among the inconclusive matchups.
    fn largest_unproven(&self) -> Option<Evidence<'_>> {
        let doubtful =
            self.matchups.iter().filter(|matchup| matchup.verdict == Verdict::Inconclusive);
        let is_big_mean =
            |found: &Evidence| found.place.is_none() && found.change.decides && found.change.is_big;
        doubtful.flat_map(Matchup::evidence).filter(is_big_mean).max_by_key(Evidence::weight)
    }
}

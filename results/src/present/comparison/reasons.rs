//! Why a comparison has its verdict, in words that the terminal and the dashboard share.

use crate::analysis::compare::{Comparison, Evidence, Method, Omission, Unpartnered, Verdict};
use crate::analysis::quality::Gap;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::group_by;

/// How many matchups the plain words name in each direction.
const MOST_NAMED: usize = 2;
pub(super) const IF_ALONE: &str = "Judged alone, that would be a Regression, but among this many cases it may be chance. Repeat those runs";

impl Verdict {
    /// Returns the verdict's name for people, such as "No change".
    pub fn label(self) -> &'static str {
        match self {
            Self::Regression => "Regression",
            Self::Improvement => "Improvement",
            Self::Mixed => "Mixed",
            Self::NoChange => "No change",
            Self::Inconclusive => "Inconclusive",
        }
    }
}

impl Comparison {
    /// Returns the verdict, the typical change behind it, and the gravest, which no mean can hide.
    pub fn headline(&self) -> String {
        format!("{}: {}", self.verdict.label(), self.reason())
    }

    /// Says why the comparison has its verdict, in a sentence or a few.
    pub fn reason(&self) -> String {
        let [loss, gain] = [true, false].map(|is_worse| self.strongest(is_worse));
        // One matchup has one mean, which need not be told twice.
        let gain = match (&loss, gain) {
            (Some(_), Some(gain)) if self.matchups.len() == 1 => Some(gain.describe()),
            (_, gain) => gain.map(|gain| self.describe_change(&gain)),
        };
        let changes = [loss.map(|loss| self.describe_change(&loss)), gain];
        let reasons = [self.first_failure()].into_iter().chain(changes).flatten();
        self.sentences(reasons.collect(), Evidence::describe)
    }

    /// Gives the reason to a reader who knows no metric by name. It names the matchups that changed
    /// most.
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
            let changed = self.strongest_of_each(is_worse);
            reasons.extend(changed.iter().take(MOST_NAMED).map(Evidence::plain_words));
            if let Some(more @ 1..) = changed.len().checked_sub(MOST_NAMED) {
                reasons
                    .push(format!("{} got {direction} too", format::counted(more, "other case")));
            }
        }
        let words = self.sentences(reasons, Evidence::plain_suspicion);
        let is_unchecked = self.quality.gaps.contains(&Gap::UncheckedPrecision);
        if is_unchecked { words + " The answers were not checked." } else { words }
    }

    /// Returns the heading for [`Self::failures`].
    pub fn failures_heading(&self) -> &'static str {
        if self.is_by_version() {
            "The candidate fails where the baseline worked"
        } else {
            "Deployments that fail where the baseline worked"
        }
    }

    /// Says how many runs the verdict leaves out, if any. It belongs beside the verdict.
    pub fn coverage(&self) -> Option<String> {
        let left_out = self.runs_left_out();
        let of_side = |(side, runs): (&str, usize)| {
            (runs > 0).then(|| format!("{} of the {side}", format::counted(runs, "run")))
        };
        let sides = [("candidate", left_out.candidate), ("baseline", left_out.baseline)];
        let sides = Vec::from_iter(sides.into_iter().filter_map(of_side));
        let is_outdated =
            |rows: &Unpartnered| matches!(rows.cause, Omission::BeforeChange | Omission::OddRun);
        let reason = match self.unpartnered.iter().filter(|rows| is_outdated(rows)).count() {
            0 => "could not be compared",
            all if all == self.unpartnered.len() => "are from before a change or from an odd night",
            _ => "are out of date or could not be compared",
        };
        (!sides.is_empty() && !self.matchups.is_empty())
            .then(|| format!("The verdict leaves out {}, which {reason}.", sides.join(" and ")))
    }

    /// Returns [`Self::coverage`] in a few words, for a table's cell.
    pub fn brief_coverage(&self) -> Option<String> {
        let runs: usize = self.unpartnered.iter().map(|rows| rows.count).sum();
        (runs > 0).then(|| format!("leaves out {}", format::counted(runs, "run")))
    }

    /// Says whether a release gate would pass, if versions are compared. Other sides are no releases.
    pub fn gate_note(&self) -> Option<&'static str> {
        let outcome = if self.passes_gate() {
            "A release gate would pass."
        } else {
            "A release gate would fail."
        };
        (self.is_by_version() || self.question.by == Field::BackendVersion.key()).then_some(outcome)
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
        reasons.splice(..0, self.quality.faults());
        if let Some(gain) = self.strongest_gain_in_doubt() {
            reasons.push(format!("{}, but a compared run was unsteady or not fully timed, which can fake a gain. Measure that run again", word(&gain)));
        }
        if let Some(loss) = self.strongest_excused_loss() {
            reasons.push(format!("{}. {IF_ALONE}", word(&loss)));
        }
        if !self.failures_of_unknown_version.is_empty() {
            reasons.push("A deployment failed before it told its version, and may be the candidate: mend it, or give it a label".to_owned());
        }
        let uncompared = self.uncompared_metrics.iter();
        reasons.extend(
            uncompared.map(|field| format!("{} could not be compared everywhere", field.label())),
        );
        let is_by_frontier = self.matchups.iter().any(|matchup| matchup.method != Method::Paired);
        if is_by_frontier && !self.uncompared_metrics.is_empty() {
            reasons.push("Frontiers compare only throughput, so filter each side to one configuration with the same loads".to_owned());
        }
        let text = match self.verdict {
            _ if !reasons.is_empty() => reasons.join(". ") + ".",
            _ if self.matchups.is_empty() => {
                "The two sides have no valid runs that can be compared.".to_owned()
            }
            Verdict::NoChange => {
                "No difference is larger than both the noise and the threshold.".to_owned()
            }
            _ => {
                let unproven = self.largest_unproven();
                let advice = match unproven.as_ref().is_some_and(Evidence::rests_on_interpolation) {
                    true => "Measure both sides at more loads, and repeat the runs.",
                    false => "Repeat the runs.",
                };
                let suspicion = unproven.map(|found| word(&found) + ". ").unwrap_or_default();
                format!("{suspicion}The noise is too large to tell. {advice}")
            }
        };
        text + &self.precision_note().map_or(String::new(), |note| format!(" {note}."))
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
}

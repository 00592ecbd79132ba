//! Did it get slower? Compares two values of a column, like with like. docs/analysis.md has the
//! method in prose.
//!
//! ```
//! use servescope_results::analysis::compare::{Question, Verdict, compare};
//! use servescope_results::formats::import;
//! use servescope_results::{Config, Dataset};
//!
//! let csv = "version,concurrency,output_tok/sec\nold,8,400\nnew,8,300\n";
//! let dataset = Dataset::new(import::read(csv.into())?.table, Config::default());
//! let comparison = compare(&dataset, &[0, 1], &Question::new("version", "old", "new"))?;
//! assert_eq!(comparison.verdict, Verdict::Regression);
//! assert!(!comparison.passes_gate());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cautions;
mod charts;
mod differences;
mod evidence;
mod failures;
mod frontiers;
mod judge;
mod layout;
mod matchups;
mod noise;
mod observations;
mod omissions;
mod past;
mod points;
mod sides;
mod unjudged;
mod unshared_loads;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, de};

pub(crate) use cautions::Caution;
pub use charts::{MatchupCurves, SideCurve};
pub use differences::{SettingChange, SettingValue};
pub(crate) use evidence::Evidence;
pub use failures::CandidateFailure;
pub use layout::Line;
pub use noise::floor as noise_floor;
pub use observations::{Observed, ObservedLoad};
pub use omissions::{Omission, Unpartnered};
pub(crate) use past::Choice;
pub use sides::{CompareError, check_metrics};
pub(crate) use sides::{check_candidate, rows_with};
use unjudged::Unjudged;

pub use crate::analysis::alike::Sides;
use crate::analysis::alike::{Accelerators, Group, Rule};
use crate::analysis::quality::Quality;
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// A relative change under this is not worth a verdict, however real it is.
pub const DEFAULT_THRESHOLD: f64 = 0.02;

/// Two values of a column to compare, and what decides between them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The column whose values are compared.
    pub by: String,
    /// The value to compare against.
    pub baseline: String,
    /// The value under test.
    pub candidate: String,
    /// The metrics that decide the verdict besides throughput and ITL.
    pub metrics: Vec<Field>,
    /// The smallest relative change that counts as big.
    pub threshold: f64,
}

impl Question {
    /// Makes a question with the usual metrics and threshold.
    pub fn new(by: &str, baseline: &str, candidate: &str) -> Self {
        Self {
            by: by.to_owned(),
            baseline: baseline.to_owned(),
            candidate: candidate.to_owned(),
            metrics: Vec::new(),
            threshold: DEFAULT_THRESHOLD,
        }
    }
}

/// What a comparison, or a part of one, concludes about the candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Something really got worse, or the candidate fails where the baseline worked. Worse answers
    /// give this verdict whatever the speed did.
    Regression,
    /// Something really got better, and nothing got worse.
    Improvement,
    /// Something really got better and something really got worse.
    Mixed,
    /// No change is both real and big.
    NoChange,
    /// There is nothing to compare, too much noise to tell, or a gain that a flawed run may have
    /// faked.
    Inconclusive,
}

impl Verdict {
    /// Returns the verdict over several parts. Without any parts, it is inconclusive.
    pub fn combine(parts: impl IntoIterator<Item = Self>) -> Self {
        let combine = |a, b| match (a, b) {
            (Self::NoChange, other) | (other, Self::NoChange) => other,
            (Self::Inconclusive, other) | (other, Self::Inconclusive) => other,
            _ if a == b => a,
            _ => Self::Mixed,
        };
        parts.into_iter().reduce(combine).unwrap_or(Self::Inconclusive)
    }

    /// No gain in speed makes up for worse answers.
    pub(crate) fn unless_answers_fell(self, have_fallen: bool) -> Self {
        if have_fallen { Self::Regression } else { self }
    }

    /// What could not be compared may hide a loss, so no good news stands beside it.
    pub(crate) fn despite_gaps(self, has_gaps: bool) -> Self {
        if has_gaps && matches!(self, Self::Improvement | Self::NoChange) {
            Self::Inconclusive
        } else {
            self
        }
    }
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// What was asked.
    pub question: Question,
    /// The verdict over all matchups and failures.
    pub verdict: Verdict,
    /// A matchup for each group of rows that [`crate::analysis::alike`] lets be compared.
    pub matchups: Vec<Matchup>,
    /// The loads at which the candidate fails although the baseline worked.
    pub failures: Vec<CandidateFailure>,
    /// The rows that the verdict leaves out.
    pub unpartnered: Vec<Unpartnered>,
    /// The metrics that the question names and that some matchup could not compare.
    pub uncompared_metrics: Vec<Field>,
    /// The deployments that failed before they told their version, and so may be the candidate.
    pub failures_of_unknown_version: Vec<RowId>,
    /// Whether the sides are periods or recent runs, rather than values of a column.
    #[serde(default)]
    pub is_over_time: bool,
    /// Whether the answers got worse.
    #[serde(default)]
    pub quality: Quality,
}

impl Comparison {
    /// Whether a release may go ahead. It may not if anything really got worse, if the candidate
    /// fails or may have failed where the baseline worked, or if something that was asked for could
    /// not be compared.
    pub fn passes_gate(&self) -> bool {
        !self.matchups.is_empty()
            && !self.has_gaps()
            && !matches!(self.verdict, Verdict::Regression | Verdict::Mixed)
    }

    pub(crate) fn has_gaps(&self) -> bool {
        !self.uncompared_metrics.is_empty()
            || !self.failures_of_unknown_version.is_empty()
            || self.quality.has_gaps()
    }
}

/// The two sides under one model and workload. Nothing is ever averaged across matchups.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Matchup {
    /// What the rows have in common, such as "llama, 1000/1000, H200".
    pub name: String,
    /// How the sides were lined up.
    pub method: Method,
    /// The verdict over this matchup's metrics and failures.
    pub verdict: Verdict,
    /// Each side's valid rows.
    pub rows: Sides<Vec<RowId>>,
    /// The changes of each metric that both sides have. There is at least one.
    pub metrics: Vec<MetricChange>,
    /// A metric that would make this a regression if no other matchup shared the allowance of false
    /// alarms, as it would then be judged.
    pub loss_if_alone: Option<MetricChange>,
    /// The precisions of the compared runs, if both sides record theirs and they differ.
    pub precisions: Option<Sides<String>>,
}

/// How the two sides of a matchup are lined up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Rows of equal load are compared.
    Paired,
    /// Frontiers are compared at equal interactivity. The phrase says why pairs would not do.
    Frontier(#[serde(deserialize_with = "frontier_reason")] Phrase),
}

/// One of a fixed set of phrases. Behind an alias, serde doesn't try to borrow it from its input.
type Phrase = &'static str;

fn frontier_reason<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Phrase, D::Error> {
    one_of(deserializer, &points::FRONTIER_REASONS)
}

fn one_of<'de, D: Deserializer<'de>>(
    deserializer: D,
    phrases: &'static [Phrase],
) -> Result<Phrase, D::Error> {
    let text = String::deserialize(deserializer)?;
    let known = phrases.iter().copied().find(|&phrase| phrase == text);
    known.ok_or_else(|| de::Error::unknown_variant(&text, phrases))
}

/// How one metric changed in one matchup.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MetricChange {
    /// The metric.
    pub field: Field,
    /// Whether repeats or a history gave the noise. Otherwise it is the metric's floor.
    pub is_noise_known: bool,
    /// Whether the noise is that of the deployment's runs over time.
    #[serde(default)]
    pub is_noise_from_history: bool,
    /// The geometric mean over the points.
    pub mean: Change,
    /// The change at each place where the sides were compared. There is at least one.
    pub points: Vec<PointChange>,
}

/// How one metric changed at one load or speed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PointChange {
    /// Where the sides were compared.
    pub place: Place,
    /// Each side's load, if the sides are paired. The two differ only if load itself is compared.
    pub loads: Option<Sides<Load>>,
    /// The geometric mean of each side's repeats.
    pub values: Sides<f64>,
    /// Each side's repeats, or the rows that it was interpolated between.
    pub rows: Arc<Sides<Vec<RowId>>>,
    /// The change from the baseline's value to the candidate's.
    pub change: Change,
}

/// Where on their curves two sides are compared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    /// At one load, which this names for people. [`PointChange::loads`] has its numbers.
    Load(Arc<str>),
    /// At one speed per user, on both frontiers.
    Interactivity {
        /// The speed.
        tokens_per_second: f64,
        /// Whether either side was read between two of its measured points.
        is_interpolated: bool,
    },
    /// At the ends of two frontiers that share no speed. One is ahead on both axes, so the true
    /// change is at least as large.
    NearestEnds,
    /// At one median latency, on both frontiers of replies that come in one piece.
    Latency {
        /// The latency.
        seconds: f64,
        /// Whether either side was read between two of its measured points.
        is_interpolated: bool,
    },
}

/// A relative change, and whether it is real and big.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// The change as a fraction of the baseline, so that -0.1 is 10% less.
    #[serde(rename = "change")]
    pub fraction: f64,
    /// The lowest and the highest change that noise alone could give.
    pub noise_band: (f64, f64),
    /// Whether it is outside the noise band, and not [in doubt](Self::is_in_doubt).
    #[serde(rename = "real")]
    pub is_real: bool,
    /// Whether it is at least as large as the question's threshold.
    #[serde(rename = "big")]
    pub is_big: bool,
    /// Whether it goes in the metric's bad direction.
    #[serde(rename = "worse")]
    pub is_worse: bool,
    /// Whether it counts towards the verdict.
    pub decides: bool,
}

impl Change {
    /// Whether it is real, big, and of a metric that decides.
    pub fn matters(&self) -> bool {
        self.is_real && self.is_big && self.decides
    }

    /// Whether it is a gain beyond the noise that still isn't taken as real, because a compared
    /// run has a caution that can fake one.
    pub fn is_in_doubt(&self) -> bool {
        let (lowest, highest) = self.noise_band;
        !self.is_real && (self.fraction < lowest || self.fraction > highest)
    }
}

impl MetricChange {
    /// Returns the lowest and the highest change among the points.
    pub fn range(&self) -> (f64, f64) {
        let fractions = || self.points.iter().map(|point| point.change.fraction);
        (fractions().fold(f64::MAX, f64::min), fractions().fold(f64::MIN, f64::max))
    }

    /// Returns the change at each point, and then that of the mean.
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.points.iter().map(|point| &point.change).chain([&self.mean])
    }
}

/// Compares the two sides that the question names among `rows`.
pub fn compare(
    dataset: &Dataset,
    rows: &[RowId],
    question: &Question,
) -> Result<Comparison, CompareError> {
    let sides = sides::select(dataset, rows, question)?;
    let parts = vec![(question.clone(), sides)];
    Ok(compare_together(dataset, rows, parts, Accelerators::MayDiffer).remove(0))
}

/// Answers questions about one column under one rule of what is alike. Each has its own allowance of
/// false alarms, so it is judged as it would be alone. The first also gets the failed deployments
/// of unknown version among `rows`.
pub(crate) fn compare_together(
    dataset: &Dataset,
    rows: &[RowId],
    parts: Vec<(Question, Sides<Vec<RowId>>)>,
    accelerators: Accelerators,
) -> Vec<Comparison> {
    let (questions, sides): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
    let by = &questions[0].by;
    let rule = Rule::between(dataset, &Sides::joined(&sides), by, accelerators);
    let candidates_after = |at: usize| -> FxHashSet<RowId> {
        sides[at + 1..].iter().flat_map(|later| &later.candidate).copied().collect()
    };
    let handed_on = Vec::from_iter((0..sides.len()).map(candidates_after));
    let mut groups: Vec<Vec<Group>> =
        sides.into_iter().map(|sides| matchups::split(dataset, &rule, sides, by)).collect();
    if groups.len() > 1 {
        matchups::tell_namesakes_apart(dataset, &mut groups);
    }
    let mut of_unknown_version = failures::of_unknown_version(dataset, rows, by);
    let answer = |((question, groups), handed_on)| {
        Unjudged::new(dataset, question, groups, handed_on, Choice::Values)
            .judge(dataset, std::mem::take(&mut of_unknown_version))
    };
    questions.into_iter().zip(groups).zip(&handed_on).map(answer).collect()
}

/// Compares groups whose sides the caller has chosen by their times.
pub(crate) fn compare_groups(
    dataset: &Dataset,
    question: Question,
    groups: Vec<Group>,
    choice: Choice,
) -> Comparison {
    let unjudged = Unjudged::new(dataset, question, groups, &FxHashSet::default(), choice);
    Comparison { is_over_time: true, ..unjudged.judge(dataset, Vec::new()) }
}

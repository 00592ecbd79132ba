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
mod differences;
mod failures;
mod judge;
mod layout;
mod matchups;
mod noise;
mod observations;
mod points;
mod reasons;
mod sentences;
mod sides;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

pub use differences::Difference;
pub use failures::{CandidateFailure, Unpartnered};
pub use layout::Line;
pub use noise::floor as noise_floor;
pub use observations::Observations;
pub use sides::CompareError;
pub(crate) use sides::check_candidate;

pub use crate::analysis::alike::Sides;
use crate::analysis::alike::{Accelerators, Group, Rule};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Changes under this are not worth a verdict, however real.
pub const DEFAULT_THRESHOLD: f64 = 0.02;

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// The column whose values are compared.
    pub by: String,
    pub baseline: String,
    pub candidate: String,
    /// Metrics that decide the verdict besides throughput and ITL.
    pub metrics: Vec<Field>,
    /// The smallest relative change that counts as big.
    pub threshold: f64,
}

impl Question {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Regression,
    Improvement,
    /// Something really got better and something really got worse.
    Mixed,
    NoChange,
    /// Nothing to compare, too much noise to tell, or a gain that a flawed run may have faked.
    Inconclusive,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Regression => "Regression",
            Self::Improvement => "Improvement",
            Self::Mixed => "Mixed",
            Self::NoChange => "No change",
            Self::Inconclusive => "Inconclusive",
        }
    }

    /// The verdict over several parts. No parts at all is inconclusive.
    pub fn combine(parts: impl IntoIterator<Item = Self>) -> Self {
        let combine = |a, b| match (a, b) {
            (Self::NoChange, other) | (other, Self::NoChange) => other,
            (Self::Inconclusive, other) | (other, Self::Inconclusive) => other,
            _ if a == b => a,
            _ => Self::Mixed,
        };
        parts.into_iter().reduce(combine).unwrap_or(Self::Inconclusive)
    }
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub question: Question,
    pub verdict: Verdict,
    /// One for each group of rows that [`crate::analysis::alike`] lets be compared.
    pub matchups: Vec<Matchup>,
    pub failures: Vec<CandidateFailure>,
    pub unpartnered: Vec<Unpartnered>,
    /// Metrics that the question names and that some matchup could not compare.
    pub uncompared_metrics: Vec<Field>,
    /// Failed deployments that may be the candidate's.
    pub failures_of_unknown_version: Vec<RowId>,
}

impl Comparison {
    /// False if anything really got worse, if the candidate fails where the baseline worked, or
    /// if there was nothing to compare.
    pub fn passes_gate(&self) -> bool {
        !self.matchups.is_empty()
            && self.uncompared_metrics.is_empty()
            && self.failures_of_unknown_version.is_empty()
            && !matches!(self.verdict, Verdict::Regression | Verdict::Mixed)
    }
}

/// The two sides under one model and workload. Nothing is ever averaged across matchups.
#[derive(Clone, Debug)]
pub struct Matchup {
    pub name: String,
    pub method: Method,
    pub verdict: Verdict,
    /// The valid rows.
    pub rows: Sides<Vec<RowId>>,
    pub metrics: Vec<MetricChange>,
    /// A metric that would make this a regression if no other matchup shared the allowance of false
    /// alarms, as it would then be judged.
    pub loss_if_alone: Option<MetricChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Rows of equal load.
    Paired,
    /// Frontiers at equal interactivity, and why pairs would not do.
    Frontier(&'static str),
}

#[derive(Clone, Debug)]
pub struct MetricChange {
    pub field: Field,
    /// Whether repeats gave the noise. Otherwise it is the metric's floor.
    pub is_noise_known: bool,
    /// The geometric mean over the points.
    pub mean: Change,
    /// Never empty.
    pub points: Vec<PointChange>,
}

#[derive(Clone, Debug)]
pub struct PointChange {
    pub place: Place,
    /// The geometric mean of each side's repeats.
    pub values: Sides<f64>,
    /// Each side's repeats, or the rows that it was interpolated between.
    pub rows: Arc<Sides<Vec<RowId>>>,
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// As [`crate::Row::load`] words it.
    Load(Arc<str>),
    Interactivity {
        tokens_per_second: f64,
        is_interpolated: bool,
    },
    /// The frontiers share no interactivity, and one is ahead on both axes by at least this.
    NearestEnds,
}

/// A relative change, where -0.1 is 10% less than the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Change {
    #[serde(rename = "change")]
    pub fraction: f64,
    /// The changes that noise alone could give.
    pub noise_band: (f64, f64),
    /// Outside the noise band, and not [in doubt](Self::is_in_doubt).
    #[serde(rename = "real")]
    pub is_real: bool,
    /// At least the threshold.
    #[serde(rename = "big")]
    pub is_big: bool,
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
    /// The lowest and highest change among the points.
    pub fn range(&self) -> (f64, f64) {
        let fractions = || self.points.iter().map(|point| point.change.fraction);
        (fractions().fold(f64::MAX, f64::min), fractions().fold(f64::MIN, f64::max))
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.points.iter().map(|point| &point.change).chain([&self.mean])
    }
}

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
        Unjudged::new(dataset, question, groups, handed_on)
            .judge(dataset, std::mem::take(&mut of_unknown_version))
    };
    questions.into_iter().zip(groups).zip(&handed_on).map(answer).collect()
}

/// A comparison whose rows are lined up. Judging them needs to know how many changes there are.
struct Unjudged {
    question: Question,
    /// Each with whether the candidate fails in it.
    drafts: Vec<(Group, points::Draft, bool)>,
    failures: Vec<CandidateFailure>,
    unpartnered: Vec<Unpartnered>,
}

impl Unjudged {
    fn new(
        dataset: &Dataset,
        question: Question,
        groups: Vec<Group>,
        handed_on: &FxHashSet<RowId>,
    ) -> Self {
        let (mut failures, mut unpartnered, mut drafts) = (Vec::new(), Vec::new(), Vec::new());
        for group in groups {
            let failed = failures::find(dataset, &group, &question.by);
            let draft = points::draft(dataset, &group, &question);
            unpartnered.extend(failures::unpartnered(dataset, &group, &draft, &failed, handed_on));
            if let Ok(draft) = draft {
                drafts.push((group, draft, !failed.is_empty()));
            }
            failures.extend(failed);
        }
        Self { question, drafts, failures, unpartnered }
    }

    fn judge(self, dataset: &Dataset, failures_of_unknown_version: Vec<RowId>) -> Comparison {
        let Self { question, drafts, failures, unpartnered } = self;
        let tests = judge::Tests::among(drafts.iter().map(|(_, draft, _)| draft));
        let finish = |(group, draft, has_failures): (Group, points::Draft, bool)| {
            let judge = |metric| judge::metric(metric, tests, question.threshold);
            let (metrics, mut verdicts): (Vec<_>, Vec<_>) = draft.metrics.iter().map(judge).unzip();
            verdicts.extend(has_failures.then_some(Verdict::Regression));
            let mut matchup = Matchup {
                name: group.name,
                method: draft.method,
                verdict: Verdict::combine(verdicts),
                metrics,
                rows: group.rows.map(|rows| dataset.valid(rows)),
                loss_if_alone: None,
            };
            matchup.loss_if_alone =
                judge::loss_if_alone(&matchup, &draft, tests, question.threshold);
            if matchup.loss_if_alone.is_some() {
                matchup.verdict = Verdict::combine([matchup.verdict, Verdict::Inconclusive]);
            }
            if matchup.may_fake_a_gain(dataset) {
                judge::doubt_gains(&mut matchup);
            }
            matchup
        };
        let matchups: Vec<Matchup> = drafts.into_iter().map(finish).collect();
        let is_compared = |field: &Field| {
            matchups.iter().all(|m| m.metrics.iter().any(|metric| metric.field == *field))
        };
        let uncompared_metrics: Vec<Field> =
            question.metrics.iter().copied().filter(|field| !is_compared(field)).collect();
        let has_gaps = !uncompared_metrics.is_empty() || !failures_of_unknown_version.is_empty();
        let verdicts = (matchups.iter().map(|matchup| matchup.verdict))
            .chain(failures.first().map(|_| Verdict::Regression))
            .chain(has_gaps.then_some(Verdict::Inconclusive));
        Comparison {
            verdict: Verdict::combine(verdicts),
            question,
            matchups,
            failures,
            unpartnered,
            uncompared_metrics,
            failures_of_unknown_version,
        }
    }
}

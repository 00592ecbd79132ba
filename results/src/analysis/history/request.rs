//! A comparison as a user asks for it, in the terminal or in the dashboard.

use serde::{Deserialize, Serialize, Serializer};

use super::{Changes, History, histories, over_time, runs_before};
use crate::analysis::Query;
use crate::analysis::alike::Sides;
use crate::analysis::compare::{
    self, CompareError, Comparison, DEFAULT_THRESHOLD, Question, compare,
};
use crate::dataset::Dataset;
use crate::model::period::Period;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// Asks whether a candidate is worse or better than its baseline. Unlike a [`Question`], it may
/// leave the baseline open.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The column whose values are compared.
    pub by: String,
    /// The value to compare against. Without one, each model, workload, accelerator and load of a
    /// version is compared with the last release that ran it. `last:7` stands for the seven runs
    /// before the candidate's newest. By `started_at`, each side may be a [`Period`].
    pub baseline: Option<String>,
    /// The value under test.
    pub candidate: String,
    /// The metrics that decide the verdict besides throughput and ITL.
    #[serde(default)]
    pub metrics: Vec<Field>,
    /// The smallest relative change that counts as big.
    #[serde(default = "default_threshold")]
    pub threshold: f64,
}

fn default_threshold() -> f64 {
    DEFAULT_THRESHOLD
}

/// Why a [`Request`] has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RequestError {
    /// The request names a column, a value or a metric that cannot be compared.
    #[error(transparent)]
    Compare(#[from] CompareError),
    /// The baseline is open, but this column holds no versions.
    #[error("only versions follow one another, so a comparison by {0} needs a baseline. Name one")]
    NeedsBaseline(String),
    /// The baseline is open, and no release before this version ran anything alike.
    #[error(
        "no earlier release of its backend ran the same model, workload and accelerator as {0:?}. Name a baseline"
    )]
    NothingEarlier(String),
    /// The baseline is some recent runs, but the candidate's rows have no start time.
    #[error(
        "last:N needs to know when each run began, and some have no started_at. Add that column, or name a baseline"
    )]
    Undated,
    /// No run began in this period.
    #[error("no run began in {0}. Name another day, or loosen the filters")]
    EmptyPeriod(Period),
    /// The two periods have some time in common.
    #[error("the baseline and the candidate overlap in time. Name two separate periods")]
    PeriodsOverlap,
}

/// An error is serialised as its message.
impl Serialize for RequestError {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Query for Request {
    type Answer = Result<Comparison, RequestError>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Self::Answer {
        let question = Question {
            metrics: self.metrics.clone(),
            threshold: self.threshold,
            ..Question::new(&self.by, self.baseline.as_deref().unwrap_or_default(), &self.candidate)
        };
        if let Some(periods) = self.periods() {
            return over_time::between_periods(dataset, rows, question, periods);
        } else if let Some(count) = self.runs_before(dataset) {
            return over_time::against_recent_runs(dataset, rows, question, count);
        } else if self.baseline.is_some() {
            return Ok(compare(dataset, rows, &question)?);
        } else if self.by != Field::Version.key() {
            return Err(RequestError::NeedsBaseline(self.by.clone()));
        }
        compare::check_candidate(dataset, rows, &question)?;
        let histories = histories(dataset, rows);
        let versions: Vec<_> = (histories.iter())
            .filter_map(|history| Some((history, history.position(dataset, &self.candidate)?)))
            .collect();
        Changes::of(dataset, rows, &versions, None, &question)
            .map(Changes::into_comparison)
            .ok_or_else(|| RequestError::NothingEarlier(self.candidate.clone()))
    }
}

/// Asks what to compare, when the user has chosen only some of it. If the choices are not enough
/// for a [`Request`], the answer is the [likely](Request::likely) one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PartialRequest {
    /// The column whose values are compared.
    pub by: Option<String>,
    /// The value to compare against.
    pub baseline: Option<String>,
    /// The value under test.
    pub candidate: Option<String>,
    /// The metrics that decide the verdict besides throughput and ITL.
    pub metrics: Vec<Field>,
}

impl Query for PartialRequest {
    /// There is no request if the rows have fewer than two values to compare.
    type Answer = Option<Request>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Option<Request> {
        let by = self.by.as_deref().unwrap_or(Field::Version.key());
        let request = match &self.candidate {
            Some(candidate) if self.baseline.is_some() || by == Field::Version.key() => {
                Request::new(by, self.baseline.as_deref(), candidate)
            }
            _ => Request::likely(dataset, rows, self.by.as_deref())?,
        };
        Some(Request { metrics: self.metrics.clone(), ..request })
    }
}

impl Request {
    /// Makes a request with the usual metrics and threshold.
    pub fn new(by: &str, baseline: Option<&str>, candidate: &str) -> Self {
        Self {
            by: by.to_owned(),
            baseline: baseline.map(str::to_owned),
            candidate: candidate.to_owned(),
            metrics: Vec::new(),
            threshold: DEFAULT_THRESHOLD,
        }
    }

    /// Makes the request that compares two periods of each series.
    pub fn between(periods: Sides<Period>) -> Self {
        let Sides { baseline, candidate } = periods.map(Period::to_string);
        Self::new(Field::StartedAt.key(), Some(&baseline), &candidate)
    }

    /// The sides, if they are times and not both single moments. A moment names its rows exactly.
    fn periods(&self) -> Option<Sides<Period>> {
        let baseline =
            Period::parse(self.baseline.as_ref().filter(|_| self.by == Field::StartedAt.key())?)?;
        let periods = Sides { baseline, candidate: Period::parse(&self.candidate)? };
        periods.both().iter().any(|period| period.first != period.last).then_some(periods)
    }

    /// How many runs before the candidate are its baseline. A real label such as `last:7` comes first.
    fn runs_before(&self, dataset: &Dataset) -> Option<usize> {
        let baseline = self.baseline.as_ref()?;
        runs_before(baseline).filter(|_| {
            !dataset.labels(&self.by).is_ok_and(|labels| labels.names().contains(baseline))
        })
    }

    /// Returns the comparison that most people want of these rows. That is what changed in the
    /// newest version, or else the two commonest accelerators, backends or other values of `by`.
    pub fn likely(dataset: &Dataset, rows: &[RowId], by: Option<&str>) -> Option<Self> {
        let (question, is_of_releases) = likely(dataset, rows, by)?;
        let baseline = (!is_of_releases).then_some(&*question.baseline);
        Some(Self::new(&question.by, baseline, &question.candidate))
    }

    /// Returns the same request with its sides exchanged. An open baseline becomes the newest
    /// release that the candidate is compared with.
    pub fn swapped(&self, dataset: &Dataset, rows: &[RowId]) -> Option<Self> {
        let predecessor = |history: &History| {
            let index = history.position(dataset, &self.candidate)?;
            Some(history.versions[history.predecessor(dataset, index, None)?].label.clone())
        };
        let candidate = self
            .baseline
            .clone()
            .or_else(|| histories(dataset, rows).iter().find_map(predecessor))?;
        Some(Self { baseline: Some(self.candidate.clone()), candidate, ..self.clone() })
    }
}

/// Returns [`Request::likely`] with one named baseline. Of versions, that is the newest release
/// that ran anything of the candidate's, which need not have run all of it.
pub fn likely_question(dataset: &Dataset, rows: &[RowId], by: Option<&str>) -> Option<Question> {
    likely(dataset, rows, by).map(|(question, _)| question)
}

/// Also says whether the question is about two releases of one backend.
fn likely(dataset: &Dataset, rows: &[RowId], by: Option<&str>) -> Option<(Question, bool)> {
    let successive = || {
        histories(dataset, rows).iter().find_map(|history| {
            let mut newest_first =
                [history.newest()].into_iter().chain((0..history.versions.len()).rev());
            let (before, after) =
                newest_first.find_map(|at| Some((history.predecessor(dataset, at, None)?, at)))?;
            let [before, after] = [before, after].map(|at| &history.versions[at].label);
            Some((Question::new(Field::Version.key(), before, after), true))
        })
    };
    let commonest = |column: &str| {
        let ranks = dataset.ranks(column).ok()?;
        let mut values = ranks.counted(rows);
        // Asked about a setting with one value, the rows that lack it are the other side.
        if by.is_none() || values.len() != 2 {
            values.retain(|(value, _)| !value.is_empty());
        }
        values.sort_by_key(|&(value, count)| (value.is_empty(), std::cmp::Reverse(count)));
        Some((Question::new(column, values.get(1)?.0, values[0].0), false))
    };
    let last_two_days = |column: &str| match &over_time::days_of_runs(dataset, rows)[..] {
        [.., before, after] => Some((Question::new(column, before, after), false)),
        _ => commonest(column),
    };
    match by {
        Some(column) if column == Field::StartedAt.key() => last_two_days(column),
        Some(column) if column != Field::Version.key() => commonest(column),
        Some(column) => successive().or_else(|| commonest(column)),
        None => successive().or_else(|| {
            [Field::Accelerator, Field::Backend, Field::Version]
                .into_iter()
                .find_map(|field| commonest(field.key()))
        }),
    }
}

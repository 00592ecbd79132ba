//! Did the answers get worse? docs/quality.md has the method in prose.

mod likeness;
mod paired;

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal};

use crate::analysis::alike::{self, Group, Load, Sides};
use crate::dataset::Dataset;
use crate::dataset::validity::UNANSWERED_SHARE;
use crate::formats::import::evaluations::is_score_alone;
use crate::model::quality::{Score, Skill};
use crate::model::schema::Field;
use crate::model::table::{RowId, distinct, group_by};

/// A smaller change of a score is not worth a verdict, however real it is.
pub const LEAST_CHANGE: f64 = 0.02;
/// The chances of a false alarm, which all of a comparison's scores share: those over all loads,
/// and those at single loads.
const CHANCE_OVERALL: f64 = 0.005;
const CHANCE_AT_LOADS: f64 = 0.003;
/// The settings that most often change answers.
const NUMBER_FORMATS: [Field; 3] =
    [Field::Precision, Field::WeightQuantization, Field::KvQuantization];

/// What a comparison finds about the answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Quality {
    /// One for each set of questions that both sides of a matchup answered.
    pub changes: Vec<QualityChange>,
    /// What could not be checked, with each kind once.
    pub gaps: Vec<Gap>,
}

/// Why the answers of some matchup were not compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// The sides differ in a number format, and neither was graded.
    UncheckedPrecision,
    /// Only the candidate was graded.
    NoBaseline,
    /// Only the baseline was graded.
    NoCandidate,
    /// The sides were graded on different questions.
    OtherQuestions,
    /// The candidate answered too few questions for a score, where the baseline has one.
    Unanswered,
    /// An imported score belongs to no deployment.
    UnattachedScore,
}

impl Gap {
    /// Whether both sides were graded, so that whoever set up the gate counts on a comparison.
    pub fn shuts_gate(self) -> bool {
        matches!(self, Self::OtherQuestions | Self::Unanswered)
    }
}

/// The two sides' answers to one set of questions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QualityChange {
    /// The name of the matchup, and of the candidate's deployment if it has several.
    pub matchup: String,
    /// The name of the questions.
    pub set: String,
    /// Whether the answers were paired question by question. Otherwise only the scores are known.
    pub is_paired: bool,
    /// The change over all loads.
    pub overall: ScoreChange,
    /// The change at each of the candidate's loads, if it has several.
    pub loads: Vec<(String, ScoreChange)>,
    /// The scores on each kind of built-in question.
    pub skills: Vec<(Skill, Sides<f64>)>,
    /// The share of each side's answers that were empty, looping or garbled.
    pub degenerate: Option<Sides<f64>>,
    /// The share of the questions to which both sides gave the very same answer.
    pub agreement: Option<f64>,
    /// The mean difference between the sides' log-probabilities of the same tokens.
    pub drift: Option<f64>,
    /// How many questions the baseline answered, and the candidate never did.
    pub lost_questions: usize,
}

/// The change of one score.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ScoreChange {
    /// Each side's share of right answers.
    pub scores: Sides<f64>,
    /// How many questions the scores rest on.
    pub questions: usize,
    /// The lowest and the highest that the true difference may be.
    pub interval: (f64, f64),
    /// The chance that such an interval holds the true difference. It is at least 0.99.
    pub confidence: f64,
    /// The standard deviation of the difference.
    error: f64,
}

impl ScoreChange {
    fn new(scores: Sides<f64>, questions: usize, error: f64) -> Self {
        Self { scores, questions, interval: (-1.0, 1.0), confidence: 1.0, error }
    }

    /// Returns the candidate's score less the baseline's.
    pub fn difference(&self) -> f64 {
        self.scores.candidate - self.scores.baseline
    }

    /// Whether the score fell by more than both chance and [`LEAST_CHANGE`].
    pub fn has_fallen(&self) -> bool {
        self.interval.1 < 0.0 && self.difference() <= -LEAST_CHANGE
    }

    /// The same for a rise.
    pub fn has_risen(&self) -> bool {
        self.interval.0 > 0.0 && self.difference() >= LEAST_CHANGE
    }

    fn set_interval(&mut self, chance: f64) {
        let margin = -Normal::standard().inverse_cdf(chance) * self.error;
        self.interval =
            ((self.difference() - margin).max(-1.0), (self.difference() + margin).min(1.0));
        self.confidence = 1.0 - 2.0 * chance;
    }
}

impl QualityChange {
    /// Returns the largest real fall, with its load unless it is that over all loads. A load is
    /// named only if the other loads would hide it.
    pub fn fall(&self) -> Option<(Option<&str>, &ScoreChange)> {
        let fallen = || self.loads.iter().filter(|(_, change)| change.has_fallen());
        let worst = fallen().min_by(|a, b| a.1.difference().total_cmp(&b.1.difference()));
        let stands_out = |(_, change): &&(String, ScoreChange)| {
            !self.overall.has_fallen() || change.interval.1 < self.overall.difference()
        };
        let at_load = worst.filter(stands_out).map(|(load, change)| (Some(load.as_str()), change));
        at_load.or(self.overall.has_fallen().then_some((None, &self.overall)))
    }

    /// Whether the candidate left so many questions unanswered that a fall could hide in them.
    pub fn has_lost_many(&self) -> bool {
        self.lost_questions as f64
            > UNANSWERED_SHARE * (self.lost_questions + self.overall.questions) as f64
    }
}

impl Quality {
    /// Adds what one group of alike rows says. [`Self::judge`] must follow the last.
    pub(crate) fn add(&mut self, dataset: &Dataset, group: &Group) {
        if group.rows.both().iter().any(|rows| rows.is_empty()) {
            return;
        }
        let graded = group.rows.map(|rows| {
            let outdated = dataset.with_outdated_answers(rows);
            let counts = |row: &RowId| dataset.has_usable_score(*row) && !outdated.contains(row);
            Vec::from_iter(rows.iter().copied().filter(counts))
        });
        let earlier = self.changes.len();
        let deployments = alike::deployments(dataset, &graded.candidate);
        let are_several = deployments.len() > 1;
        for candidate in deployments {
            let mut name = group.full_name();
            name.extend(
                are_several.then(|| format!(", as {}", dataset.deployment_label(candidate[0]))),
            );
            let rows = Sides { baseline: graded.baseline.clone(), candidate };
            self.changes.extend(changes(dataset, &name, &rows));
        }
        let gap = match graded.both().map(|rows| !rows.is_empty()) {
            [true, _] if has_stopped_answering(dataset, &group.rows) => Some(Gap::Unanswered),
            [true, true] => (self.changes.len() == earlier).then_some(Gap::OtherQuestions),
            [true, false] => Some(Gap::NoCandidate),
            [false, true] => Some(Gap::NoBaseline),
            [false, false] => {
                differ_in_format(dataset, &group.rows).then_some(Gap::UncheckedPrecision)
            }
        };
        self.gaps = distinct(self.gaps.iter().copied().chain(gap));
    }

    /// Gives every change its interval, with the chance of a false alarm shared among them.
    pub(crate) fn judge(&mut self, dataset: &Dataset) {
        if dataset.has_scores()
            && self.changes.is_empty()
            && dataset.table().rows().any(is_score_alone)
        {
            self.gaps = distinct(self.gaps.iter().copied().chain([Gap::UnattachedScore]));
        }
        let overall = self.changes.len() as f64;
        let at_loads = self.changes.iter().map(|change| change.loads.len()).sum::<usize>() as f64;
        for change in &mut self.changes {
            change.overall.set_interval(CHANCE_OVERALL / overall);
            change.loads.iter_mut().for_each(|(_, at)| at.set_interval(CHANCE_AT_LOADS / at_loads));
        }
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.gaps = distinct(self.gaps.iter().copied().chain(other.gaps));
    }

    /// Whether a fall could hide in what was not compared.
    pub(crate) fn has_gaps(&self) -> bool {
        self.changes.iter().any(QualityChange::has_lost_many)
            || self.gaps.iter().any(|gap| gap.shuts_gate())
    }

    /// Whether any score really fell.
    pub fn has_fallen(&self) -> bool {
        self.changes.iter().any(|change| change.fall().is_some())
    }

    pub(crate) fn has_fallen_in(&self, matchup: &str) -> bool {
        let is_in = |name: &str| {
            name.strip_prefix(matchup)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(", as "))
        };
        self.changes.iter().any(|change| is_in(&change.matchup) && change.fall().is_some())
    }
}

/// Whether the candidate's last try at some load got no score, unless the baseline's got none either.
fn has_stopped_answering(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> bool {
    let unscored = rows.map(|rows| {
        let asked = rows.iter().filter(|&&row| dataset.row(row).text(Field::QualitySet).is_some());
        let tries = group_by(asked.copied(), |&row| Load::of(dataset, row));
        let last =
            |tries: Vec<RowId>| tries.into_iter().max_by_key(|&row| dataset.row(row).started_at());
        let failed =
            tries.into_iter().filter_map(last).filter(|&row| dataset.has_failed_its_questions(row));
        Vec::from_iter(failed.map(|row| Load::of(dataset, row)))
    });
    unscored.candidate.iter().any(|load| !unscored.baseline.contains(load))
}

/// A change for each set of questions that both sides were graded on.
fn changes(dataset: &Dataset, matchup: &str, rows: &Sides<Vec<RowId>>) -> Vec<QualityChange> {
    let scores = rows.map(|rows| {
        let of = |&row: &RowId| {
            Score::all_of(dataset.row(row)).into_iter().map(move |score| (row, score))
        };
        Vec::from_iter(rows.iter().flat_map(of))
    });
    let change = |set: &String| {
        let on_set = scores
            .map(|scores| Vec::from_iter(scores.iter().filter(|(_, score)| score.name == *set)));
        let [baseline, candidate] = on_set.both().map(|scores| Score::mean(scores));
        let (baseline, candidate) = baseline.zip(candidate)?;
        let shares = Sides { baseline: baseline.share, candidate: candidate.share };
        let unpaired = QualityChange {
            matchup: matchup.to_owned(),
            set: set.clone(),
            is_paired: false,
            overall: ScoreChange::new(
                shares,
                candidate.questions as usize,
                baseline.error_against(&candidate),
            ),
            loads: Vec::new(),
            skills: Vec::new(),
            degenerate: None,
            agreement: None,
            drift: None,
            lost_questions: 0,
        };
        let rows = on_set.map(|scores| Vec::from_iter(scores.iter().map(|(row, _)| *row)));
        Some(paired::refine(dataset, &rows, &unpaired).unwrap_or(unpaired))
    };
    distinct(scores.candidate.iter().map(|(_, score)| &score.name))
        .into_iter()
        .filter_map(change)
        .collect()
}

/// A format that only one side records counts too: servers name one only when it is not the usual.
fn differ_in_format(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> bool {
    NUMBER_FORMATS.into_iter().filter(|&field| !dataset.table().column(field).is_empty()).any(
        |field| {
            let names = rows.map(|rows| {
                let names = distinct(rows.iter().filter_map(|&row| dataset.row(row).text(field)));
                distinct(names.into_iter().map(str::to_lowercase).filter(|name| name != "auto"))
            });
            let are_recorded = names.both().iter().all(|names| !names.is_empty());
            names.baseline != names.candidate && (are_recorded || field != Field::Precision)
        },
    )
}

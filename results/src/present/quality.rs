//! The quality of answers, as sentences, tables and JSON.

use serde_json::{Value, json};

use crate::analysis::advice::{Advice, Estimate, Reason};
use crate::analysis::quality::{Gap, LEAST_CHANGE, Quality, QualityChange, ScoreChange};
use crate::dataset::json::merged;
use crate::dataset::{Damage, Dataset};
use crate::model::format;
use crate::model::quality::{BUILT_IN, Mark, Score, Skill};
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, group_by};

/// The headings of [`QualityChange::lines`].
pub const HEADINGS: [&str; 6] =
    ["Right answers", "Baseline", "Candidate", "Change", "Interval", "The score"];

/// Prints a share of right answers: "0.812".
pub fn score(share: f64) -> String {
    format::fixed(share, 3)
}

fn signed(difference: f64) -> String {
    let text = score(difference);
    if text.starts_with(|c: char| c.is_ascii_digit()) { format!("+{text}") } else { text }
}

impl ScoreChange {
    /// Says what became of the score, in a word or a few.
    pub fn judgement(&self) -> &'static str {
        match (self.has_fallen(), self.has_risen()) {
            (true, _) => "fell",
            (_, true) => "rose",
            _ if self.difference().abs() >= LEAST_CHANGE => "is within chance",
            _ => "held",
        }
    }

    fn describe_interval(&self) -> String {
        format!("{} to {}", signed(self.interval.0), signed(self.interval.1))
    }

    fn cells(&self, name: &str) -> [String; 6] {
        let [baseline, candidate] = self.scores.both().map(|share| score(*share));
        let judgement = self.judgement().to_owned();
        [
            name.to_owned(),
            baseline,
            candidate,
            signed(self.difference()),
            self.describe_interval(),
            judgement,
        ]
    }

    fn to_json(self) -> Value {
        json!({
            "baseline": self.scores.baseline,
            "candidate": self.scores.candidate,
            "difference": self.difference(),
            "interval": self.interval,
            "confidence": self.confidence,
            "questions": self.questions,
            "fell": self.has_fallen(),
            "rose": self.has_risen(),
        })
    }
}

impl QualityChange {
    /// Returns a table's lines: the whole, then each load, then each kind of question.
    pub fn lines(&self) -> Vec<[String; 6]> {
        let loads = self.loads.iter().map(|(load, change)| change.cells(&format!("At {load}")));
        let skills = self.skills.iter().map(|(skill, scores)| {
            let [baseline, candidate] = scores.both().map(|share| score(*share));
            let change = signed(scores.candidate - scores.baseline);
            [skill.label().to_owned(), baseline, candidate, change, String::new(), String::new()]
        });
        [self.overall.cells("In all")].into_iter().chain(loads).chain(skills).collect()
    }

    /// Says what was asked, and how the interval was found.
    pub fn method(&self) -> String {
        let pairing =
            if self.is_paired { "paired one by one" } else { "known only by their scores" };
        format!(
            "{} ({}), {pairing}. The interval in all has a confidence of {}%.",
            format::counted(self.overall.questions, "question"),
            self.set,
            format::exact((self.overall.confidence * 1e4).floor() / 100.0)
        )
    }

    /// Says how alike the answers are, and how many are degenerate, as far as that is known.
    pub fn details(&self) -> Option<String> {
        let percent = |share: f64| format::fixed(100.0 * share, 1) + "%";
        let sentences = [
            self.agreement
                .map(|share| format!("{} of the answers are the very same.", percent(share))),
            self.drift
                .map(|drift| format!("Log-probabilities differ by {} on average.", score(drift))),
            self.degenerate.filter(|shares| shares.baseline + shares.candidate > 0.0).map(
                |shares| {
                    let [baseline, candidate] = shares.both().map(|share| percent(*share));
                    format!("Empty, looping or garbled answers: {baseline} → {candidate}.")
                },
            ),
            (self.lost_questions > 0).then(|| {
                format!(
                    "The candidate gave no answer to {} that the baseline answered.",
                    format::counted(self.lost_questions, "question")
                )
            }),
        ];
        let sentences = Vec::from_iter(sentences.into_iter().flatten());
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn to_json(&self) -> Value {
        let load =
            |(at, change): &(String, ScoreChange)| merged([json!({ "at": at }), change.to_json()]);
        let skills = self
            .skills
            .iter()
            .map(|(skill, scores)| merged([json!({ "skill": skill }), json!(scores)]));
        let rest = json!({
            "matchup": self.matchup,
            "set": self.set,
            "paired": self.is_paired,
            "fell": self.fall().is_some(),
            "loads": Vec::from_iter(self.loads.iter().map(load)),
            "skills": Vec::from_iter(skills),
            "degenerate": self.degenerate,
            "agreement": self.agreement,
            "logprob_drift": self.drift,
            "lost_questions": self.lost_questions,
        });
        merged([self.overall.to_json(), rest])
    }
}

impl Gap {
    fn reason(self) -> &'static str {
        match self {
            Self::UncheckedPrecision => {
                "the sides differ in precision or quantization, and have no quality data. Measure both with --quality"
            }
            Self::NoBaseline => "the baseline has no quality data. Measure it with --quality",
            Self::NoCandidate => "the candidate has no quality data. Measure it with --quality",
            Self::OtherQuestions => "the sides were graded on different questions",
            Self::Unanswered => {
                "the candidate failed the requests for most questions. Its answers file has each error"
            }
            Self::UnattachedScore => {
                "an imported score names no one deployment. Import it with that deployment's --set version=…"
            }
        }
    }
}

impl Quality {
    /// Returns the reasons why the answers keep the gate shut, without their full stops.
    pub(crate) fn faults(&self) -> Vec<String> {
        let falls =
            Vec::from_iter(self.changes.iter().filter_map(|change| Some((change, change.fall()?))));
        let worst = falls.iter().min_by(|a, b| a.1.1.difference().total_cmp(&b.1.1.difference()));
        let fall = worst.map(|(change, (load, fall))| {
            let [before, after] = fall.scores.both().map(|share| score(*share));
            let load = load.map_or(String::new(), |load| format!(" at {load}"));
            let others = (falls.len() > 1)
                .then(|| format!(", and in {}", format::counted(falls.len() - 1, "other case")));
            let subject = if change.is_paired { "quality" } else { &change.set };
            format!(
                "The answers got worse: {subject} fell from {before} to {after}{load} ({}){}",
                change.matchup,
                others.unwrap_or_default()
            )
        });
        let lost = self.changes.iter().find(|change| change.has_lost_many()).map(|change| {
            let questions = format::counted(change.lost_questions, "question");
            format!(
                "The candidate gave no answer to {questions} that the baseline answered ({})",
                change.matchup
            )
        });
        let unchecked = self
            .gaps
            .iter()
            .filter(|gap| gap.shuts_gate())
            .map(|gap| format!("The answers could not be compared: {}", gap.reason()));
        fall.into_iter().chain(lost).chain(unchecked).collect()
    }

    /// Says that no score fell, if none did, and what could not be checked.
    pub fn notes(&self) -> Vec<String> {
        let largest_possible =
            self.changes.iter().map(|change| -change.overall.interval.0).reduce(f64::max);
        let held = largest_possible.filter(|_| self.faults().is_empty()).map(|fall| match fall > 0.0 {
            true => format!("The answers are no worse, as far as the questions can tell: any fall in quality is under {}.", score(fall)),
            false => "The answers are no worse.".to_owned(),
        });
        let which = if self.changes.is_empty() { "The model's" } else { "Some" };
        let gaps = self.gaps.iter().filter(|gap| !gap.shuts_gate());
        let gaps = gaps.map(|gap| format!("{which} answers were not compared: {}.", gap.reason()));
        held.into_iter().chain(gaps).collect()
    }

    pub(crate) fn to_json(&self) -> Value {
        let changes = Vec::from_iter(self.changes.iter().map(QualityChange::to_json));
        json!({ "fell": self.has_fallen(), "changes": changes, "gaps": self.gaps, "notes": self.notes() })
    }
}

impl Damage {
    /// Says what is wrong with the answers, in a sentence.
    pub fn describe(&self, dataset: &Dataset) -> String {
        match self {
            Self::Degenerate(row) => format!(
                "Its answers are broken: at {}, {}% were empty, looping or garbled.",
                dataset.row(*row).load(),
                format::fixed(dataset.row(*row).number(Field::Degenerate).unwrap_or_default(), 0)
            ),
            Self::FarBelow { row, score: own, rival, best } => format!(
                "Its answers are far worse: at {} it scores {}, where {} scores {} ({}).",
                dataset.row(*row).load(),
                score(own.share),
                dataset.deployment_label(*rival),
                score(*best),
                own.name
            ),
        }
    }
}

/// Says how a run did on each kind of built-in question.
pub fn by_skill(row: Row) -> Option<String> {
    row.text(Field::QualitySet).filter(|set| set.starts_with(BUILT_IN))?;
    let marks = Mark::parse_all(row.text(Field::QualityMarks)?)?;
    let of_skill = |marks: &Vec<(usize, Mark)>| {
        let answered = marks.iter().filter(|(_, mark)| *mark != Mark::Unanswered).count();
        let right = marks.iter().filter(|(_, mark)| *mark == Mark::Right).count();
        let outcome =
            if answered == 0 { "unanswered".to_owned() } else { format!("{right} of {answered}") };
        format!("{} {outcome}", Skill::of_question(marks[0].0).label())
    };
    let skills = group_by(marks.into_iter().enumerate(), |&(at, _)| Skill::of_question(at) as u8);
    Some(format!("Right answers: {}.", Vec::from_iter(skills.iter().map(of_skill)).join(", ")))
}

/// Says that a deployment is left out of a ranking for its answers, and why.
pub fn left_out(dataset: &Dataset, row: RowId) -> Option<String> {
    Some(format!(
        "{} is left out. {}",
        dataset.deployment_label(row),
        dataset.damage(row)?.describe(dataset)
    ))
}

impl Advice {
    /// Whether there are deployments, and each is left out because of its answers.
    pub fn are_all_broken(&self) -> bool {
        self.estimates.is_empty()
            && !self.left_out.is_empty()
            && self.left_out.iter().all(|each| each.reason == Reason::BrokenAnswers)
    }

    /// Returns a sentence for each deployment that is not ranked because of its answers.
    pub fn left_out_for_answers(&self, dataset: &Dataset) -> Vec<String> {
        let damaged = self.left_out.iter().filter(|each| each.reason == Reason::BrokenAnswers);
        damaged.filter_map(|each| left_out(dataset, each.row)).collect()
    }

    /// Warns if a deployment that is ranked lower gave better answers than the best, or was graded
    /// where the best was not.
    pub(crate) fn doubt_about_answers(&self, dataset: &Dataset) -> Option<String> {
        /// Less than this is seldom more than chance.
        const NOTABLE: f64 = 0.05;
        let (best, rivals) = self.estimates.split_first()?;
        let own = best.scores(dataset);
        let of_rival = |rival: &Estimate| {
            let row = rival.choice.row;
            rival.scores(dataset).into_iter().map(move |score| (row, score))
        };
        let scores = Vec::from_iter(rivals.iter().flat_map(of_rival));
        let is_comparable =
            |(_, rival): &(RowId, Score)| own.iter().any(|it| it.name == rival.name);
        if !scores.is_empty() && !scores.iter().any(is_comparable) {
            let doubt = match own.is_empty() {
                true => {
                    "The best has no quality score, though others do. Measure it with --quality."
                }
                false => {
                    "The best was graded on other questions than the rest, so their scores cannot be compared."
                }
            };
            return Some(doubt.to_owned());
        }
        let lead = |(row, rival): (RowId, Score)| {
            let own = own.iter().find(|own| own.name == rival.name)?.share;
            (rival.share - own >= NOTABLE).then_some((row, own, rival))
        };
        let (row, own, rival) = scores
            .into_iter()
            .filter_map(lead)
            .max_by(|a, b| (a.2.share - a.1).total_cmp(&(b.2.share - b.1)))?;
        Some(format!(
            "The best scores {} for its answers, where {} scores {} ({}). A limit on the score would rule it out.",
            score(own),
            dataset.deployment_label(row),
            score(rival.share),
            rival.name
        ))
    }
}

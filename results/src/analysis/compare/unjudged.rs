//! Puts a comparison together from its groups of alike rows.

use rustc_hash::FxHashSet;

use super::{
    CandidateFailure, Choice, Comparison, Matchup, Method, Question, Unpartnered, Verdict,
    differences, failures, judge, omissions, past, points, unshared_loads,
};
use crate::analysis::alike::Group;
use crate::analysis::quality::Quality;
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;

/// A comparison whose rows are lined up. Judging them needs to know how many changes there are.
pub(super) struct Unjudged {
    question: Question,
    /// Each with whether the candidate fails in it.
    drafts: Vec<(Group, points::Draft, bool)>,
    failures: Vec<CandidateFailure>,
    unpartnered: Vec<Unpartnered>,
    quality: Quality,
}

impl Unjudged {
    pub fn new(
        dataset: &Dataset,
        question: Question,
        groups: Vec<Group>,
        handed_on: &FxHashSet<RowId>,
        choice: Choice,
    ) -> Self {
        let (mut failures, mut unpartnered, mut drafts) = (Vec::new(), Vec::new(), Vec::new());
        let mut quality = Quality::default();
        for mut group in groups {
            let mut past = past::Past::of(dataset, &group.rows, choice);
            if let Some(past) = &mut past {
                let outdated = past.take_outdated(dataset, &mut group.rows);
                unpartnered.extend(omissions::left_out(dataset, &group, outdated));
            }
            quality.add(dataset, &group);
            let failed = failures::find(dataset, &group, &question.by);
            let mut draft = points::draft(dataset, &group, &question, choice);
            if let (Some(past), Ok(draft)) = (&past, &mut draft) {
                past.teach(dataset, draft);
            }
            let unshared = (draft.as_mut().ok())
                .and_then(|paired| unshared_loads::take_from(dataset, &group, paired));
            unpartnered.extend(omissions::unpartnered(dataset, &group, &draft, &failed, handed_on));
            if let Ok(draft) = draft {
                drafts.push((group, draft, !failed.is_empty()));
            }
            drafts.extend(unshared.map(|(group, draft)| (group, draft, false)));
            failures.extend(failed);
        }
        quality.judge(dataset);
        Self { question, drafts, failures, unpartnered, quality }
    }

    pub fn judge(self, dataset: &Dataset, failures_of_unknown_version: Vec<RowId>) -> Comparison {
        let Self { question, drafts, failures, unpartnered, quality } = self;
        let tests = judge::Tests::among(drafts.iter().map(|(_, draft, _)| draft));
        let finish = |(group, draft, has_failures): (Group, points::Draft, bool)| {
            let judge = |metric| judge::metric(metric, tests, question.threshold);
            let (metrics, mut verdicts): (Vec<_>, Vec<_>) = draft.metrics.iter().map(judge).unzip();
            verdicts.extend(has_failures.then_some(Verdict::Regression));
            let mut matchup = Matchup {
                name: group.full_name(),
                method: draft.method,
                verdict: Verdict::combine(verdicts),
                precisions: differences::precisions(dataset, &metrics, &question.by),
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
            matchup.verdict =
                matchup.verdict.unless_answers_fell(quality.has_fallen_in(&matchup.name));
            matchup
        };
        let matchups: Vec<Matchup> = drafts.into_iter().map(finish).collect();
        // A matchup of unshared loads only adds to a paired one, which answers for the metrics.
        let is_compared = |field: &Field| {
            (matchups.iter().filter(|m| m.method != Method::Frontier(points::LOADS_NOT_SHARED)))
                .all(|m| m.metrics.iter().any(|metric| metric.field == *field))
        };
        let uncompared_metrics: Vec<Field> =
            question.metrics.iter().copied().filter(|field| !is_compared(field)).collect();
        let verdicts = (matchups.iter().map(|matchup| matchup.verdict))
            .chain(failures.first().map(|_| Verdict::Regression));
        let mut comparison = Comparison {
            verdict: Verdict::combine(verdicts).unless_answers_fell(quality.has_fallen()),
            question,
            matchups,
            failures,
            unpartnered,
            uncompared_metrics,
            failures_of_unknown_version,
            is_over_time: false,
            quality,
        };
        comparison.verdict = comparison.verdict.despite_gaps(comparison.has_gaps());
        comparison
    }
}

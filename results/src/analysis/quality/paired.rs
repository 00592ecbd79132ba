//! Compares two sides question by question, which cancels how hard each question is.

use super::{QualityChange, ScoreChange, likeness};
use crate::analysis::alike::{Load, Sides};
use crate::dataset::Dataset;
use crate::model::quality::{BUILT_IN, Mark, Skill};
use crate::model::schema::Field;
use crate::model::table::{RowId, distinct, group_by};

/// As if this many more questions had come out differently. It keeps a handful of differences from
/// looking certain, where the normal approximation is poor.
const DOUBT: f64 = 2.0;

/// One run's marks, in the order of the questions.
pub(super) struct Sheet {
    pub row: RowId,
    pub load: Load,
    pub marks: Vec<Mark>,
}

type Runs<'a> = Sides<Vec<&'a Sheet>>;

/// Returns the change with all that pairing adds, if every run has its marks for those questions.
pub(super) fn refine(
    dataset: &Dataset,
    rows: &Sides<Vec<RowId>>,
    unpaired: &QualityChange,
) -> Option<QualityChange> {
    let sheet = |&row: &RowId| {
        let is_on_set = dataset.row(row).text(Field::QualitySet) == Some(&unpaired.set);
        let marks =
            Mark::parse_all(dataset.row(row).text(Field::QualityMarks).filter(|_| is_on_set)?)?;
        Some(Sheet { row, load: Load::of(dataset, row), marks })
    };
    let sheets = rows.map(|rows| rows.iter().map(sheet).collect::<Option<Vec<_>>>());
    let sheets = Sides { baseline: sheets.baseline?, candidate: sheets.candidate? };
    let count = sheets.candidate[0].marks.len();
    if sheets.both().into_iter().flatten().any(|sheet| sheet.marks.len() != count) {
        return None;
    }
    let all: Runs = Sides {
        baseline: sheets.baseline.iter().collect(),
        candidate: sheets.candidate.iter().collect(),
    };
    let loads = distinct(all.candidate.iter().map(|sheet| sheet.load));
    let at_load =
        |load: &Load| Some((load.to_string(), change(&pairs(&at_loads(&all, &[*load]), count))?));
    let alike = at_loads(&all, &loads);
    let by_question = pairs(&alike, count);
    let is_lost = |&at: &usize| {
        points(&alike.baseline, at).is_some() && points(&alike.candidate, at).is_none()
    };
    Some(QualityChange {
        is_paired: true,
        overall: change(&by_question)?,
        loads: loads.iter().filter(|_| loads.len() > 1).filter_map(at_load).collect(),
        skills: if unpaired.set.starts_with(BUILT_IN) { skills(&by_question) } else { Vec::new() },
        degenerate: Some(alike.map(|sheets| degenerate_share(sheets))),
        agreement: likeness::agreement(dataset, &alike),
        drift: likeness::drift(dataset, &alike),
        lost_questions: (0..count).filter(is_lost).count(),
        ..unpaired.clone()
    })
}

/// The runs at these loads. If the baseline ran none of them, all of its runs stand in.
fn at_loads<'a>(all: &Runs<'a>, loads: &[Load]) -> Runs<'a> {
    let mut runs = all.map(|sheets| {
        Vec::from_iter(sheets.iter().copied().filter(|sheet| loads.contains(&sheet.load)))
    });
    if runs.baseline.is_empty() {
        runs.baseline.clone_from(&all.baseline);
    }
    runs
}

/// The share of these runs that got a question right, among those that answered it.
fn points(sheets: &[&Sheet], question: usize) -> Option<f64> {
    let points = Vec::from_iter(sheets.iter().filter_map(|sheet| sheet.marks[question].points()));
    (!points.is_empty()).then(|| points.iter().sum::<f64>() / points.len() as f64)
}

/// Each question that both sides answered. Runs are averaged first, since a question that fails at
/// one load is likely to fail at the others, and is not news again.
fn pairs(runs: &Runs, count: usize) -> Vec<(usize, Sides<f64>)> {
    let pair = |at| {
        Some((
            at,
            Sides {
                baseline: points(&runs.baseline, at)?,
                candidate: points(&runs.candidate, at)?,
            },
        ))
    };
    (0..count).filter_map(pair).collect()
}

/// For single runs, this is McNemar's test.
fn change(pairs: &[(usize, Sides<f64>)]) -> Option<ScoreChange> {
    let count = pairs.len() as f64;
    let sum = |of: fn(Sides<f64>) -> f64| pairs.iter().map(|&(_, points)| of(points)).sum::<f64>();
    let scores = Sides {
        baseline: sum(|it| it.baseline) / count,
        candidate: sum(|it| it.candidate) / count,
    };
    let error = (sum(|it| (it.candidate - it.baseline).powi(2)) + DOUBT).sqrt() / count;
    (!pairs.is_empty()).then(|| ScoreChange::new(scores, pairs.len(), error))
}

fn skills(pairs: &[(usize, Sides<f64>)]) -> Vec<(Skill, Sides<f64>)> {
    let kinds = group_by(pairs.iter().copied(), |&(at, _)| Skill::of_question(at) as u8);
    kinds
        .iter()
        .filter_map(|pairs| Some((Skill::of_question(pairs[0].0), change(pairs)?.scores)))
        .collect()
}

fn degenerate_share(sheets: &[&Sheet]) -> f64 {
    let answered =
        || sheets.iter().flat_map(|sheet| &sheet.marks).filter(|mark| mark.points().is_some());
    answered().filter(|mark| mark.is_degenerate()).count() as f64 / answered().count().max(1) as f64
}

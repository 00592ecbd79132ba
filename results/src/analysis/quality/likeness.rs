//! How alike two sides' answers are, right or wrong.

use super::paired::Sheet;
use crate::analysis::alike::Sides;
use crate::dataset::Dataset;
use crate::measure::Distribution;
use crate::model::quality::Fingerprint;
use crate::model::schema::Field;

/// The two answers to each question, from each run of the candidate and the baseline's last run at
/// its load, or else at any.
fn answer_pairs(dataset: &Dataset, runs: &Sides<Vec<&Sheet>>) -> Vec<(Fingerprint, Fingerprint)> {
    let answers = |sheet: &Sheet| {
        let prints =
            Fingerprint::parse_all(dataset.row(sheet.row).text(Field::QualityFingerprints)?)?;
        let answered = prints
            .into_iter()
            .zip(&sheet.marks)
            .map(|(print, mark)| mark.points().and(Some(print)));
        Some(Vec::from_iter(answered))
    };
    let against_baseline = |candidate: &&Sheet| {
        let baseline = runs.baseline.iter().max_by_key(|sheet| sheet.load == candidate.load)?;
        Some(answers(baseline)?.into_iter().zip(answers(candidate)?).filter_map(|(a, b)| a.zip(b)))
    };
    runs.candidate.iter().filter_map(against_baseline).flatten().collect()
}

pub(super) fn agreement(dataset: &Dataset, runs: &Sides<Vec<&Sheet>>) -> Option<f64> {
    let pairs = answer_pairs(dataset, runs);
    Distribution::of(pairs.iter().map(|(a, b)| f64::from(a.answer == b.answer))).mean()
}

/// Once two answers part, their later tokens have different prompts, and say nothing of each other.
pub(super) fn drift(dataset: &Dataset, runs: &Sides<Vec<&Sheet>>) -> Option<f64> {
    let pairs = answer_pairs(dataset, runs);
    let shared = pairs
        .iter()
        .flat_map(|(a, b)| a.tokens.iter().zip(&b.tokens).take_while(|(a, b)| a.0 == b.0));
    Distribution::of(shared.map(|(a, b)| (a.1 - b.1).abs())).mean()
}

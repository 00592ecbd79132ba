//! Text columns of the user's own, such as `cluster`, that tell otherwise alike rows apart.

use rustc_hash::FxHashSet;

use super::{Load, Sides, deployments};
use crate::dataset::Dataset;
use crate::model::names::slug;
use crate::model::outcome_columns::Outcome;
use crate::model::own_verdicts;
use crate::model::table::{Column, Labels, MISSING, RowId, group_by};

/// Tables name a run or the tools behind it in these.
const BOOKKEEPING: [&str; 4] = ["run", "uuid", "image_tag", "guidellm_version"];

/// Rows that differ only in such a column are still repeats.
fn is_about_the_run(name: &str) -> bool {
    BOOKKEEPING.contains(&&*slug(name)) || Outcome::of(name).is_some()
}

pub(crate) fn text_columns(dataset: &Dataset) -> impl Iterator<Item = (&str, &Labels)> {
    dataset.stored().extras().filter_map(|(name, column)| match column {
        _ if own_verdicts::is_one(dataset.stored(), name) => None,
        Column::Text(labels) if !is_about_the_run(name) => Some((name, &**labels)),
        _ => None,
    })
}

/// The first column other than `by` that varies on either side and has a value that both share.
/// Without such a value it is a date or a run's name, and splitting by it would leave no partners.
pub(crate) fn splitting<'a>(
    dataset: &'a Dataset,
    sides: &Sides<Vec<RowId>>,
    by: &str,
) -> Option<(&'a str, &'a Labels)> {
    text_columns(dataset).filter(|(name, _)| *name != by).find(|(_, labels)| {
        let Sides { baseline, candidate } = sides.map(|rows| codes(labels, rows));
        baseline.len().max(candidate.len()) > 1
            && baseline.intersection(&candidate).any(|&code| code != MISSING)
            && !names_the_load(dataset, labels, &[&sides.baseline[..], &sides.candidate].concat())
    })
}

/// Each column that varies within one of these deployments, with its values in those.
/// A column in which no two rows agree only names the runs.
pub(crate) fn pooled<'a>(dataset: &'a Dataset, rows: &[RowId]) -> Vec<(&'a str, Vec<&'a str>)> {
    let deployments = std::cell::LazyCell::new(|| deployments(dataset, rows));
    let values = |(name, labels): (&'a str, &'a Labels)| {
        let recorded = |rows: &[RowId]| {
            Vec::from_iter(rows.iter().copied().filter(|&row| labels.code(row) != MISSING))
        };
        let varies = |rows: &Vec<RowId>| {
            rows.iter().any(|&row| labels.code(row) != labels.code(rows[0]))
                && !names_the_load(dataset, labels, rows)
        };
        let all = recorded(rows);
        if codes(labels, &all).len() == all.len() {
            return None;
        }
        let mixed = deployments.iter().map(|rows| recorded(rows)).filter(varies).flatten();
        let values = group_by(mixed, |&row| labels.code(row));
        (!values.is_empty())
            .then(|| (name, values.iter().map(|rows| labels.name(rows[0])).collect()))
    };
    text_columns(dataset).filter_map(values).collect()
}

fn codes(labels: &Labels, rows: &[RowId]) -> FxHashSet<u32> {
    rows.iter().map(|&row| labels.code(row)).collect()
}

/// Whether each load has a value of its own, as in a column of "light" and "heavy".
fn names_the_load(dataset: &Dataset, labels: &Labels, rows: &[RowId]) -> bool {
    let loads = group_by(rows.iter().copied(), |&row| Load::of(dataset, row));
    loads.len() == codes(labels, rows).len()
        && loads.iter().all(|same| same.iter().all(|&row| labels.code(row) == labels.code(same[0])))
}

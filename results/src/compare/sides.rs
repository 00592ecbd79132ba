//! Finds the rows of the baseline and of the candidate.

use super::{Question, Sides};
use crate::dataset::{Dataset, UnknownColumn};
use crate::filter::{FilterError, spelling};
use crate::names;
use crate::schema::{Better, Field, Unit};
use crate::table::RowId;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CompareError {
    #[error(transparent)]
    Column(#[from] UnknownColumn),
    #[error(transparent)]
    Value(FilterError),
    #[error("the filters leave no row with {column} {value:?}. Loosen them")]
    FilteredOut { column: String, value: String },
    #[error("the baseline and the candidate are both {0:?}. Name two different values")]
    SameValue(String),
    #[error("{} cannot decide a comparison: name a latency or a throughput. Errors are always checked", .0.key())]
    Unfit(Field),
}

pub(super) fn select(
    dataset: &Dataset,
    rows: &[RowId],
    question: &Question,
) -> Result<Sides<Vec<RowId>>, CompareError> {
    check_metrics(question)?;
    let column = &question.by;
    dataset.column(column)?;
    let [baseline, candidate] =
        [&question.baseline, &question.candidate].map(|value| spelling(dataset, column, value));
    if baseline == candidate {
        return Err(CompareError::SameValue(baseline));
    }
    // Reruns join their side as repeats, unless they are what it is being compared with.
    let original = |label| dataset.config().original_version(label);
    let joins_reruns =
        column == Field::Version.key() && original(&baseline) != original(&candidate);
    let side = |value| rows_with(dataset, rows, column, value, joins_reruns);
    Ok(Sides { baseline: side(&baseline)?, candidate: side(&candidate)? })
}

/// Checks a question about versions whose baseline is still to be found.
pub(crate) fn check_candidate(
    dataset: &Dataset,
    rows: &[RowId],
    question: &Question,
) -> Result<(), CompareError> {
    check_metrics(question)?;
    rows_with(dataset, rows, &question.by, &question.candidate, true).map(drop)
}

fn check_metrics(question: &Question) -> Result<(), CompareError> {
    let unfit = question.metrics.iter().find(|field| {
        field.better() == Better::Neither || matches!(field.unit(), Unit::Percent | Unit::Requests)
    });
    unfit.map_or(Ok(()), |&field| Err(CompareError::Unfit(field)))
}

fn rows_with(
    dataset: &Dataset,
    rows: &[RowId],
    column: &str,
    value: &str,
    joins_reruns: bool,
) -> Result<Vec<RowId>, CompareError> {
    let labels = dataset.labels(column)?;
    let names = || labels.names().iter().map(String::as_str);
    if !names().any(|name| name == value) {
        return Err(CompareError::Value(FilterError::Value {
            column: column.to_owned(),
            value: value.to_owned(),
            nearest: names::nearest(value, names()),
        }));
    }
    let config = dataset.config();
    let is_rerun =
        |name| joins_reruns && config.original_version(name) == config.original_version(value);
    let wanted: Vec<bool> = names().map(|name| name == value || is_rerun(name)).collect();
    let rows: Vec<RowId> =
        rows.iter().copied().filter(|&row| wanted[labels.code(row) as usize]).collect();
    if rows.is_empty() {
        return Err(CompareError::FilteredOut {
            column: column.to_owned(),
            value: value.to_owned(),
        });
    }
    Ok(rows)
}

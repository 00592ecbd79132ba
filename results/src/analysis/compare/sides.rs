//! Finds the rows of the baseline and of the candidate.

use super::{Question, Sides};
use crate::dataset::filter::{FilterError, spellings};
use crate::dataset::{Dataset, UnknownColumn};
use crate::model::names;
use crate::model::schema::{Better, Field, Unit};
use crate::model::table::RowId;

/// Why a [`Question`] has no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CompareError {
    /// The results have no such column.
    #[error(transparent)]
    Column(#[from] UnknownColumn),
    /// No row has the baseline's or the candidate's value.
    #[error(transparent)]
    Value(FilterError),
    /// Some rows have the value, but none of them passes the filters.
    #[error("the filters leave no row with {column} {value:?}. Loosen them")]
    FilteredOut {
        /// The column that is compared.
        column: String,
        /// The value whose rows are missing.
        value: String,
    },
    /// Both sides are this value.
    #[error("the baseline and the candidate are both {0:?}. Name two different values")]
    SameValue(String),
    /// This metric has no better direction, or is a count or a share, so it cannot decide.
    #[error("{} cannot decide a comparison: name a latency or a throughput. Errors are always checked", .0.key())]
    Unfit(Field),
}

pub(super) fn select(
    dataset: &Dataset,
    rows: &[RowId],
    question: &Question,
) -> Result<Sides<Vec<RowId>>, CompareError> {
    check_metrics(&question.metrics)?;
    let column = &question.by;
    dataset.column(column)?;
    let [baseline, candidate] =
        [&question.baseline, &question.candidate].map(|value| spellings(dataset, column, value));
    if let Some(same) = baseline.iter().find(|label| candidate.contains(label)) {
        return Err(CompareError::SameValue(same.clone()));
    }
    // Reruns join their side as repeats, unless they are what it is being compared with.
    let joins_reruns = column == Field::Version.key()
        && !baseline.iter().any(|label| dataset.is_same_version(label, &question.candidate));
    let side = |value| rows_with(dataset, rows, column, value, joins_reruns);
    Ok(Sides { baseline: side(&question.baseline)?, candidate: side(&question.candidate)? })
}

/// Checks a question about versions whose baseline is still to be found.
pub(crate) fn check_candidate(
    dataset: &Dataset,
    rows: &[RowId],
    question: &Question,
) -> Result<(), CompareError> {
    check_metrics(&question.metrics)?;
    rows_with(dataset, rows, &question.by, &question.candidate, true).map(drop)
}

/// Checks that each of these metrics can be called better or worse.
pub fn check_metrics(metrics: &[Field]) -> Result<(), CompareError> {
    let unfit = metrics.iter().find(|field| {
        field.better() == Better::Neither || matches!(field.unit(), Unit::Percent | Unit::Requests)
    });
    unfit.map_or(Ok(()), |&field| Err(CompareError::Unfit(field)))
}

pub(crate) fn rows_with(
    dataset: &Dataset,
    rows: &[RowId],
    column: &str,
    value: &str,
    joins_reruns: bool,
) -> Result<Vec<RowId>, CompareError> {
    let labels = dataset.labels(column)?;
    let names = || labels.names().iter().map(String::as_str);
    let spellings = spellings(dataset, column, value);
    let is_named = |name: &str| spellings.iter().any(|spelling| spelling == name);
    if !names().any(is_named) {
        return Err(CompareError::Value(FilterError::Value {
            column: column.to_owned(),
            value: value.to_owned(),
            nearest: names::nearest(value, names()),
        }));
    }
    let is_rerun = |name| joins_reruns && dataset.is_same_version(name, value);
    let wanted: Vec<bool> = names().map(|name| is_named(name) || is_rerun(name)).collect();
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

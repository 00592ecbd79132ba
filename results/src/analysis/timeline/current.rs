//! Tells the runs that show a deployment as it is now from those before its last change.

use super::levels::Levels;
use super::shifts::Shift;
use super::{FEWEST_RUNS, Run, series};
use crate::dataset::{Dataset, versions};
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// The place of the first run after the last change that lies no later than the run at `newest`.
/// A change of under half a metric's usual noise is not worth losing runs for.
pub(crate) fn since_last_change(metrics: &[Levels], newest: usize) -> usize {
    let starts = metrics.iter().flat_map(|levels| {
        let size = |shift: &Shift| {
            levels.fit.levels[shift.after.start] - levels.fit.levels[shift.before.end - 1]
        };
        let big = levels
            .fit
            .shifts
            .iter()
            .filter(move |shift| size(shift).abs() >= levels.field.usual_noise() / 2.0);
        big.map(|shift| levels.runs[shift.after.start])
    });
    starts.filter(|&start| start <= newest).max().unwrap_or(0)
}

/// Returns `rows` without those that were measured before their deployment's last change.
pub(crate) fn current_rows(dataset: &Dataset, rows: &[RowId]) -> Vec<RowId> {
    let mut outdated = dataset.with_outdated_answers(rows);
    for series in
        series::find(dataset, rows).iter().filter(|series| series.runs.len() >= FEWEST_RUNS)
    {
        // An earlier release can still be deployed, but nightly builds are one deployment over time.
        let deployment = |(_, run): &(usize, &Run)| {
            let row = run.example(dataset);
            let is_build =
                dataset.row(row).text(Field::Version).is_some_and(versions::is_dated_build);
            (!is_build).then(|| dataset.deployment_id(row))
        };
        let mut repeated = group_by(series.runs.iter().enumerate(), deployment);
        repeated.retain(|runs| runs.len() > 1);
        let metrics = if repeated.is_empty() { Vec::new() } else { Levels::usual(dataset, series) };
        for runs in repeated {
            let since = since_last_change(&metrics, runs[runs.len() - 1].0);
            outdated.extend(
                runs.iter()
                    .filter(|(place, _)| *place < since)
                    .flat_map(|(_, run)| &run.rows)
                    .copied(),
            );
        }
    }
    rows.iter().copied().filter(|row| !outdated.contains(row)).collect()
}

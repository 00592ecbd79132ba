//! Comparisons whose sides are times: a run against those before it, or two periods.

use rustc_hash::FxHashSet;

use super::RequestError;
use crate::analysis::alike::{Group, Rule, Sides};
use crate::analysis::compare::{self, Choice, Comparison, Question};
use crate::analysis::timeline::{self, RUNS_TO_CONFIRM, Run, Series};
use crate::dataset::Dataset;
use crate::model::period::{self, DAY, Period};
use crate::model::schema::Field;
use crate::model::table::{RowId, distinct, group_by};

const RECENT_PREFIX: &str = "last:";
/// The candidate that stands for the newest run of each series, whatever its label.
pub const NEWEST: &str = "newest";

/// Reads a baseline such as `last:7`, which stands for that many runs before the candidate.
pub fn runs_before(baseline: &str) -> Option<usize> {
    baseline.strip_prefix(RECENT_PREFIX)?.parse().ok().filter(|&runs| runs > 0)
}

/// Lists the days on which any of these runs began, oldest first, as a [`Period`] is written.
pub fn days_of_runs(dataset: &Dataset, rows: &[RowId]) -> Vec<String> {
    let series = timeline::series_among(dataset, rows);
    let runs = series.iter().flat_map(|series| &series.runs);
    let days = distinct(runs.map(|run| run.started_at.div_euclid(DAY)));
    days.into_iter().map(|number| period::day(number * DAY)).collect()
}

/// Compares the newest run of the candidate in each series with the `count` runs before it.
pub(super) fn against_recent_runs(
    dataset: &Dataset,
    rows: &[RowId],
    question: Question,
    count: usize,
) -> Result<Comparison, RequestError> {
    compare::check_metrics(&question.metrics)?;
    let named = match compare::rows_with(dataset, rows, &question.by, &question.candidate, true) {
        Err(_) if question.candidate == NEWEST => FxHashSet::default(),
        named => FxHashSet::from_iter(named?),
    };
    let all = timeline::series_among(dataset, rows);
    if all.is_empty() || named.iter().any(|&row| dataset.row(row).started_at().is_none()) {
        return Err(RequestError::Undated);
    }
    let is_named = |run: &Run| run.rows.iter().any(|row| named.contains(row));
    let until_candidate = |series: &Series| {
        let runs = series.runs[..=series.runs.iter().rposition(is_named)?].to_vec();
        Some(Series { runs, own_columns: series.own_columns.clone() })
    };
    let mut under_test = if named.is_empty() {
        measured_last(dataset, &all)
    } else {
        all.iter().filter_map(until_candidate).collect()
    };
    let is_watched = timeline::watched_among(&under_test);
    under_test.retain(is_watched);

    let sides = |series: &Series| {
        let before = runs_to_compare_with(dataset, &all, series, count, &is_named);
        let baseline = before.iter().flat_map(|run| &run.rows).copied().collect();
        Sides { baseline, candidate: series.newest().rows.clone() }
    };
    let groups = groups(dataset, under_test.iter().map(|series| (series, sides(series))));
    Ok(compare::compare_groups(dataset, question, groups, Choice::RecentRuns))
}

/// The series that the newest job measured: those with the newest run's label, and if that run is a
/// regular one, the other regular series. An earlier pull request's run is none of them, and nor is
/// a series that has missed the last day's jobs.
fn measured_last(dataset: &Dataset, all: &[Series]) -> Vec<Series> {
    let Some(newest) = all.iter().max_by_key(|series| series.newest().started_at) else {
        return Vec::new();
    };
    let label =
        |series: &Series| dataset.row(series.newest().example(dataset)).text(Field::Version);
    let is_regular =
        |series: &Series| series.runs.len() >= RUNS_TO_CONFIRM && !series.is_trial(dataset);
    let belongs = |series: &&Series| {
        label(series) == label(newest) || (is_regular(newest) && is_regular(series))
    };
    let day_before = newest.newest().started_at - DAY;
    let previous = newest.runs.iter().rev().nth(1).map_or(day_before, |run| run.last_step_at);
    let is_fresh = |series: &&Series| series.newest().last_step_at > previous.min(day_before);
    all.iter().filter(belongs).filter(is_fresh).cloned().collect()
}

/// The last `count` usable runs before the newest of `series`. A pull request has no history of its
/// own, so they are those of the series that is most like it.
fn runs_to_compare_with<'a>(
    dataset: &Dataset,
    all: &'a [Series],
    series: &'a Series,
    count: usize,
    is_named: &dyn Fn(&Run) -> bool,
) -> Vec<&'a Run> {
    let candidate = series.newest();
    let earlier = |other: &'a Series| {
        let is_usable = |run: &&Run| {
            run.started_at < candidate.started_at && !dataset.valid(&run.rows).is_empty()
        };
        other.runs.iter().rev().filter(is_usable)
    };
    // A pull request that is measured again must not become its own baseline.
    let without_retries = |other: &'a Series| {
        let retries = earlier(other).take(count).take_while(|run| is_named(run)).count();
        Vec::from_iter(earlier(other).skip(if retries < count { retries } else { 0 }).take(count))
    };
    let closeness = |runs: &Vec<&Run>| {
        let last = runs.first()?;
        let (settings, label) = last.likeness(dataset, candidate);
        let is_own = series.runs.iter().rev().any(|run| run.rows[0] == last.rows[0]);
        Some((
            settings,
            runs.len().min(RUNS_TO_CONFIRM),
            is_own,
            runs.len(),
            label,
            last.started_at,
        ))
    };
    let family = dataset.family(series.example(dataset));
    let relatives = all.iter().filter(|other| !other.is_trial(dataset)).filter(|other| {
        dataset.family(other.example(dataset)) == family && other.own_columns == series.own_columns
    });
    let closest =
        relatives.map(without_retries).max_by_key(closeness).filter(|runs| !runs.is_empty());
    closest.unwrap_or_else(|| earlier(series).take(count).collect())
}

/// Compares each series' rows in one period with those in another.
pub(super) fn between_periods(
    dataset: &Dataset,
    rows: &[RowId],
    question: Question,
    periods: Sides<Period>,
) -> Result<Comparison, RequestError> {
    compare::check_metrics(&question.metrics)?;
    if periods.baseline.overlaps(periods.candidate) {
        return Err(RequestError::PeriodsOverlap);
    }
    let all = timeline::series_among(dataset, rows);
    let sides = |series: &Series| {
        periods.map(|period| {
            let runs = series.runs.iter().filter(|run| {
                run.rows.iter().any(|&row| {
                    dataset.row(row).started_at().is_some_and(|time| period.contains(time))
                })
            });
            Vec::from_iter(runs.flat_map(|run| &run.rows).copied())
        })
    };
    let mut found = Vec::from_iter(all.iter().map(|series| (series, sides(series))));
    for (_, rows) in &mut found {
        // A run that crosses midnight belongs to the day on which it began.
        let earlier = FxHashSet::from_iter(rows.baseline.iter().copied());
        rows.candidate.retain(|row| !earlier.contains(row));
    }
    found.retain(|(_, rows)| rows.both().iter().any(|rows| !rows.is_empty()));
    let rows = Sides::joined(found.iter().map(|(_, rows)| rows));
    if let Some((_, empty)) =
        rows.both().into_iter().zip(periods.both()).find(|(rows, _)| rows.is_empty())
    {
        return Err(RequestError::EmptyPeriod(*empty));
    }
    Ok(compare::compare_groups(
        dataset,
        question,
        groups(dataset, found.into_iter()),
        Choice::Periods,
    ))
}

/// Names each series by its model, workload and accelerator, and by more where that is not enough.
fn groups<'a>(
    dataset: &Dataset,
    series: impl Iterator<Item = (&'a Series, Sides<Vec<RowId>>)>,
) -> Vec<Group> {
    let rule = Rule::of_releases(dataset);
    let named = series.map(|(series, rows)| {
        let example = series.example(dataset);
        let name = rule.name(&Sides { baseline: vec![example], candidate: Vec::new() })
            + &series.describe_own_columns();
        (Group { name, settings: String::new(), rows, is_other_backend: false }, example)
    });
    let tell_apart = |namesakes: Vec<(Group, RowId)>| {
        let are_several = namesakes.len() > 1;
        namesakes.into_iter().map(move |(mut group, example)| {
            group
                .settings
                .extend(are_several.then(|| format!(", as {}", dataset.deployment_label(example))));
            group
        })
    };
    group_by(named, |(group, _)| group.name.clone()).into_iter().flat_map(tell_apart).collect()
}

//! One metric through a series, as one figure for each run. Everything is a logarithm.

use std::collections::BTreeMap;
use std::ops::Range;

use super::shifts::{self, Fit, mean};
use super::{Series, circumstances};
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::schema::Field;
use crate::model::table::{Row, RowId, distinct, group_by};

/// The loads' offsets and the runs' levels depend on each other, and settle within this many rounds.
const ROUNDS: usize = 4;
/// A score of zero is a finding, and has no logarithm.
const LOWEST_SCORE: f64 = 0.005;

/// A place in [`Levels::runs`], and the figure there.
pub(crate) type Cell = (usize, f64);

pub(crate) struct Levels {
    pub field: Field,
    /// The places in the series of the runs that have a figure.
    pub runs: Vec<usize>,
    /// Each of those runs' mean over its loads, after each load's own offset is taken away. So a
    /// night that lacks a load doesn't look like a change.
    pub values: Vec<f64>,
    /// The figures at each load that more than one run has.
    pub loads: BTreeMap<Load, Vec<Cell>>,
    /// For each of the runs, whether something on record changed just before it.
    pub has_cause: Vec<bool>,
    pub fit: Fit,
}

impl Levels {
    /// Throughput and ITL, or what stands for them, as far as the series has them.
    pub fn usual(dataset: &Dataset, series: &Series) -> Vec<Self> {
        let first_measured = |choices: [Field; 2]| {
            choices.iter().find_map(|&field| Self::of(dataset, series, field))
        };
        let example = series.runs.first().map(|run| dataset.row(run.rows[0]));
        example.into_iter().flat_map(Row::deciding_metrics).filter_map(first_measured).collect()
    }

    /// `None` if no load has the metric twice. Only scores on the newest questions count.
    pub fn of(dataset: &Dataset, series: &Series, field: Field) -> Option<Self> {
        let mut loads: BTreeMap<Load, Vec<Cell>> = BTreeMap::new();
        let questions = |&row: &RowId| dataset.row(row).text(Field::QualitySet);
        let newest_first = series.runs.iter().rev().flat_map(|run| &run.rows);
        let graded_on =
            newest_first.take_while(|_| field == Field::QualityScore).find_map(questions);
        for (place, run) in series.runs.iter().enumerate() {
            let figure = |&row| {
                let value = dataset
                    .row(row)
                    .number(field)
                    .filter(|_| graded_on.is_none() || questions(&row) == graded_on)
                    .map(|value| if field.is_score() { value.max(LOWEST_SCORE) } else { value })
                    .filter(|&value| value > 0.0 && value.is_finite() && dataset.is_valid(row))?;
                Some((Load::of(dataset, row), value.ln()))
            };
            for repeats in group_by(run.rows.iter().filter_map(figure), |&(load, _)| load) {
                loads
                    .entry(repeats[0].0)
                    .or_default()
                    .push((place, mean(repeats.iter().map(|&(_, value)| value))?));
            }
        }
        loads.retain(|_, cells| cells.len() > 1);
        let runs = distinct(loads.values().flatten().map(|&(place, _)| place));
        runs.first()?;
        for (place, _) in loads.values_mut().flatten() {
            *place = runs.partition_point(|run| run < place);
        }
        let values = run_levels(&loads, runs.len());
        let has_cause = circumstances::rare_changes(
            dataset,
            &Vec::from_iter(runs.iter().map(|&place| series.runs[place].example(dataset))),
        );
        let fit = shifts::fit(&values, &has_cause);
        Some(Self { field, runs, values, loads, has_cause, fit })
    }

    /// Lists the places in the series of the runs that stand out, each with its distance from its
    /// neighbours' level.
    pub fn odd_runs(&self) -> impl Iterator<Item = (usize, f64)> {
        let distance = |at: usize| self.values[at] - self.fit.levels[at];
        (0..self.runs.len())
            .filter(|&at| self.fit.is_odd[at])
            .map(move |at| (self.runs[at], distance(at)))
    }

    /// The change at each load from some runs to others, without those at the places `left_out` of
    /// the series.
    pub fn changes_by_load(
        &self,
        before: &Range<usize>,
        after: &Range<usize>,
        left_out: &[usize],
    ) -> Vec<(Load, f64)> {
        let level = |cells: &[Cell], runs: &Range<usize>| {
            let inside = &cells[cells.partition_point(|cell| cell.0 < runs.start)
                ..cells.partition_point(|cell| cell.0 < runs.end)];
            mean(
                inside
                    .iter()
                    .filter(|cell| !left_out.contains(&self.runs[cell.0]))
                    .map(|cell| cell.1),
            )
        };
        let change = |(&load, cells): (&Load, &Vec<Cell>)| {
            Some((load, level(cells, after)? - level(cells, before)?))
        };
        self.loads.iter().filter_map(change).collect()
    }
}

/// Fits each figure as its load's offset plus its run's level.
fn run_levels(loads: &BTreeMap<Load, Vec<Cell>>, count: usize) -> Vec<f64> {
    let mut by_run: Vec<Vec<(usize, f64)>> = vec![Vec::new(); count];
    for (load, cells) in loads.values().enumerate() {
        cells.iter().for_each(|&(run, value)| by_run[run].push((load, value)));
    }
    // A new load takes its first offset from the loads that were run beside it.
    let (mut offsets, mut levels) = (vec![None; loads.len()], Vec::new());
    let level_of = |cells: &[(usize, f64)], offsets: &[Option<f64>]| {
        mean(cells.iter().filter_map(|&(load, value)| Some(value - offsets[load]?)))
    };
    for cells in &by_run {
        let level = level_of(cells, &offsets).or(levels.last().copied()).unwrap_or_default();
        cells
            .iter()
            .for_each(|&(load, value)| offsets[load] = offsets[load].or(Some(value - level)));
        levels.push(level);
    }
    for _ in 0..ROUNDS {
        offsets = loads
            .values()
            .map(|cells| mean(cells.iter().map(|&(run, value)| value - levels[run])))
            .collect();
        levels = by_run.iter().map(|cells| level_of(cells, &offsets).unwrap_or_default()).collect();
    }
    levels
}

//! One metric of a series along a time axis.

use serde::{Deserialize, Serialize};

use super::Series;
use super::levels::Levels;
use super::shifts::mean;
use crate::analysis::frontier::{self, Point};
use crate::dataset::Dataset;
use crate::model::load::Load;
use crate::model::replies::Replies;
use crate::model::schema::Field;

/// A series' runs as changes from its first level, so that all loads share one axis. Each `x` is a
/// time in milliseconds since the Unix epoch, and each `y` a fraction.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeChart {
    /// The mean over the loads, with a point for each run.
    pub whole: Vec<Point>,
    /// The level around which the runs scatter, with its steps and drifts.
    pub level: Vec<(f64, f64)>,
    /// Each load alone, if there are several.
    pub loads: Vec<TimeLine>,
}

/// One load of a [`TimeChart`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TimeLine {
    /// The load.
    pub load: Load,
    /// A point for each run that has it.
    pub points: Vec<Point>,
}

impl Series {
    /// Returns what the series' requests got back.
    pub fn replies(&self, dataset: &Dataset) -> Replies {
        self.runs.first().map_or(Replies::Streamed, |run| frontier::replies(dataset, &run.rows))
    }

    /// Returns the chart of a metric, unless no load has it twice.
    pub fn chart(&self, dataset: &Dataset, field: Field) -> Option<TimeChart> {
        let levels = Levels::of(dataset, self, field)?;
        let (fitted, run) = (&levels.fit.levels, |at: usize| &self.runs[levels.runs[at]]);
        let (time, change) =
            (|at| run(at).started_at as f64, |value: f64| (value - fitted[0]).exp_m1());
        let point = |at, value, load: Option<Load>| {
            let is_shown = |&&row: &&_| {
                dataset.is_valid(row) && load.is_none_or(|load| load == Load::of(dataset, row))
            };
            Some(Point {
                x: time(at),
                y: change(value),
                row: *run(at).rows.iter().rfind(is_shown)?,
            })
        };
        let mut level = Vec::new();
        for (at, &value) in fitted.iter().enumerate() {
            if levels.fit.shifts.iter().any(|shift| !shift.is_drift() && shift.after.start == at) {
                level.push((time(at), change(fitted[at - 1])));
            }
            level.push((time(at), change(value)));
        }
        let line = |(&load, cells): (&Load, &Vec<(usize, f64)>)| {
            let first_stretch = levels.fit.stretch(cells[0].0);
            let at_first = cells.iter().filter(|&&(at, _)| levels.fit.stretch(at) == first_stretch);
            let offset = mean(
                at_first
                    .filter(|&&(at, _)| !levels.fit.is_odd[at])
                    .map(|&(at, value)| value - fitted[at]),
            )?;
            Some(TimeLine {
                load,
                points: cells
                    .iter()
                    .filter_map(|&(at, value)| point(at, value - offset, Some(load)))
                    .collect(),
            })
        };
        Some(TimeChart {
            whole: levels
                .values
                .iter()
                .enumerate()
                .filter_map(|(at, &value)| point(at, value, None))
                .collect(),
            level,
            loads: levels
                .loads
                .iter()
                .filter(|_| levels.loads.len() > 1)
                .filter_map(line)
                .collect(),
        })
    }
}

//! Any metric against any other: which charts there are, and which rows make each line.

mod frontiers;
mod plane;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use plane::CostAxis;
use plane::Plane;

use super::advice;
use super::frontier::{self, Point};
use super::{Query, curves};
use crate::dataset::Dataset;
use crate::dataset::config::Price;
use crate::model::schema::{Field, Unit};
use crate::model::table::{RowId, group_by};

/// More lines than this are a smear, and slow to draw.
pub(crate) const MOST_LINES: usize = 120;
/// In a chart of more lines than this, none is looked at closely enough to be worth a fit.
const MOST_MODELLED_LINES: usize = 16;

/// Asks for the rows of each model and workload, in the order in which to show them: those with
/// rows that the user added come first, and then the most measured.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScenariosQuery {
    /// The rows from this one on are from files that the user added to published results.
    pub first_local_row: Option<RowId>,
}

impl Query for ScenariosQuery {
    type Answer = Vec<Vec<RowId>>;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Self::Answer {
        let scenarios = curves::richest_scenarios(dataset, rows).into_iter();
        let (mut local, published): (Vec<_>, Vec<_>) =
            scenarios.partition(|rows| has_local_row(rows, self.first_local_row));
        local.extend(published);
        local
    }
}

fn has_local_row(rows: &[RowId], first_local_row: Option<RowId>) -> bool {
    first_local_row.is_some_and(|first| rows.iter().any(|&row| row >= first))
}

/// The lines that the user turned on or off, by their keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Legend {
    /// The lines to show although a chart starts without them.
    pub shown: BTreeSet<String>,
    /// The lines to hide although a chart starts with them.
    pub hidden: BTreeSet<String>,
}

impl Legend {
    /// Whether a line is on, given whether a chart starts with it.
    pub fn shows(&self, key: &str, by_default: bool) -> bool {
        !self.hidden.contains(key) && (by_default || self.shown.contains(key))
    }
}

/// Asks for one chart, with a line for each deployment. The rows must share a model and a workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CurvesQuery {
    /// The metric along the horizontal axis.
    pub x: Field,
    /// The metric along the vertical axis. The default is throughput, per GPU where that is known.
    pub y: Option<Field>,
    /// Whether the horizontal axis is logarithmic, and so has no place for zero or less.
    pub log_x: bool,
    /// Whether the vertical axis is logarithmic.
    pub log_y: bool,
    /// The column whose values colour the lines. By default, each deployment has its own colour.
    pub colour_by: Option<String>,
    /// Whether to find the frontier over all the lines.
    pub frontier: bool,
    /// The column that gets one frontier for each of its values, in place of the deployments' lines.
    pub frontier_per: Option<String>,
    /// The axis that shows cost in place of its metric.
    pub cost: Option<CostAxis>,
    /// The price of each accelerator. These override the configuration's.
    pub prices: BTreeMap<String, Price>,
    /// Whether lines of throughput against speed follow the model between their runs, as plans do.
    pub modelled: bool,
    /// Whether to start with every line, rather than with a few good ones.
    pub all_curves: bool,
    /// If there are any, the chart starts with the deployments of these rows.
    pub named: Vec<RowId>,
    /// The rows from this one on are from files that the user added. The chart starts with them.
    pub first_local_row: Option<RowId>,
    /// The user's changes to the lines that the chart starts with.
    pub legend: Legend,
}

impl Default for CurvesQuery {
    fn default() -> Self {
        Self {
            x: Field::Interactivity,
            y: None,
            log_x: false,
            log_y: false,
            colour_by: None,
            frontier: true,
            frontier_per: None,
            cost: None,
            prices: BTreeMap::new(),
            modelled: false,
            all_curves: false,
            named: Vec::new(),
            first_local_row: None,
            legend: Legend::default(),
        }
    }
}

/// The lines of one chart, and what it leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curves {
    /// The metric along the horizontal axis.
    pub x: Field,
    /// The metric along the vertical axis.
    pub y: Field,
    /// The lines, with those that most deserve a place first.
    pub lines: Vec<Curve>,
    /// The points that no other beats. It is empty unless it was asked for and there are rivals.
    pub frontier: Vec<Point>,
    /// The frontier's vertices. Where the lines follow the model, it is the most that any of them
    /// gives, which a straight line between two deployments' runs would overstate.
    #[serde(default)]
    pub frontier_path: Vec<(f64, f64)>,
    /// The rows that have a point in the chart.
    pub placed: Vec<RowId>,
    /// How many runs are left out because they are invalid.
    pub invalid_runs: usize,
    /// How many valid runs are left out because the axes have no place for their values.
    pub unplaced_runs: usize,
    /// How many runs are on no frontier because their deployment's answers are far worse.
    #[serde(default)]
    pub runs_off_frontier: usize,
    /// The row with the most output per GPU, if an axis is per GPU and no deployments were named.
    pub best_per_gpu: Option<RowId>,
    /// Whether the default metric fell back to total throughput, as no GPU count is known.
    pub lacks_gpu_counts: bool,
    /// Whether another metric is along the horizontal axis, as no run has the interactivity asked for.
    #[serde(default)]
    pub lacks_interactivity: bool,
    /// The accelerators whose runs have no cost to draw, for lack of a price.
    pub unpriced: Vec<String>,
    /// Whether any line is the model's between its runs.
    pub is_modelled: bool,
    /// Whether the simulator produced any of the points.
    pub is_simulated: bool,
}

/// One deployment's points across its loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Curve {
    /// The line's name in a [`Legend`]. Lines of one colour share it.
    pub key: String,
    /// Any row of the line.
    pub row: RowId,
    /// The value that colours the line, unless lines are coloured by deployment.
    pub colour: Option<ColourValue>,
    /// Whether the deployment has rows that the user added.
    pub is_local: bool,
    /// Whether the line is drawn.
    pub is_shown: bool,
    /// Whether the chart started without the line, and the user has not turned it on.
    pub is_spare: bool,
    /// A point for each run, by rising load.
    pub points: Vec<Point>,
    /// The line's vertices: the model's, or else the mean of each load's repeats. It is empty unless
    /// it is drawn.
    pub path: Vec<(f64, f64)>,
}

/// A value of the column by which lines are coloured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColourValue {
    /// The value, which is empty where it is not recorded.
    pub value: String,
    /// Its place among all of the column's values, which no filter changes.
    pub rank: u32,
}

impl Query for CurvesQuery {
    type Answer = Curves;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Curves {
        let plane = Plane::of(self, dataset, rows);
        let (x, y) = (plane.x, plane.y);
        let has_place = |value: f64, is_log: bool| value.is_finite() && (!is_log || value > 0.0);
        let mut points = plane.points(rows);
        points.retain(|point| has_place(point.x, self.log_x) && has_place(point.y, self.log_y));
        let placed: Vec<RowId> = points.iter().map(|point| point.row).collect();
        // Where no axis shows how bad its answers are, a broken deployment would pass for the best.
        points.retain(|point| x.is_score() || y.is_score() || dataset.damage(point.row).is_none());
        let contenders = Vec::from_iter(points.iter().map(|point| point.row));
        let frontiers = self
            .frontier_per
            .as_ref()
            .and_then(|column| self.frontiers(&plane, &contenders, column));
        let has_one_frontier = self.frontier && frontiers.is_none();
        let lines = frontiers.unwrap_or_else(|| self.lines(&plane, &placed));
        let frontier =
            if has_one_frontier && lines.len() > 1 { plane.frontier(points) } else { Vec::new() };
        let is_modelled = lines.iter().any(|line| line.path.len() > line.points.len());
        let frontier_path = if is_modelled && !frontier.is_empty() && plane.can_model(&contenders) {
            plane.modelled_frontier(&contenders, &[]).1
        } else {
            frontier.iter().map(|point| (point.x, point.y)).collect()
        };

        let is_per_gpu = [x, y].iter().any(|field| field.unit() == Unit::TokensPerSecondPerGpu);
        let per_gpu_field = frontier::replies(dataset, rows).throughput_per_gpu();
        let per_gpu = |row: RowId| dataset.row(row).number(per_gpu_field).unwrap_or(0.0);
        let could_be_per_gpu =
            placed.first().is_some_and(|&row| !dataset.row(row).is_part_of_mix());
        let best = || contenders.iter().copied().max_by(|&a, &b| per_gpu(a).total_cmp(&per_gpu(b)));
        let invalid_runs = rows.iter().filter(|&&row| !dataset.is_valid(row)).count();
        Curves {
            x,
            y,
            lines,
            frontier,
            frontier_path,
            invalid_runs,
            runs_off_frontier: placed.len() - contenders.len(),
            unplaced_runs: rows.len() - invalid_runs - placed.len(),
            best_per_gpu: (is_per_gpu && self.named.is_empty()).then(best).flatten(),
            lacks_gpu_counts: self.y.is_none() && y != per_gpu_field && could_be_per_gpu,
            lacks_interactivity: plane.lacks_interactivity,
            unpriced: plane.unpriced(rows),
            is_modelled,
            is_simulated: placed.iter().any(|&row| dataset.row(row).is_set(Field::Simulated)),
            placed,
        }
    }
}

impl CurvesQuery {
    fn lines(&self, plane: &Plane, rows: &[RowId]) -> Vec<Curve> {
        let dataset = plane.dataset;
        let (ranked, featured) = curves::rank_for_display(dataset, curves::curves(dataset, rows));
        let column = self.colour_by.as_deref().filter(|&key| key != Field::Deployment.key());
        let colours = column.and_then(|column| Some((column, dataset.ranks(column).ok()?)));
        // A stored query may name rows of a larger dataset.
        let named = self.named.iter().filter(|&&row| (row as usize) < dataset.len());
        let named: FxHashSet<u32> = named.map(|&row| dataset.deployment_id(row)).collect();

        let (mut lines, mut shown) = (Vec::with_capacity(ranked.len()), 0);
        for (position, curve) in ranked.into_iter().enumerate() {
            let is_local = has_local_row(&curve, self.first_local_row);
            let is_chosen = if named.is_empty() {
                position < featured
            } else {
                named.contains(&dataset.deployment_id(curve[0]))
            };
            let is_featured = is_chosen || is_local || self.all_curves || colours.is_some();
            let parts = match &colours {
                Some((_, ranks)) => group_by(curve, |&row| ranks.of(row)),
                None => vec![curve],
            };
            for part in parts {
                let row = part[0];
                let (key, colour) = match &colours {
                    Some((column, ranks)) => {
                        let value = ranks.labels().name(row).to_owned();
                        (
                            format!("{column}={value}"),
                            Some(ColourValue { value, rank: ranks.of(row) }),
                        )
                    }
                    None => (
                        dataset.row(row).text(Field::Deployment).unwrap_or_default().to_owned(),
                        None,
                    ),
                };
                let has_room = shown < MOST_LINES;
                let is_featured = is_featured && has_room;
                // A key of a colour stands for many lines, so turning it on cannot pass the limit.
                let is_shown =
                    self.legend.shows(&key, is_featured) && (has_room || colour.is_none());
                shown += usize::from(is_shown);
                let points = plane.points(&part);
                let path = if is_shown { curves::path(dataset, &points) } else { Vec::new() };
                let is_spare = !is_featured && !is_shown;
                lines.push(Curve { key, row, colour, is_local, is_shown, is_spare, points, path });
            }
        }
        if self.modelled && shown <= MOST_MODELLED_LINES {
            lines.iter_mut().filter(|line| line.is_shown).for_each(|line| line.follow_model(plane));
        }
        lines
    }
}

impl Curve {
    fn follow_model(&mut self, plane: &Plane) {
        let rows = Vec::from_iter(self.points.iter().map(|point| point.row));
        if self.path.len() > 1
            && plane.can_model(&rows)
            && let Some(line) = advice::line_by_load(plane.dataset, &rows, plane.y)
        {
            self.path = plane.path(self.row, line);
        }
    }
}

//! Charts of one metric across a backend's versions, one for each model and workload.

use serde::{Deserialize, Serialize};

use super::trend::featured;
use super::{History, Trend, choose, histories, trends};
use crate::analysis::{Query, alike};
use crate::dataset::Dataset;
use crate::model::schema::Field;
use crate::model::table::RowId;
use crate::model::table::distinct;

/// The metric that is charted until the user chooses another.
pub const USUAL_METRIC: Field = Field::OutputThroughput;
/// The most lines that a chart starts with.
pub const FEATURED_LINES: usize = 6;

/// Asks how a metric moved across a backend's versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrendsQuery {
    /// The backend. If it is not named or has no versions, the one with the most is taken.
    pub backend: Option<String>,
    /// The metric to follow.
    pub metric: Field,
    /// How many models and workloads to chart at most.
    pub most_charts: usize,
}

/// A metric across a backend's versions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trends {
    /// A chart for each model and workload, the most measured first.
    pub charts: Vec<TrendChart>,
    /// How many models and workloads there are, charted or not.
    pub scenario_count: usize,
}

/// A metric across versions, under one model and workload.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrendChart {
    /// Any row of the model and workload.
    pub scenario: RowId,
    /// The metric along the vertical axis.
    pub metric: Field,
    /// The labels of the versions that have a point, oldest first. A point's `x` is a place here.
    pub versions: Vec<String>,
    /// A line for each configuration and load.
    pub lines: Vec<TrendLine>,
}

/// One configuration at one load in a [`TrendChart`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrendLine {
    /// The line's points and path.
    pub trend: Trend,
    /// Its place among the lines that the chart starts with, if it is one of them.
    pub featured: Option<usize>,
}

impl Query for TrendsQuery {
    type Answer = Trends;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> Trends {
        choose(histories(dataset, rows), self.backend.as_deref())
            .map(|history| history.trend_charts(dataset, self.metric, self.most_charts))
            .unwrap_or_default()
    }
}

impl History {
    /// Answers a [`TrendsQuery`] about this backend, for a caller who has its history already.
    pub fn trend_charts(&self, dataset: &Dataset, metric: Field, most_charts: usize) -> Trends {
        let scenarios = self.scenarios(dataset);
        let chart = |&scenario: &RowId| TrendChart::of(dataset, self, scenario, metric);
        Trends {
            charts: scenarios.iter().take(most_charts).map(chart).collect(),
            scenario_count: scenarios.len(),
        }
    }
}

impl TrendChart {
    fn of(dataset: &Dataset, history: &History, scenario: RowId, metric: Field) -> Self {
        let metric = dataset.row(scenario).replies().in_place_of(metric);
        let mut trends = trends(dataset, history, metric, alike::in_scenario_of(dataset, scenario));
        let versions = close_gaps(history, &mut trends);
        let featured = featured(dataset, &trends, FEATURED_LINES);
        let line = |(at, trend)| TrendLine {
            trend,
            featured: featured.iter().position(|&chosen| chosen == at),
        };
        let lines = trends.into_iter().enumerate().map(line).collect();
        Self { scenario, metric, versions, lines }
    }
}

/// Renumbers the points so that versions without any take no room, and returns the labels of the
/// versions that remain.
fn close_gaps(history: &History, trends: &mut [Trend]) -> Vec<String> {
    let points = trends.iter().flat_map(|trend| &trend.points);
    let used = distinct(points.map(|point| point.x as usize));
    for Trend { points, path, .. } in trends {
        let of_points = points.iter_mut().map(|point| &mut point.x);
        for x in of_points.chain(path.iter_mut().map(|(x, _)| x)) {
            *x = used.partition_point(|&at| at < *x as usize) as f64;
        }
    }
    used.iter().map(|&at| history.versions[at].label.clone()).collect()
}

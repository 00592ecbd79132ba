//! A metric across versions, with a line for each configuration and load.

use std::collections::HashSet;

use servescope_results::curves::{self, Load};
use servescope_results::history::{History, Trend, trends};
use servescope_results::{Dataset, Field, RowId, format};

use crate::chart::{Axis, Chart, Series, Style};
use crate::data::Data;
use crate::state::State;

const LINES_AT_FIRST: usize = 6;

/// A row of each model and workload, the most measured first.
pub fn scenarios(dataset: &Dataset, history: &History) -> Vec<RowId> {
    let rows: Vec<RowId> =
        history.versions.iter().flat_map(|version| version.rows.iter().copied()).collect();
    curves::richest_scenarios(dataset, &rows).iter().map(|rows| rows[0]).collect()
}

pub fn chart(
    data: &Data,
    history: &History,
    scenario: RowId,
    metric: Field,
    state: &State,
) -> Chart {
    let dataset = &data.dataset;
    let columns = [Field::Model, Field::WorkloadName].map(|field| dataset.labels_of(field));
    let mut trends = trends(dataset, history, metric, |row| {
        columns.iter().all(|own| own.code(row) == own.code(scenario))
    });
    let labels = close_gaps(history, &mut trends);
    let featured = featured(dataset, &trends);
    let is_one_configuration = featured.iter().all(|&at| trends[at].configuration == 0);

    let series = trends.into_iter().enumerate().map(|(at, trend)| {
        let row = trend.points[0].row;
        let (load, configuration) = (dataset.row(row).load(), configuration_name(dataset, row));
        let key = format!("{configuration} #{}, {load}", trend.configuration);
        let label = if is_one_configuration && trend.configuration == 0 {
            load
        } else {
            format!("{configuration}, {load}")
        };
        let place = featured.iter().position(|&own| own == at);
        let is_shown = state.shows(&key, place.is_some());
        let style = Style::numbered(place.unwrap_or(LINES_AT_FIRST + at));
        Series {
            is_shown,
            is_spare: place.is_none() && !is_shown,
            key,
            label,
            style,
            is_dashed: false,
            points: trend.points,
            path: trend.path,
        }
    });
    Chart {
        id: format!("trend: {}", curves::scenario_name(dataset, scenario)),
        title: dataset.row(scenario).model_name().to_owned(),
        subtitle: format::workload(dataset.row(scenario)),
        x: version_axis(&labels),
        y: Axis::of(metric),
        series: series.collect(),
        notes: vec![
            "A line joins releases whose recorded settings agree. Tagged variants stand apart."
                .to_owned(),
        ],
        ..Chart::default()
    }
}

/// Leaves out the versions that have no point, and gives the labels of the rest.
fn close_gaps<'a>(history: &'a History, trends: &mut [Trend]) -> Vec<&'a str> {
    let mut is_used = vec![false; history.versions.len()];
    trends
        .iter()
        .flat_map(|trend| &trend.points)
        .for_each(|point| is_used[point.x as usize] = true);
    let used: Vec<usize> = (0..is_used.len()).filter(|&at| is_used[at]).collect();
    for Trend { points, path, .. } in trends {
        for x in points.iter_mut().map(|point| &mut point.x).chain(path.iter_mut().map(|(x, _)| x))
        {
            *x = used.partition_point(|&at| at < *x as usize) as f64;
        }
    }
    used.iter().map(|&at| &*history.versions[at].label).collect()
}

/// With several accelerators, the main configuration of each at one load. With one, its main
/// configuration at the loads that most versions ran.
fn featured(dataset: &Dataset, trends: &[Trend]) -> Vec<usize> {
    let row = |at: usize| trends[at].points[0].row;
    let accelerator = |at| dataset.row(row(at)).text(Field::Accelerator);
    let mut main: Vec<usize> =
        (0..trends.len()).filter(|&at| trends[at].configuration == 0).collect();
    let most_versions = main.iter().map(|&at| trends[at].points.len()).max().unwrap_or(0);
    main.retain(|&at| 2 * trends[at].points.len() >= most_versions);
    if (0..trends.len()).all(|at| accelerator(at) == accelerator(0)) {
        return main.iter().copied().step_by(main.len().div_ceil(LINES_AT_FIRST).max(1)).collect();
    }
    let load = Load::of(dataset, row(main[main.len() / 2]));
    let mut seen = HashSet::new();
    let at_load = (0..trends.len()).filter(|&at| Load::of(dataset, row(at)) == load);
    at_load.filter(|&at| seen.insert(accelerator(at))).take(LINES_AT_FIRST).collect()
}

/// A deployment's name without its version.
fn configuration_name(dataset: &Dataset, row: RowId) -> String {
    let version = dataset.row(row).text(Field::Version).unwrap_or_default();
    let name = dataset.deployment_label(row).replace(&format!(" · {version}"), "");
    match dataset.row(row).number(Field::GpuCount) {
        Some(gpus) if !name.contains(" · ") => format!("{gpus} × {name}"),
        _ => name,
    }
}

/// The name that all labels start with goes in the title, so that more of them fit.
fn version_axis(labels: &[&str]) -> Axis {
    let prefix = labels
        .first()
        .and_then(|label| label.split(|c: char| c.is_ascii_digit()).next())
        .unwrap_or_default();
    let is_shared =
        labels.iter().all(|label| label.len() > prefix.len() && label.starts_with(prefix));
    let prefix = if is_shared { prefix } else { "" };
    let name = prefix.trim_end_matches(|c: char| !c.is_alphanumeric());
    let title = if name.len() > 1 { format!("{name} version") } else { "Version".to_owned() };
    Axis::names(title, labels.iter().map(|label| label[prefix.len()..].to_owned()).collect())
}

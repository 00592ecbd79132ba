//! A metric across versions, with a line for each configuration and load.

use servescope_results::analysis::alike;
use servescope_results::analysis::curves;
use servescope_results::analysis::history::{History, Trend, featured, trends};
use servescope_results::model::format;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Axis, Chart, Series, Style};
use crate::data::Data;
use crate::state::State;

const LINES_AT_FIRST: usize = 6;

pub fn chart(
    data: &Data,
    history: &History,
    scenario: RowId,
    metric: Field,
    state: &State,
) -> Chart {
    let dataset = &data.dataset;
    let mut trends = trends(dataset, history, metric, alike::in_scenario_of(dataset, scenario));
    let labels = close_gaps(history, &mut trends);
    let featured = featured(dataset, &trends, LINES_AT_FIRST);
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

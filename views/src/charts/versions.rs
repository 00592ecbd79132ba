//! A metric across versions, with a line for each configuration and load.

use servescope_results::Dataset;
use servescope_results::analysis::curves;
use servescope_results::analysis::explore::Legend;
use servescope_results::analysis::history::{FEATURED_LINES, TrendChart};
use servescope_results::model::format;

use crate::chart::{Axis, Chart, Series};
use crate::palette::Style;

pub fn chart(dataset: &Dataset, trends: &TrendChart, legend: &Legend) -> Chart {
    let series = trends.lines.iter().enumerate().map(|(at, line)| {
        let key = trends.key_of(dataset, line);
        let is_shown = legend.shows(&key, line.featured.is_some());
        Series {
            key,
            label: trends.label_of(dataset, line),
            style: Style::numbered(line.featured.unwrap_or(FEATURED_LINES + at)),
            is_shown,
            is_spare: line.featured.is_none() && !is_shown,
            is_dashed: false,
            points: line.trend.points.clone(),
            path: line.trend.path.clone(),
            ..Series::default()
        }
    });
    let series: Vec<Series> = series.collect();
    let mut notes = vec![
        "A line joins releases whose recorded settings agree. Tagged variants stand apart."
            .to_owned(),
    ];
    let shown = series.iter().filter(|line| line.is_shown).count();
    if shown < series.len() {
        notes.push(format!(
            "This shows {shown} of {} lines. Turn on the others in the legend.",
            series.len()
        ));
    }
    let scenario = dataset.row(trends.scenario);
    Chart {
        id: format!("trend: {}", curves::scenario_name(dataset, trends.scenario)),
        title: scenario.model_name().to_owned(),
        subtitle: format::workload(scenario),
        x: version_axis(&trends.versions),
        y: Axis::of(trends.metric),
        series,
        notes,
        ..Chart::default()
    }
    .with_distinct_styles()
}

/// The name that all labels start with goes in the title, so that more of them fit.
fn version_axis(labels: &[String]) -> Axis {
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

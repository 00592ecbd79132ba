//! A comparison for people to read.

use servescope_results::Dataset;
use servescope_results::analysis::compare::{
    Change, Comparison, Matchup, MetricChange, PointChange,
};
use servescope_results::analysis::quality::QualityChange;
use servescope_results::model::format;
use servescope_results::present::comparison::Observations;
use servescope_results::present::quality;

use super::{Document, TextTable};

pub fn document(dataset: &Dataset, comparison: &Comparison, is_gate: bool) -> Document {
    let question = &comparison.question;
    let mut document = Document::default();
    document.title(comparison.headline());
    document.paragraph(format!(
        "By {}: candidate {} against baseline {}.",
        question.by,
        format::or_not_recorded(&question.candidate),
        format::or_not_recorded(&question.baseline)
    ));
    for note in comparison
        .caution(dataset)
        .into_iter()
        .chain(comparison.quality.notes())
        .chain(comparison.coverage())
    {
        document.paragraph(note);
    }
    let failures =
        comparison.failures.iter().map(|f| format!("{}, {}: {}", f.matchup, f.load, f.reason));
    document.list(comparison.failures_heading(), failures);
    comparison.quality.changes.iter().for_each(|change| add_answers(&mut document, change));
    let has_several_baselines = comparison.has_several_baselines(dataset);
    for matchup in &comparison.matchups {
        let mut name = matchup.name.clone();
        if has_several_baselines {
            name += &format!(", against {}", comparison.baseline_of(dataset, matchup));
        }
        document.heading(format!("{name}: {}", matchup.verdict.label().to_lowercase()));
        comparison
            .describe_runs(dataset, matchup)
            .into_iter()
            .for_each(|runs| document.paragraph(runs));
        add_figures(&mut document, matchup);
        if let Some(Observations { fields, lines }) = matchup.observations(dataset) {
            let headings = fields.into_iter().map(super::two_line_heading);
            let mut table = TextTable::new(["At".to_owned()].into_iter().chain(headings));
            lines.into_iter().for_each(|cells| table.push(cells));
            document.table(table);
        }
        let differences = matchup.differences(dataset, &question.by).into_iter();
        document.list(
            "Also different",
            differences
                .map(|d| format!("{}: {} → {}", d.label, d.values.baseline, d.values.candidate)),
        );
        document.list("Cautions", matchup.cautions(dataset));
    }
    if !comparison.unpartnered.is_empty() {
        document.heading("Not compared");
        let mut table = TextTable::new(["Runs of", "Side", "Loads", "Why"]);
        for rows in &comparison.unpartnered {
            table.push([
                rows.matchup.clone(),
                rows.side.to_owned(),
                rows.loads.clone(),
                rows.reason.clone(),
            ]);
        }
        document.table(table);
    }
    if comparison.is_noise_unknown() {
        document.paragraph("Noise unknown: without repeats, a typical amount is assumed. Repeat a run to measure it.");
    }
    if is_gate {
        document.paragraph(if comparison.passes_gate() {
            "The gate passes."
        } else {
            "The gate fails."
        });
    }
    document
}

fn add_answers(document: &mut Document, change: &QualityChange) {
    document.heading(format!("{}: quality of the answers", change.matchup));
    document.paragraph(change.method());
    let mut table = TextTable::new(quality::HEADINGS);
    change.lines().into_iter().for_each(|cells| table.push(cells));
    document.table(table);
    change.details().into_iter().for_each(|text| document.paragraph(text));
}

fn add_figures(document: &mut Document, matchup: &Matchup) {
    document.paragraph(format!("{}.", matchup.describe_method()));
    document.table(points_table(matchup));
    document.table(summary_table(&matchup.metrics));
    for metric in &matchup.metrics {
        if let Some(stretches) = metric.stretches() {
            document.paragraph(format!("{}: {stretches}.", metric.field.label()));
        }
    }
}

fn marked(change: &Change) -> String {
    let is_marked = change.matters() || change.is_in_doubt();
    let mark = if is_marked { format!(" {}", change.judgement()) } else { String::new() };
    format::change(change.fraction) + &mark
}

/// A line per place. The first two metrics show their values too; more would not fit.
fn points_table(matchup: &Matchup) -> TextTable {
    let metrics = &matchup.metrics;
    let shows_values = |position: usize| position < 2;
    let mut headings = vec!["At".to_owned()];
    for (position, MetricChange { field, .. }) in metrics.iter().enumerate() {
        if shows_values(position) {
            headings.extend([super::two_line_heading(*field), "\nchange".to_owned()]);
        } else {
            headings.push(format!("{}\nchange", field.label()));
        }
    }
    let mut table = TextTable::new(headings);
    for line in matchup.lines() {
        let mut cells = vec![line.place.to_string()];
        for (position, point) in line.points.into_iter().enumerate() {
            let values = shows_values(position).then(|| point.map(PointChange::describe_values));
            let shown = values.into_iter().chain([point.map(|point| marked(&point.change))]);
            cells.extend(shown.map(|cell| cell.unwrap_or(format::MISSING.to_owned())));
        }
        table.push(cells);
    }
    table
}

fn summary_table(metrics: &[MetricChange]) -> TextTable {
    let mut table = TextTable::new([
        "Metric",
        "Geometric mean",
        "Range",
        "Noise band of the mean",
        "The mean is",
    ]);
    for metric in metrics {
        table.push([
            metric.field.label().to_owned(),
            format::change(metric.mean.fraction),
            metric.describe_range(),
            if metric.mean.decides {
                format!("{}, {}", metric.mean.band(), metric.noise_source())
            } else {
                metric.noise_source().to_owned()
            },
            metric.mean.judgement().to_owned(),
        ]);
    }
    table
}

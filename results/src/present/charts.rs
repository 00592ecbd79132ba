//! The notes under charts and rankings, and the names of their lines.

use crate::analysis::explore::{Curves, MOST_LINES};
use crate::analysis::history::{TrendChart, TrendLine};
use crate::analysis::standings::Standings;
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::load::Load;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::RowId;

impl Curves {
    /// Returns the sentences that belong under the chart: what it leaves out, and what could mislead.
    pub fn notes(&self, dataset: &Dataset) -> Vec<String> {
        let is_crowded = self.lines.iter().filter(|line| line.is_shown).count() >= MOST_LINES;
        let notes = [
            self.best_per_gpu.and_then(|best| dataset.gpu_caveat(best, &self.placed)),
            is_crowded
                .then(|| format!("Only the best {MOST_LINES} lines are drawn; the rest are dots.")),
            self.is_modelled.then(|| {
                "Dots are measured runs, and the lines between them are estimates.".to_owned()
            }),
            (!self.unpriced.is_empty())
                .then(|| format!("There is no price for {}.", format::list(&self.unpriced))),
            self.describe_left_out(),
            (self.runs_off_frontier > 0).then(|| {
                format!(
                    "No frontier counts {} of a deployment whose answers are far worse.",
                    format::counted(self.runs_off_frontier, "run")
                )
            }),
            self.placed.first().filter(|&&row| dataset.row(row).is_part_of_mix()).map(|_| {
                "This is one class's part of a mix. The load is that of all classes together."
                    .to_owned()
            }),
            self.lacks_gpu_counts.then(|| {
                "No GPU count is known here, so this is the whole deployment's throughput."
                    .to_owned()
            }),
            self.lacks_interactivity.then(|| {
                format!(
                    "These runs have no median ITL, and so no interactivity. {} is drawn in its place.",
                    self.x.label()
                )
            }),
            self.is_simulated
                .then(|| "The simulator produced these figures, not an accelerator.".to_owned()),
        ];
        notes.into_iter().flatten().collect()
    }

    fn describe_left_out(&self) -> Option<String> {
        let (invalid, unplaced) = (self.invalid_runs, self.unplaced_runs);
        let reasons = [
            (invalid > 0).then(|| format::counted(invalid, "invalid run")),
            (unplaced > 0)
                .then(|| format::counted(unplaced, "run") + " that these axes cannot show"),
        ];
        let reasons: Vec<String> = reasons.into_iter().flatten().collect();
        (!reasons.is_empty()).then(|| format!("Not drawn: {}.", format::list(&reasons)))
    }
}

impl Standings {
    /// Says why there are no deployments to list.
    pub fn why_empty(&self, dataset: &Dataset) -> &'static str {
        match self.scenario.map(|row| dataset.row(row)) {
            Some(row) if row.is_part_of_mix() => {
                "This is one class of a mix, which shared its GPUs with the others. Choose the whole mix."
            }
            Some(row) if row.replies() != Replies::Streamed => {
                "These replies are not streamed, so they have no interactivity. Plan ranks them within a limit on latency."
            }
            _ => "No deployment was measured at enough loads to read it at a common speed.",
        }
    }

    /// Returns a warning if the leader may owe its place to a GPU count that is only inferred.
    pub fn gpu_caveat(&self, dataset: &Dataset) -> Option<String> {
        let rows = Vec::from_iter(self.deployments.iter().map(|standing| standing.row));
        dataset.gpu_caveat(*rows.first()?, &rows)
    }
}

impl TrendChart {
    /// Returns the name by which a link shows or hides one of the chart's lines.
    pub fn key_of(&self, dataset: &Dataset, line: &TrendLine) -> String {
        let row = line.trend.points[0].row;
        let (name, load) = (configuration_name(dataset, row), Load::of(dataset, row));
        format!("{name} #{}, {load}", line.trend.configuration)
    }

    /// Returns a line's name in the legend. The load is enough for the main configuration, if the
    /// chart starts with no other and has only one accelerator.
    pub fn label_of(&self, dataset: &Dataset, line: &TrendLine) -> String {
        let is_main = |line: &TrendLine| line.trend.configuration == 0;
        let row = line.trend.points[0].row;
        let load = Load::of(dataset, row);
        let accelerator =
            |line: &TrendLine| dataset.row(line.trend.points[0].row).text(Field::Accelerator);
        let is_alike = |other: &TrendLine| {
            accelerator(other) == accelerator(line) && (other.featured.is_none() || is_main(other))
        };
        if is_main(line) && self.lines.iter().all(is_alike) {
            load.to_string()
        } else {
            format!("{}, {load}", configuration_name(dataset, row))
        }
    }
}

/// A deployment's name without its version. If only one word is left, its size goes before that.
fn configuration_name(dataset: &Dataset, row: RowId) -> String {
    let name = dataset.label_without_version(row);
    match dataset.row(row).number(Field::GpuCount) {
        Some(gpus) if dataset.label_without_version_is_bare(row) => format!("{gpus} × {name}"),
        _ => name,
    }
}

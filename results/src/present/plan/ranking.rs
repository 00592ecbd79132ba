//! A plan's best choice in a sentence, and its ranking as columns of figures.

use crate::analysis::plan::{Choice, Plan, Requirements};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;

/// One column of a ranking, with a figure for each of the first few choices.
#[derive(Clone, Debug, PartialEq)]
pub struct RankingColumn {
    /// The column's heading.
    pub label: &'static str,
    /// The unit of its figures, which may be empty.
    pub unit: &'static str,
    /// The figures in words, with the best choice's first.
    pub cells: Vec<String>,
}

impl Plan {
    /// Names the best choice in a sentence, with its cost and its fleet where those are known.
    pub fn summary(&self, dataset: &Dataset) -> String {
        let Some(best) = self.choices.first() else {
            // A row with a throughput is either a choice or a near miss, unless it is invalid.
            return if self.near_misses.is_empty() {
                "No deployment is ranked, because no valid run has an output throughput (the \
                 column output_tok/sec)."
            } else {
                "No deployment is within the limits."
            }
            .to_owned();
        };
        let (name, load) = (dataset.deployment_label(best.row), dataset.row(best.row).load());
        let mut text = format!(
            "Best: {name} at {load}, with {}",
            format::quantity(Field::OutputThroughput, best.throughput)
        );
        text.extend(
            best.output_per_gpu.map(|tokens| format!(" ({} per GPU)", format::number(tokens))),
        );
        text.extend(
            best.usd_per_million_output_tokens
                .map(|usd| format!(" for ${} per million output tokens", format::number(usd))),
        );
        if let Some(fleet) = best.fleet {
            text += &format!(
                ". The load takes {}",
                format::counted(fleet.replicas as usize, "replica")
            );
            text.extend(
                fleet
                    .gpus_needed
                    .map(|gpus| format!(" on {}", format::counted(gpus as usize, "GPU"))),
            );
            text.extend(
                fleet.usd_per_month.map(|usd| format!(", for ${} a month", format::fixed(usd, 0))),
            );
        }
        text + "."
    }

    /// Returns the figures of the first `top` choices. A column that none of them has is left out.
    pub fn columns(
        &self,
        dataset: &Dataset,
        requirements: &Requirements,
        top: usize,
    ) -> Vec<RankingColumn> {
        let mut columns: Vec<RankingColumn> = Vec::new();
        let mut add = |label, unit, cell: &dyn Fn(&Choice) -> Option<String>| {
            let cells: Vec<Option<String>> = self.choices.iter().take(top).map(cell).collect();
            if cells.iter().any(Option::is_some)
                && columns.iter().all(|column| column.label != label)
            {
                let cells = cells
                    .into_iter()
                    .map(|cell| cell.unwrap_or(format::MISSING.to_owned()))
                    .collect();
                columns.push(RankingColumn { label, unit, cells });
            }
        };
        let figure = |field| {
            move |choice: &Choice| {
                dataset.row(choice.row).number(field).map(|value| format::figure(field, value))
            }
        };
        add("Cost", "$/M tokens", &|choice| {
            choice.usd_per_million_output_tokens.map(format::number)
        });
        add("Per GPU", "tokens/s", &figure(Field::OutputPerGpu));
        add("Monthly", "$", &|choice| choice.fleet?.usd_per_month.map(|usd| format::fixed(usd, 0)));
        add("Fleet", "GPUs", &|choice| choice.fleet?.gpus_needed.map(format::count));
        add("Replicas", "", &|choice| choice.fleet.map(|fleet| format::count(fleet.replicas)));
        add("GPUs", "each", &figure(Field::GpuCount));
        add("Streams", "", &figure(Field::Concurrency));
        add("Offered", "requests/s", &figure(Field::RequestRate));
        add("Output", "tokens/s", &figure(Field::OutputThroughput));
        add("Energy", "J/token", &figure(Field::EnergyPerToken));
        for field in requirements.limits.iter().map(|limit| limit.field) {
            add(field.label(), field.unit().symbol(), &figure(field));
        }
        columns
    }
}

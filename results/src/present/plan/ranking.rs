//! A plan's best choice in a sentence, and its ranking as columns of figures.

use crate::analysis::plan::{Choice, Fleet, Plan, Requirements};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::replies::Replies;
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

/// Gathers the columns of a ranking of some items.
pub(crate) struct Columns<'a, T> {
    items: &'a [T],
    columns: Vec<RankingColumn>,
}

impl<'a, T> Columns<'a, T> {
    pub fn of(items: &'a [T]) -> Self {
        Self { items, columns: Vec::new() }
    }

    /// Adds a column, unless it is there already or no item has a figure in it.
    pub fn add(
        &mut self,
        label: &'static str,
        unit: &'static str,
        cell: &dyn Fn(&T) -> Option<String>,
    ) {
        let cells = Vec::from_iter(self.items.iter().map(cell));
        if cells.iter().any(Option::is_some)
            && self.columns.iter().all(|column| column.label != label)
        {
            let cells = cells.into_iter().map(|cell| cell.unwrap_or(format::MISSING.to_owned()));
            self.columns.push(RankingColumn { label, unit, cells: cells.collect() });
        }
    }

    pub fn finish(self) -> Vec<RankingColumn> {
        self.columns
    }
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
        let counted = dataset.row(best.row).replies().counted_tokens();
        text.extend(
            best.usd_per_million_output_tokens
                .map(|usd| format!(" for ${} per million {counted} tokens", format::number(usd))),
        );
        text.extend(best.fleet.map(|fleet| format!(". The load takes {}", describe_fleet(fleet))));
        text + "."
    }

    /// Returns the figures of the first `top` choices. A column that none of them has is left out.
    pub fn columns(
        &self,
        dataset: &Dataset,
        requirements: &Requirements,
        top: usize,
    ) -> Vec<RankingColumn> {
        let mut columns = Columns::of(&self.choices[..top.min(self.choices.len())]);
        let mut add =
            |label, unit, cell: &dyn Fn(&Choice) -> Option<String>| columns.add(label, unit, cell);
        let figure = |field| {
            move |choice: &Choice| {
                dataset.row(choice.row).number(field).map(|value| format::figure(field, value))
            }
        };
        let replies = dataset.row(self.scenario).replies();
        let has_output = replies != Replies::Encodings;
        add("Cost", if has_output { "$/M output tokens" } else { "$/M input tokens" }, &|choice| {
            choice.usd_per_million_output_tokens.map(format::number)
        });
        add("Per GPU", "tokens/s", &figure(replies.throughput_per_gpu()));
        add("Monthly", "$", &|choice| choice.fleet?.usd_per_month.map(|usd| format::fixed(usd, 0)));
        add("Fleet", "GPUs", &|choice| choice.fleet?.gpus_needed.map(format::count));
        add("Replicas", "", &|choice| choice.fleet.map(|fleet| format::count(fleet.replicas)));
        add("GPUs", "each", &figure(Field::GpuCount));
        add("Streams", "", &figure(Field::Concurrency));
        add("Offered", "requests/s", &figure(Field::RequestRate));
        add("Output", "tokens/s", &figure(Field::OutputThroughput));
        add("Inputs", "per second", &figure(Field::InputRate));
        add("Energy", "J/token", &figure(Field::EnergyPerToken));
        for field in requirements.limits.iter().map(|limit| limit.field) {
            add(field.label(), field.unit().symbol(), &figure(field));
        }
        columns.finish()
    }
}

/// Returns a fleet in words, such as "3 replicas on 24 GPUs, for $91,104 a month".
pub(crate) fn describe_fleet(fleet: Fleet) -> String {
    // A count may not fit the browser's 32-bit usize.
    let counted = |count: u64, noun: &str| {
        format!("{} {noun}{}", format::count(count), if count == 1 { "" } else { "s" })
    };
    let mut text = counted(fleet.replicas, "replica");
    text.extend(fleet.gpus_needed.map(|gpus| format!(" on {}", counted(gpus, "GPU"))));
    text.extend(fleet.usd_per_month.map(|usd| format!(", for ${} a month", format::fixed(usd, 0))));
    text
}

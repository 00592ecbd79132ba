//! A plan in words and columns, shared by the terminal and the dashboard.

use super::{Choice, Demand, Plan, Requirements};
use crate::analysis::alike::own_columns;
use crate::dataset::Dataset;
use crate::dataset::validity;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// A figure for each of the first few choices.
#[derive(Clone, Debug, PartialEq)]
pub struct RankingColumn {
    pub label: &'static str,
    pub unit: &'static str,
    pub cells: Vec<String>,
}

impl Plan {
    /// The answer in a sentence.
    pub fn summary(&self, dataset: &Dataset) -> String {
        let Some(best) = self.choices.first() else {
            return "No deployment is within the limits.".to_owned();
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

    /// The figures of the first `top` choices. A column that none of them has is left out.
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

    /// What could make the best choice wrong.
    pub fn warnings(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let Some(best) = self.choices.first() else { return Vec::new() };
        let rivals = self.choices[1..].iter().map(|choice| choice.row);
        let rivals: Vec<RowId> =
            rivals.chain(self.near_misses.iter().map(|miss| miss.row)).collect();
        let thin = requirements
            .limits
            .iter()
            .filter_map(|limit| validity::thin_tail(dataset.row(best.row), limit.field));
        let findings = dataset.findings(best.row).into_iter().chain(thin);
        let reasons = group_by(findings.map(|finding| finding.problem.reason()), Clone::clone);
        let reasons = reasons.iter().map(|same| format!("About the best: {}", same[0]));
        let mut warnings =
            Vec::from_iter(dataset.gpu_caveat(best.row, &rivals).into_iter().chain(reasons));
        warnings.extend(self.doubt_about_rivals(dataset));
        for (column, values) in own_columns::pooled(dataset, &dataset.valid(&self.rows)) {
            warnings.push(format!(
                "Runs that differ in {column} ({}) are ranked as one deployment. Filter by that column to keep them apart.",
                first_few(values.into_iter().map(str::to_owned).collect())
            ));
        }
        warnings
    }

    fn doubt_about_rivals(&self, dataset: &Dataset) -> Option<String> {
        let describe =
            |row| format!("{} above {}", dataset.deployment_label(row), dataset.row(row).load());
        let rivals = Vec::from_iter(self.unfinished_rivals(dataset).into_iter().map(describe));
        (!rivals.is_empty()).then(|| {
            format!("A rival may do better at a load that was not measured: {}.", first_few(rivals))
        })
    }

    /// Says why a load was given and some deployment has no fleet for it.
    fn without_fleet(&self, demand: Demand) -> Option<String> {
        let which = match self.choices.iter().filter(|choice| choice.fleet.is_none()).count() {
            0 => return None,
            all if all == self.choices.len() => String::new(),
            some => format!(" on {}", format::counted(some, "deployment")),
        };
        Some(format!(
            "No fleet can be sized for {}{which}, because {}.",
            demand.describe(),
            demand.unit.missing_figure()
        ))
    }

    /// The warnings, and where missing prices, GPU counts or capacities limit the ranking.
    pub fn caveats(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let mut caveats = self.warnings(dataset, requirements);
        caveats.extend(requirements.demand.and_then(|demand| self.without_fleet(demand)));
        let unpriced = self
            .choices
            .iter()
            .filter(|c| c.usd_per_gpu_hour.is_none() && c.output_per_gpu.is_some());
        let unpriced = crate::model::sort::set_of(unpriced.map(|choice| {
            dataset.row(choice.row).text(Field::Accelerator).unwrap_or("an unnamed accelerator")
        }));
        let is_best_priced =
            self.choices.first().is_some_and(|best| best.usd_per_million_output_tokens.is_some());
        if is_best_priced && !unpriced.is_empty() {
            let names = format::list(&Vec::from_iter(&unpriced));
            caveats.push(format!(
                "There is no price for {names}: those come last, and may be cheaper."
            ));
        } else if unpriced.len() > 1 {
            caveats.push(
                "Without prices this ranks by GPUs, though different GPUs cost different amounts."
                    .to_owned(),
            );
        }
        match self.choices.iter().filter(|choice| choice.output_per_gpu.is_none()).count() {
            0 => {}
            all if all == self.choices.len() => {
                caveats.push("No GPU count is known, so this ranks by total throughput.".to_owned())
            }
            some => caveats.push(format!(
                "Ranked last for lack of a GPU count: {}.",
                format::counted(some, "deployment")
            )),
        }
        caveats
    }
}

/// "a, b, c and 4 more".
fn first_few(mut names: Vec<String>) -> String {
    const MOST_NAMED: usize = 3;
    if let Some(more @ 1..) = names.len().checked_sub(MOST_NAMED) {
        names.truncate(MOST_NAMED);
        names.push(format!("{} more", format::count(more)));
    }
    format::list(&names)
}

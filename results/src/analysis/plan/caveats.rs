//! What could make a plan's ranking wrong or incomplete.

use super::{Choice, Demand, Plan, Requirements};
use crate::analysis::alike::{self, Load, user_columns};
use crate::analysis::faults;
use crate::dataset::Dataset;
use crate::dataset::validity::{self, Problem};
use crate::model::schema::Field;
use crate::model::table::RowId;
use crate::model::table::distinct;

/// A reason to doubt a ranking.
pub(crate) enum Caveat<'a> {
    /// The best choice may owe its lead to a GPU count that is only inferred.
    GpuCountMayBeWrong { winner: RowId, rivals: Vec<RowId> },
    /// The best choice's run has these problems, or too few samples for a limited percentile.
    FlawedBest(Vec<Problem>),
    /// Another run of the best choice, at the same load, failed with this problem.
    FailedRepeat(Problem),
    /// These rivals were still gaining throughput at the highest load that they ran.
    UnfinishedRivals(Vec<RowId>),
    /// Runs with different values in a column of the user's are ranked as one deployment.
    Pooled { column: &'a str, values: Vec<&'a str> },
    /// Some choices lack the figure from which a fleet is sized.
    NoFleet { demand: Demand, affected: Affected },
    /// These accelerators have no price although the best choice has one. An unnamed one is empty.
    Unpriced(Vec<&'a str>),
    /// Several accelerators are ranked by their number, as none has a price.
    NoPrices,
    /// Some choices have no GPU count.
    NoGpuCount(Affected),
}

/// How many of a plan's choices a caveat is about.
#[derive(Clone, Copy)]
pub(crate) enum Affected {
    All,
    Only(usize),
}

impl Plan {
    /// What could make the best choice the wrong one.
    pub(crate) fn doubts_about_best<'a>(
        &self,
        dataset: &'a Dataset,
        requirements: &Requirements,
    ) -> Vec<Caveat<'a>> {
        let Some((best, rivals)) = self.choices.split_first() else { return Vec::new() };
        let rivals = rivals.iter().map(|choice| choice.row);
        let rivals = rivals.chain(self.near_misses.iter().map(|miss| miss.row)).collect();
        let thin_tails = (requirements.limits.iter())
            .filter_map(|limit| validity::thin_tail(dataset.row(best.row), limit.field));
        let findings = dataset.findings(best.row).into_iter().chain(thin_tails);
        let mut caveats = vec![
            Caveat::GpuCountMayBeWrong { winner: best.row, rivals },
            Caveat::FlawedBest(findings.map(|finding| finding.problem).collect()),
        ];
        caveats.extend(self.failed_repeat(dataset, best.row).map(Caveat::FailedRepeat));
        let unfinished = self.unfinished_rivals(dataset);
        caveats.extend((!unfinished.is_empty()).then_some(Caveat::UnfinishedRivals(unfinished)));
        let pooled = user_columns::pooled(dataset, &dataset.valid(&self.rows));
        caveats
            .extend(pooled.into_iter().map(|(column, values)| Caveat::Pooled { column, values }));
        caveats
    }

    fn failed_repeat(&self, dataset: &Dataset, best: RowId) -> Option<Problem> {
        let load = Load::of(dataset, best);
        let mut rows = self.rows.clone();
        let is_in_scenario = alike::in_scenario_of(dataset, best);
        let is_repeat = |row| is_in_scenario(row) && Load::of(dataset, row) == load;
        rows.retain(|&row| row == best || !dataset.is_valid(row) && is_repeat(row));
        let repeats = alike::deployments(dataset, &rows).into_iter().find(|r| r.contains(&best))?;
        Some(repeats.into_iter().find_map(|row| faults::failure(dataset, row))?.problem)
    }

    /// Where missing capacities, prices or GPU counts limit the ranking.
    pub(crate) fn gaps<'a>(
        &self,
        dataset: &'a Dataset,
        requirements: &Requirements,
    ) -> Vec<Caveat<'a>> {
        let mut caveats = Vec::new();
        if let Some(demand) = requirements.demand
            && let Some(affected) = self.affected(|choice| choice.fleet.is_none())
        {
            caveats.push(Caveat::NoFleet { demand, affected });
        }
        let unpriced = (self.choices.iter())
            .filter(|choice| choice.usd_per_gpu_hour.is_none() && choice.output_per_gpu.is_some())
            .map(|choice| dataset.row(choice.row).text(Field::Accelerator).unwrap_or_default());
        let unpriced = distinct(unpriced);
        let is_best_priced =
            self.choices.first().is_some_and(|best| best.usd_per_million_output_tokens.is_some());
        if is_best_priced && !unpriced.is_empty() {
            caveats.push(Caveat::Unpriced(unpriced));
        } else if unpriced.len() > 1 {
            caveats.push(Caveat::NoPrices);
        }
        let without_gpu_count = self.affected(|choice| choice.output_per_gpu.is_none());
        caveats.extend(without_gpu_count.map(Caveat::NoGpuCount));
        caveats
    }

    fn affected(&self, is_affected: fn(&Choice) -> bool) -> Option<Affected> {
        match self.choices.iter().filter(|choice| is_affected(choice)).count() {
            0 => None,
            all if all == self.choices.len() => Some(Affected::All),
            some => Some(Affected::Only(some)),
        }
    }
}

//! Says what could make a plan's ranking wrong or incomplete.

use std::collections::BTreeSet;

use crate::analysis::leaders::Leader;
use crate::analysis::plan::{Affected, Caveat, Plan, Requirements};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::table::group_by;

impl Plan {
    /// Returns a sentence for each thing that could make the best choice the wrong one.
    pub fn warnings(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let doubts = self.doubts_about_best(dataset, requirements).into_iter();
        doubts.flat_map(|caveat| sentences(dataset, caveat)).collect()
    }

    /// Returns the warnings, and says where missing prices, GPU counts or capacities limit the
    /// ranking.
    pub fn caveats(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let mut caveats = self.warnings(dataset, requirements);
        let gaps = self.gaps(dataset, requirements).into_iter();
        caveats.extend(gaps.flat_map(|caveat| sentences(dataset, caveat)));
        caveats
    }
}

impl Leader {
    /// Returns a sentence for each thing that could make the best deployment the wrong choice.
    pub fn warnings(&self, dataset: &Dataset) -> Vec<String> {
        self.plan.warnings(dataset, &self.requirements())
    }
}

fn sentences(dataset: &Dataset, caveat: Caveat) -> Vec<String> {
    let sentence = match caveat {
        Caveat::GpuCountMayBeWrong { winner, rivals } => {
            return Vec::from_iter(dataset.gpu_caveat(winner, &rivals));
        }
        Caveat::FlawedBest(problems) => {
            let reasons = group_by(problems.iter().map(|problem| problem.reason()), Clone::clone);
            return reasons.iter().map(|same| format!("About the best: {}", same[0])).collect();
        }
        Caveat::FailedRepeat(problem) => {
            format!("Another run of the best, at the same load, failed. {}", problem.reason())
        }
        Caveat::UnfinishedRivals(rows) => {
            let describe = |row| {
                format!("{} above {}", dataset.deployment_label(row), dataset.row(row).load())
            };
            let rivals = first_few(rows.into_iter().map(describe).collect());
            format!("A rival may do better at a load that was not measured: {rivals}.")
        }
        Caveat::Pooled { column, values } => format!(
            "Runs that differ in {column} ({}) are ranked as one deployment. Filter by that \
             column to keep them apart.",
            first_few(values.into_iter().map(str::to_owned).collect())
        ),
        Caveat::NoFleet { demand, affected } => {
            let which = match affected {
                Affected::All => String::new(),
                Affected::Only(count) => format!(" on {}", format::counted(count, "deployment")),
            };
            let (load, reason) = (demand.describe(), demand.unit.missing_figure());
            format!("No fleet can be sized for {load}{which}, because {reason}.")
        }
        Caveat::Unpriced(accelerators) => {
            let names = accelerators.iter().map(|name| name.unwrap_or("an unnamed accelerator"));
            let names = format::list(&Vec::from_iter(BTreeSet::from_iter(names)));
            format!(
                "There is no price for {names}. Deployments without a price come last, and may be cheaper."
            )
        }
        Caveat::NoPrices => {
            "Without prices this ranks by GPUs, though different GPUs cost different amounts."
                .to_owned()
        }
        Caveat::NoGpuCount(Affected::All) => {
            "No GPU count is known, so this ranks by total throughput.".to_owned()
        }
        Caveat::NoGpuCount(Affected::Only(count)) => {
            format!(
                "Ranked last for lack of a GPU count: {}.",
                format::counted(count, "deployment")
            )
        }
    };
    vec![sentence]
}

/// Lists names as in "a, b, c and 4 more".
fn first_few(mut names: Vec<String>) -> String {
    const MOST_NAMED: usize = 3;
    if let Some(more @ 1..) = names.len().checked_sub(MOST_NAMED) {
        names.truncate(MOST_NAMED);
        names.push(format!("{} more", format::count(more)));
    }
    format::list(&names)
}

//! Says what could make a plan's ranking wrong or incomplete.

use crate::analysis::plan::{Affected, Caveat, Plan, Requirements};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::table::distinct;
use crate::model::table::group_by;

impl Plan {
    /// Returns a sentence for each thing that could make the best choice the wrong one.
    pub fn warnings(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        word_caveats(dataset, self.doubts_about_best(dataset, requirements))
    }

    /// Returns the warnings, and says where missing prices, GPU counts or capacities limit the
    /// ranking.
    pub fn caveats(&self, dataset: &Dataset, requirements: &Requirements) -> Vec<String> {
        let gaps = word_caveats(dataset, self.gaps(dataset, requirements));
        [self.warnings(dataset, requirements), gaps].concat()
    }
}

pub(crate) fn word_caveats(dataset: &Dataset, caveats: Vec<Caveat>) -> Vec<String> {
    caveats.into_iter().flat_map(|caveat| sentences(dataset, caveat)).collect()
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
            let names = accelerators
                .iter()
                .map(|&name| if name.is_empty() { "an unnamed accelerator" } else { name });
            let names = format::list(&distinct(names));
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
pub(crate) fn first_few(mut names: Vec<String>) -> String {
    const MOST_NAMED: usize = 3;
    if let Some(more @ 1..) = names.len().checked_sub(MOST_NAMED) {
        names.truncate(MOST_NAMED);
        names.push(format!("{} more", format::count(more)));
    }
    format::list(&names)
}

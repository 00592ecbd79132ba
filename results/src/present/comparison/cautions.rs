//! Says what limits the trust in a comparison's figures.

use super::reasons::IF_ALONE;
use super::tables::describe_values;
use crate::analysis::compare::{Caution, Comparison, Matchup};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::group_by;

impl Matchup {
    /// Returns a sentence for each thing that limits the trust in the figures. Every caution of a
    /// compared row is among them.
    pub fn cautions(&self, dataset: &Dataset) -> Vec<String> {
        let cautions = self.find_cautions(dataset).into_iter();
        cautions.filter_map(|caution| describe(dataset, caution)).collect()
    }
}

impl Comparison {
    /// Returns one sentence to stand beside the verdict, if a compared row has a caution that can
    /// bend it. [`Matchup::cautions`] has the details.
    pub fn caution(&self, dataset: &Dataset) -> Option<String> {
        let problems = Vec::from_iter(
            self.matchups.iter().flat_map(|matchup| matchup.bending_problems(dataset)),
        );
        let kinds = group_by(&problems, |(_, problem)| problem.code());
        let titles: Vec<&str> = kinds.iter().map(|same| same[0].1.title()).collect();
        let runs = group_by(&problems, |(row, _)| *row).len();
        (runs > 0).then(|| {
            format!(
                "{} {} a caution that can bend this result: {}.",
                format::counted(runs, "compared run"),
                if runs == 1 { "has" } else { "have" },
                titles.join("; ")
            )
        })
    }
}

/// An inferred GPU count gets no sentence if most rivals have the same.
fn describe(dataset: &Dataset, caution: Caution) -> Option<String> {
    Some(match caution {
        Caution::FlawedRuns {
            is_baseline,
            example: (row, problem),
            runs,
            has_several_deployments,
        } => {
            let side = if is_baseline { "Baseline" } else { "Candidate" };
            let mut place = dataset.row(row).load();
            if has_several_deployments {
                place = format!("{} at {place}", dataset.deployment_label(row));
            }
            if runs > 1 {
                place += &format!(" (and {} like it)", format::counted(runs - 1, "run"));
            }
            format!("{side}, {place}: {}", problem.reason())
        }
        Caution::AcrossTools(tools) => {
            let tools = tools.map(|tools| describe_values(Field::SourceTool, tools).join(", "));
            format!(
                "This compares across tools ({} against {}). They choose their requests and \
                 windows differently, which can move figures by several percent.",
                tools.baseline, tools.candidate
            )
        }
        Caution::LengthsNotRecorded => {
            "The lengths asked for are not recorded, so the sides may have run different workloads."
                .to_owned()
        }
        Caution::GpuCountUnknown => {
            "One side's GPU count is unknown, so the sides may differ in size.".to_owned()
        }
        Caution::GpuCountInferred { winner, rivals } => dataset.gpu_caveat(winner, &rivals)?,
        Caution::ExcusedLoss(loss) => format!("{}. {IF_ALONE}.", loss.describe()),
    })
}

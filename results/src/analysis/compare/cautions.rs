//! What limits the trust in a comparison's figures.

use rustc_hash::FxHashSet;

use super::differences::distinct_values;
use super::{Comparison, Matchup, Method, Sides};
use crate::analysis::alike::{self, Load};
use crate::dataset::validity::{Problem, Status};
use crate::dataset::{Dataset, GpuSource};
use crate::model::format;
use crate::model::schema::Field;
use crate::model::sort::Sort;
use crate::model::table::{RowId, group_by};

impl Matchup {
    /// What limits the trust in its figures. Every caution of a compared row is among them.
    pub fn cautions(&self, dataset: &Dataset) -> Vec<String> {
        let compared = self.compared_rows(dataset);
        let mut cautions = of_rows(dataset, "Baseline", &compared.baseline);
        cautions.extend(of_rows(dataset, "Candidate", &compared.candidate));
        cautions.extend(across_tools(dataset, &self.rows));
        let row = dataset.row(self.rows.baseline[0]);
        if row.length(Field::Isl).is_none_or(|(_, is_exact)| !is_exact)
            && !row.has_prompts_from_file()
        {
            cautions.push("The lengths asked for are not recorded, so the sides may have run different workloads.".to_owned());
        }
        cautions.extend(self.doubt_about_gpus(dataset));
        cautions.extend(self.doubt_about_allowance());
        cautions
    }

    /// Whether a compared row has a caution that can bend this matchup's result.
    pub fn may_be_bent(&self, dataset: &Dataset) -> bool {
        !self.bending_problems(dataset).is_empty()
    }

    /// Whether a compared row's figures may be so far off that they pass for a gain.
    pub(super) fn may_fake_a_gain(&self, dataset: &Dataset) -> bool {
        self.bending_problems(dataset).iter().any(|(_, problem)| {
            matches!(
                problem,
                Problem::Freeze { .. } | Problem::Drift { .. } | Problem::UntimedTail { .. }
            )
        })
    }

    /// The rows on which the figures depend. Of a frontier, those are all the rows of the
    /// deployments that hold it: a disturbed run bends a frontier also by falling behind it.
    fn compared_rows(&self, dataset: &Dataset) -> Sides<Vec<RowId>> {
        let points = self.metrics.iter().flat_map(|metric| &metric.points);
        let in_points: FxHashSet<RowId> =
            points.flat_map(|point| point.rows.both()).flatten().copied().collect();
        self.rows.map(|rows| match self.method {
            Method::Paired => rows.iter().copied().filter(|row| in_points.contains(row)).collect(),
            Method::Frontier(_) => (alike::deployments(dataset, rows).into_iter())
                .filter(|rows| rows.iter().any(|row| in_points.contains(row)))
                .flatten()
                .collect(),
        })
    }

    fn bending_problems(&self, dataset: &Dataset) -> Vec<(RowId, Problem)> {
        let is_flagged = |&row: &RowId| dataset.status(row) == Status::Caution;
        if !self.rows.both().into_iter().flatten().any(is_flagged) {
            return Vec::new();
        }
        let Sides { baseline, candidate } = self.compared_rows(dataset);
        let mut problems = problems(dataset, &[baseline, candidate].concat());
        problems.retain(|(_, problem)| self.can_be_bent_by(problem));
        problems
    }

    /// Only the problems known to be harmless are listed, so that a new one is shown by default.
    fn can_be_bent_by(&self, problem: &Problem) -> bool {
        match problem {
            // Both sides are simulated or neither is, and an unknown GPU count enters no figure.
            Problem::Simulated | Problem::GpuCountUnknown => false,
            Problem::ThinTail { field, .. } => {
                self.metrics.iter().any(|metric| metric.field == *field && metric.mean.decides)
            }
            _ => true,
        }
    }

    fn doubt_about_gpus(&self, dataset: &Dataset) -> Option<String> {
        let metric = &self.metrics[0];
        if metric.field != Field::OutputPerGpu {
            let is_known =
                self.rows.map(|rows| dataset.row(rows[0]).number(Field::GpuCount).is_some());
            return (is_known.baseline != is_known.candidate).then(|| {
                "One side's GPU count is unknown, so the sides may differ in size.".to_owned()
            });
        }
        let points = || metric.points.iter();
        let baseline: Vec<RowId> = points().flat_map(|point| point.rows.baseline.clone()).collect();
        let candidate = points().flat_map(|point| point.rows.candidate.clone()).collect();
        let (ahead, behind) =
            if metric.mean.is_worse { (baseline, candidate) } else { (candidate, baseline) };
        let inferred = ahead.iter().find(|&&row| dataset.gpu_source(row) == GpuSource::Inferred)?;
        dataset.gpu_caveat(*inferred, &behind)
    }
}

impl Comparison {
    /// One sentence to stand beside the verdict, if a compared row has a caution that can bend it.
    /// [`Matchup::cautions`] has the details.
    pub fn caution(&self, dataset: &Dataset) -> Option<String> {
        let problems: Vec<(RowId, Problem)> =
            self.matchups.iter().flat_map(|matchup| matchup.bending_problems(dataset)).collect();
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

/// Every problem of these valid rows, by rising load.
fn problems(dataset: &Dataset, rows: &[RowId]) -> Vec<(RowId, Problem)> {
    let mut flagged = rows.to_vec();
    flagged.retain(|&row| dataset.status(row) == Status::Caution);
    flagged.order_by_key(|&row| Load::of(dataset, row));
    let of_row = |row| dataset.findings(row).into_iter().map(move |finding| (row, finding.problem));
    flagged.into_iter().flat_map(of_row).collect()
}

/// A line for each kind of problem that one side's rows have.
fn of_rows(dataset: &Dataset, side: &str, rows: &[RowId]) -> Vec<String> {
    let has_several_deployments =
        rows.iter().any(|&row| dataset.deployment_id(row) != dataset.deployment_id(rows[0]));
    let line = |same: &Vec<(RowId, Problem)>| {
        let (row, problem) = &same[0];
        let mut place = dataset.row(*row).load();
        if has_several_deployments {
            place = format!("{} at {place}", dataset.deployment_label(*row));
        }
        if let more @ 1.. = group_by(same, |(row, _)| *row).len() - 1 {
            place += &format!(" (and {} like it)", format::counted(more, "run"));
        }
        format!("{side}, {place}: {}", problem.reason())
    };
    group_by(problems(dataset, rows), |(_, problem)| problem.code()).iter().map(line).collect()
}

fn across_tools(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<String> {
    let tools = rows.map(|rows| {
        let mut tools = distinct_values(dataset, rows, Field::SourceTool);
        // Two versions of one tool count as the same tool.
        tools.iter_mut().for_each(|tool| {
            tool.truncate(tool.find(|c: char| c.is_ascii_digit()).unwrap_or(tool.len()))
        });
        tools.dedup();
        tools.iter().map(|tool| tool.trim()).collect::<Vec<_>>().join(", ")
    });
    (tools.baseline != tools.candidate).then(|| format!("This compares across tools ({} against {}). They choose their requests and windows differently, which can move figures by several percent.", tools.baseline, tools.candidate))
}

//! What limits the trust in a comparison's figures.

use rustc_hash::FxHashSet;

use super::differences::distinct_values;
use super::{Evidence, Matchup, Method, SettingValue, Sides};
use crate::analysis::alike;
use crate::dataset::validity::{Problem, Status};
use crate::dataset::{Dataset, GpuSource};
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// Something that limits the trust in a matchup's figures.
pub(crate) enum Caution<'a> {
    /// Some compared rows of one side have one kind of problem.
    FlawedRuns {
        is_baseline: bool,
        /// The one at the lowest load, and its problem.
        example: (RowId, Problem),
        runs: usize,
        /// Whether the side has several deployments, so that a load alone doesn't identify a run.
        has_several_deployments: bool,
    },
    /// The sides were measured with these different tools.
    AcrossTools(Sides<Vec<SettingValue>>),
    LengthsNotRecorded,
    /// One side knows its GPU count, and the other doesn't.
    GpuCountUnknown,
    /// The side that is ahead per GPU has a row whose GPU count is only inferred.
    GpuCountInferred {
        winner: RowId,
        rivals: Vec<RowId>,
    },
    /// This loss would be a regression if the matchup were judged alone.
    ExcusedLoss(Evidence<'a>),
}

impl Matchup {
    /// Every caution of a compared row is among these.
    pub(crate) fn find_cautions(&self, dataset: &Dataset) -> Vec<Caution<'_>> {
        let compared = self.compared_rows(dataset);
        let mut cautions = flawed_runs(dataset, &compared.baseline, true);
        cautions.extend(flawed_runs(dataset, &compared.candidate, false));
        cautions.extend(across_tools(dataset, &self.rows));
        let row = dataset.row(self.rows.baseline[0]);
        if row.length(Field::Isl).is_none_or(|(_, is_exact)| !is_exact)
            && !row.has_prompts_from_file()
        {
            cautions.push(Caution::LengthsNotRecorded);
        }
        cautions.extend(self.doubt_about_gpus(dataset));
        cautions.extend(self.strongest_loss_if_alone().map(Caution::ExcusedLoss));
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

    /// The problems of compared rows that can bend this matchup's result.
    pub(crate) fn bending_problems(&self, dataset: &Dataset) -> Vec<(RowId, Problem)> {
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

    fn doubt_about_gpus(&self, dataset: &Dataset) -> Option<Caution<'static>> {
        let metric = &self.metrics[0];
        if ![Field::OutputPerGpu, Field::TotalPerGpu].contains(&metric.field) {
            let is_known =
                self.rows.map(|rows| dataset.row(rows[0]).number(Field::GpuCount).is_some());
            return (is_known.baseline != is_known.candidate).then_some(Caution::GpuCountUnknown);
        }
        let points = || metric.points.iter();
        let baseline: Vec<RowId> = points().flat_map(|point| point.rows.baseline.clone()).collect();
        let candidate = points().flat_map(|point| point.rows.candidate.clone()).collect();
        let (ahead, behind) =
            if metric.mean.is_worse { (baseline, candidate) } else { (candidate, baseline) };
        let inferred = ahead.iter().find(|&&row| dataset.gpu_source(row) == GpuSource::Inferred)?;
        Some(Caution::GpuCountInferred { winner: *inferred, rivals: behind })
    }
}

/// Every problem of these valid rows, by rising load.
fn problems(dataset: &Dataset, rows: &[RowId]) -> Vec<(RowId, Problem)> {
    let mut flagged = rows.to_vec();
    flagged.retain(|&row| dataset.status(row) == Status::Caution);
    dataset.sort_by_load(&mut flagged);
    let of_row = |row| dataset.findings(row).into_iter().map(move |finding| (row, finding.problem));
    flagged.into_iter().flat_map(of_row).collect()
}

/// A caution for each kind of problem that one side's rows have.
fn flawed_runs(dataset: &Dataset, rows: &[RowId], is_baseline: bool) -> Vec<Caution<'static>> {
    let has_several_deployments =
        rows.iter().any(|&row| dataset.deployment_id(row) != dataset.deployment_id(rows[0]));
    let caution = |mut same: Vec<(RowId, Problem)>| Caution::FlawedRuns {
        is_baseline,
        runs: group_by(&same, |(row, _)| *row).len(),
        example: same.swap_remove(0),
        has_several_deployments,
    };
    let kinds = group_by(problems(dataset, rows), |(_, problem)| problem.code());
    kinds.into_iter().map(caution).collect()
}

fn across_tools(dataset: &Dataset, rows: &Sides<Vec<RowId>>) -> Option<Caution<'static>> {
    let tools = rows.map(|rows| {
        let mut tools = distinct_values(dataset, rows, Field::SourceTool);
        // Two versions of one tool count as the same tool.
        for tool in &mut tools {
            if let SettingValue::Stated(name) = tool {
                let version = name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len());
                *name = name[..version].trim().to_owned();
            }
        }
        tools.dedup();
        tools
    });
    (tools.baseline != tools.candidate).then_some(Caution::AcrossTools(tools))
}

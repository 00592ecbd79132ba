//! The jobs of Trends.

use serde::{Deserialize, Serialize};
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::Verdict;
use servescope_results::analysis::history::{Request, Trends, VerdictCell, VerdictsQuery};
use servescope_results::analysis::timeline::{TimelineQuery, Timelines};
use servescope_results::{Dataset, Field, RowId};

use super::{Job, ROWS_FITTED_IN_A_FRAME, ROWS_IN_A_FRAME};
use crate::data::Results;

/// Finds the changes of each series.
#[derive(Serialize, Deserialize)]
pub struct ByDate;

impl Job for ByDate {
    const NAME: &str = "by date";
    type Output = Timelines;

    fn run(&self, data: &Results, rows: &[RowId]) -> Timelines {
        TimelineQuery::default().answer(&data.dataset, rows)
    }

    fn most_rows_on_page(&self) -> usize {
        ROWS_IN_A_FRAME
    }
}

/// Charts a metric over one backend's versions.
#[derive(Serialize, Deserialize)]
pub struct ByVersion {
    pub query: VerdictsQuery,
    pub metric: Field,
    pub most_charts: usize,
}

#[derive(Serialize, Deserialize)]
pub struct VersionHistory {
    pub backend: String,
    /// Every backend that could be chosen.
    pub backends: Vec<String>,
    pub trends: Trends,
}

impl Job for ByVersion {
    const NAME: &str = "by version";
    type Output = Option<VersionHistory>;

    fn run(&self, Results { dataset, .. }: &Results, rows: &[RowId]) -> Self::Output {
        let verdicts = self.query.answer(dataset, rows)?;
        let trends = verdicts.history.trend_charts(dataset, self.metric, self.most_charts);
        Some(VersionHistory {
            backend: verdicts.history.backend,
            backends: verdicts.backends,
            trends,
        })
    }

    fn most_rows_on_page(&self) -> usize {
        ROWS_IN_A_FRAME
    }
}

/// Judges each of a backend's newest versions under each workload.
#[derive(Serialize, Deserialize)]
pub struct Judging(pub VerdictsQuery);

#[derive(Serialize, Deserialize)]
pub struct VerdictTable {
    pub backend: String,
    pub workloads: Vec<String>,
    /// Each version's label, with a cell for each workload.
    pub lines: Vec<(String, Vec<Brief>)>,
    pub further_workloads: usize,
    pub has_older_versions: bool,
}

/// What a cell says. The comparison behind it would take longer to send than to draw.
#[derive(Serialize, Deserialize)]
pub enum Brief {
    NotCompared(String),
    Compared {
        request: Request,
        verdict: Verdict,
        words: String,
        has_caution: bool,
        remarks: Vec<String>,
    },
}

impl Brief {
    fn of(dataset: &Dataset, cell: VerdictCell) -> Self {
        let (request, comparison) = match cell {
            VerdictCell::NotRun => return Self::NotCompared("not run".to_owned()),
            VerdictCell::FirstMeasured => return Self::NotCompared("first measured".to_owned()),
            VerdictCell::Compared { request, comparison } => (request, comparison),
        };
        let remarks = [
            Some(format!("vs {}", comparison.question.baseline)),
            comparison.precision_note().map(|_| "precision differs".to_owned()),
            comparison.brief_coverage(),
        ];
        Self::Compared {
            request,
            verdict: comparison.verdict,
            words: comparison.brief(),
            has_caution: comparison.caution(dataset).is_some(),
            remarks: remarks.into_iter().flatten().collect(),
        }
    }
}

impl Job for Judging {
    const NAME: &str = "judging";
    type Output = Option<VerdictTable>;

    fn run(&self, Results { dataset, .. }: &Results, rows: &[RowId]) -> Self::Output {
        let verdicts = self.0.answer(dataset, rows)?;
        let line = |&version: &usize| {
            let cells = verdicts.workloads.iter().map(|name| verdicts.cell(dataset, version, name));
            let label = verdicts.history.versions[version].label.clone();
            (label, cells.map(|cell| Brief::of(dataset, cell)).collect())
        };
        Some(VerdictTable {
            lines: verdicts.versions.iter().map(line).collect(),
            backend: verdicts.history.backend,
            workloads: verdicts.workloads,
            further_workloads: verdicts.further_workloads,
            has_older_versions: verdicts.has_older_versions,
        })
    }

    fn most_rows_on_page(&self) -> usize {
        ROWS_FITTED_IN_A_FRAME
    }
}

//! The job behind the cards of Overview that depend on no choice but the filter.

use serde::{Deserialize, Serialize};
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::{Comparison, Verdict};
use servescope_results::analysis::history::{NewestQuery, NewestRelease, NewestReleases, Request};
use servescope_results::analysis::timeline::{TimelineQuery, Timelines};
use servescope_results::analysis::trust::{Trust, TrustQuery};
use servescope_results::{Dataset, RowId};

use super::{Job, ROWS_FITTED_IN_A_FRAME};
use crate::data::Results;

#[derive(Serialize, Deserialize)]
pub struct Background;

#[derive(Serialize, Deserialize)]
pub struct Findings {
    pub trust: Trust,
    pub releases: Vec<Release>,
    /// The names of the newest releases that nothing earlier compares with.
    pub first_measured: Vec<String>,
    pub timelines: Timelines,
}

/// What is said of a backend's newest version. Its comparisons would take longer to send than to draw.
#[derive(Serialize, Deserialize)]
pub struct Release {
    pub name: String,
    pub backend: String,
    pub request: Request,
    pub verdict: Verdict,
    pub by_baseline: Vec<Outcome>,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub baseline: String,
    pub verdict: Verdict,
    pub words: String,
    pub caution: Option<String>,
    pub coverage: Option<String>,
}

impl Release {
    fn of(dataset: &Dataset, NewestRelease { name, backend, changes }: NewestRelease) -> Self {
        let outcome = |comparison: &Comparison| Outcome {
            baseline: comparison.question.baseline.clone(),
            verdict: comparison.verdict,
            words: comparison.plain_words(),
            caution: comparison.caution(dataset),
            coverage: comparison.coverage(),
        };
        let by_baseline = changes.by_baseline().into_iter().map(outcome).collect();
        Self { name, backend, request: changes.request(), verdict: changes.verdict(), by_baseline }
    }
}

impl Job for Background {
    const NAME: &str = "background";
    type Output = Findings;

    fn run(&self, Results { dataset, .. }: &Results, rows: &[RowId]) -> Findings {
        let NewestReleases { compared, first_measured } = NewestQuery.answer(dataset, rows);
        Findings {
            trust: TrustQuery.answer(dataset, rows),
            releases: compared.into_iter().map(|release| Release::of(dataset, release)).collect(),
            first_measured,
            timelines: TimelineQuery::default().answer(dataset, rows),
        }
    }

    fn most_rows_on_page(&self) -> usize {
        ROWS_FITTED_IN_A_FRAME
    }
}

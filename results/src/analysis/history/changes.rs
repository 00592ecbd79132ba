//! What changed in a version: each model, workload, accelerator and load against the last release
//! that ran it.

use serde::{Deserialize, Serialize};

use super::baselines::Search;
use super::{History, Request, histories};
use crate::analysis::Query;
use crate::analysis::alike::{Accelerators, Sides};
use crate::analysis::compare::{self, Comparison, Question, Verdict};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// One version against every earlier release that was the last to run something of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Changes {
    /// A comparison for each baseline, newest first. Never empty.
    parts: Vec<Comparison>,
}

impl Changes {
    /// `versions` are the places of one label in the histories that have it. `template` gives the
    /// candidate's name and what decides. `rows` are searched for failures of unknown version.
    pub(super) fn of(
        dataset: &Dataset,
        rows: &[RowId],
        versions: &[(&History, usize)],
        workload: Option<&str>,
        template: &Question,
    ) -> Option<Self> {
        let mut found: Vec<(&str, Sides<Vec<RowId>>)> = Vec::new();
        let mut first_measured: Vec<RowId> = Vec::new();
        for &(history, index) in versions {
            let sides = Search::new(dataset, history, index, workload).sides();
            if sides.is_empty() {
                first_measured.extend(&history.versions[index].rows);
            }
            found.extend(sides.into_iter().map(|(at, rows)| (&*history.versions[at].label, rows)));
        }
        found.first_mut()?.1.candidate.extend(first_measured);

        let part = |same_label: Vec<(&str, Sides<Vec<RowId>>)>| {
            let question = Question { baseline: same_label[0].0.to_owned(), ..template.clone() };
            (question, Sides::joined(same_label.iter().map(|(_, rows)| rows)))
        };
        let parts = group_by(found, |(label, _)| *label).into_iter().map(part).collect();
        Some(Self {
            parts: compare::compare_together(dataset, rows, parts, Accelerators::KeptApart),
        })
    }

    /// Returns a comparison for each baseline, with the gravest verdict first.
    pub fn by_baseline(&self) -> Vec<&Comparison> {
        let mut parts = Vec::from_iter(&self.parts);
        parts.sort_by_key(|part| part.verdict.urgency());
        parts
    }

    /// Returns the verdict over all baselines.
    pub fn verdict(&self) -> Verdict {
        let has_gaps = self.parts.iter().any(Comparison::has_gaps);
        let have_fallen = self.parts.iter().any(|part| part.quality.has_fallen());
        Verdict::combine(self.parts.iter().map(|part| part.verdict))
            .unless_answers_fell(have_fallen)
            .despite_gaps(has_gaps)
    }

    /// Returns the request that gives this comparison again, among the rows of the same backend and
    /// workloads. It names its baseline if one release ran all that the candidate did.
    pub fn request(&self) -> Request {
        let Question { by, baseline, candidate, .. } = &self.parts[0].question;
        let is_only_baseline = self.parts.len() == 1 && !self.parts[0].lacks_a_baseline();
        Request::new(by, is_only_baseline.then_some(baseline), candidate)
    }

    /// Joins the parts into one comparison. Its question's baseline lists the releases, newest
    /// first, and [`Comparison::baseline_of`] gives each matchup's.
    pub fn into_comparison(mut self) -> Comparison {
        let verdict = self.verdict();
        let labels = Vec::from_iter(self.parts.iter().map(|part| &part.question.baseline));
        let baseline = format::list(&labels);
        let mut whole = self.parts.remove(0);
        for part in self.parts {
            whole.matchups.extend(part.matchups);
            whole.failures.extend(part.failures);
            whole.quality.extend(part.quality);
            whole.unpartnered.extend(part.unpartnered);
            whole.uncompared_metrics.extend(part.uncompared_metrics);
        }
        let is_uncompared = |field: &Field| whole.uncompared_metrics.contains(field);
        whole.uncompared_metrics = Field::ALL.iter().copied().filter(is_uncompared).collect();
        Comparison { question: Question { baseline, ..whole.question }, verdict, ..whole }
    }
}

impl History {
    /// Finds what changed in the version at `index`, under one workload or all. Returns `None` if
    /// no earlier release ran anything of it.
    pub fn changes(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<Changes> {
        Changes::of(dataset, &[], &[(self, index)], workload, &self.question_about(index))
    }

    /// Returns [`Self::changes`] as one comparison.
    pub fn change(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<Comparison> {
        self.changes(dataset, index, workload).map(Changes::into_comparison)
    }

    fn question_about(&self, index: usize) -> Question {
        Question::new(Field::Version.key(), "", &self.versions[index].label)
    }
}

/// Asks what changed in each backend's newest release.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NewestQuery;

/// The newest release of each backend that has versions.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct NewestReleases {
    /// The releases that could be compared with an earlier one.
    pub compared: Vec<NewestRelease>,
    /// The names of the releases for which no earlier one was measured alike.
    pub first_measured: Vec<String>,
}

/// One backend's newest release, and what changed in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewestRelease {
    /// The backend's name, which is empty if it is not recorded.
    pub backend: String,
    /// The version's label, after the backend's name if the label doesn't say that.
    pub name: String,
    /// The comparisons with earlier releases.
    pub changes: Changes,
}

impl NewestReleases {
    /// Whether no row names a version.
    pub fn is_empty(&self) -> bool {
        self.compared.is_empty() && self.first_measured.is_empty()
    }
}

impl Query for NewestQuery {
    type Answer = NewestReleases;

    fn answer(&self, dataset: &Dataset, rows: &[RowId]) -> NewestReleases {
        let backends = dataset.labels_of(Field::Backend);
        let mut all_failed = rows.to_vec();
        all_failed.retain(|&row| dataset.row(row).is_failed_deployment());
        let mut releases = NewestReleases::default();
        for history in histories(dataset, rows) {
            let index = history.newest();
            let (backend, name) = (history.backend.clone(), history.name(index));
            let mut failed = all_failed.clone();
            failed.retain(|&row| backends.name(row) == backend);
            let question = history.question_about(index);
            match Changes::of(dataset, &failed, &[(&history, index)], None, &question) {
                Some(changes) => releases.compared.push(NewestRelease { backend, name, changes }),
                None => releases.first_measured.push(name),
            }
        }
        releases
    }
}

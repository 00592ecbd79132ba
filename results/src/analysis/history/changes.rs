//! What changed in a version: each model, workload, accelerator and load against the last release
//! that ran it.

use super::baselines::Search;
use super::{History, Request, histories};
use crate::analysis::alike::{Accelerators, Sides};
use crate::analysis::compare::{self, Comparison, Question, Verdict};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::schema::Field;
use crate::model::sort::Sort;
use crate::model::table::{RowId, group_by};

/// One version against every earlier release that was the last to run something of it.
#[derive(Clone, Debug)]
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

    /// A comparison for each baseline, the gravest verdict first.
    pub fn by_baseline(&self) -> Vec<&Comparison> {
        let mut parts = Vec::from_iter(&self.parts);
        parts.order_by_key(|part| part.verdict.urgency());
        parts
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::combine(self.parts.iter().map(|part| part.verdict))
    }

    /// The request that gives this comparison again, among the rows of the same backend and
    /// workloads. It names its baseline if one release ran all that the candidate did.
    pub fn request(&self) -> Request {
        let Question { by, baseline, candidate, .. } = &self.parts[0].question;
        let is_only_baseline = self.parts.len() == 1 && !self.parts[0].lacks_a_baseline();
        Request::new(by, is_only_baseline.then_some(baseline), candidate)
    }

    /// All of it as one comparison. Its question's baseline lists the releases, newest first, and
    /// [`Comparison::baseline_of`] gives each matchup's.
    pub fn into_comparison(mut self) -> Comparison {
        let verdict = self.verdict();
        let labels = Vec::from_iter(self.parts.iter().map(|part| &part.question.baseline));
        let baseline = format::list(&labels);
        let mut whole = self.parts.remove(0);
        for part in self.parts {
            whole.matchups.extend(part.matchups);
            whole.failures.extend(part.failures);
            whole.unpartnered.extend(part.unpartnered);
            whole.uncompared_metrics.extend(part.uncompared_metrics);
        }
        whole.uncompared_metrics.sort_unstable();
        whole.uncompared_metrics.dedup();
        Comparison { question: Question { baseline, ..whole.question }, verdict, ..whole }
    }
}

impl History {
    /// What changed in the version at `index`, under one workload or all. `None` if no earlier
    /// release ran anything of it.
    pub fn changes(
        &self,
        dataset: &Dataset,
        index: usize,
        workload: Option<&str>,
    ) -> Option<Changes> {
        Changes::of(dataset, &[], &[(self, index)], workload, &self.question_about(index))
    }

    /// [`Self::changes`] as one comparison.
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

/// One backend's newest release.
#[derive(Clone, Debug)]
pub struct Newest {
    pub backend: String,
    /// The version's label, after the backend's name if the label doesn't say that.
    pub name: String,
    /// `None` if no earlier release ran anything of it.
    pub changes: Option<Changes>,
}

/// What changed in each backend's newest release.
pub fn newest_releases(dataset: &Dataset, rows: &[RowId]) -> Vec<Newest> {
    let backends = dataset.labels_of(Field::Backend);
    let mut failed = rows.to_vec();
    failed.retain(|&row| dataset.row(row).is_failed_deployment());
    let newest = |history: &History| {
        let (index, backend) = (history.newest(), &history.backend);
        let failed =
            Vec::from_iter(failed.iter().copied().filter(|&row| backends.name(row) == backend));
        let question = history.question_about(index);
        Newest {
            backend: backend.clone(),
            name: history.name(index),
            changes: Changes::of(dataset, &failed, &[(history, index)], None, &question),
        }
    };
    histories(dataset, rows).iter().map(newest).collect()
}

//! Which of a deployment's graded runs say how good its answers are now.

use rustc_hash::FxHashSet;

use super::Dataset;
use super::validity::Problem;
use crate::model::load::Load;
use crate::model::quality::Score;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// Two scores of one deployment that lie further apart show that it has changed.
const STANDARD_DEVIATIONS: f64 = 2.5;

impl Dataset {
    /// Whether any row says how good its answers were.
    pub fn has_scores(&self) -> bool {
        [Field::QualityScore, Field::EvalScore]
            .iter()
            .any(|&field| !self.table.column(field).is_empty())
    }

    /// Whether the row has a score that counts. A run that says little about speed still says how
    /// good the answers were, unless it was set aside.
    pub(crate) fn has_usable_score(&self, row: RowId) -> bool {
        [Field::QualityScore, Field::EvalScore]
            .iter()
            .any(|&field| self.row(row).number(field).is_some())
            && !self.is_set_aside(row)
    }

    /// Whether the run was asked questions, and answered too few of them for a score.
    pub(crate) fn has_failed_its_questions(&self, row: RowId) -> bool {
        self.row(row).number(Field::Unanswered) > Some(0.0)
            && self.row(row).number(Field::QualityScore).is_none()
            && !self.is_set_aside(row)
    }

    /// The lowest score of the valid repeats of `row` that are among `rows`, and were graded.
    pub(crate) fn lowest_score(&self, row: RowId, rows: &[RowId], field: Field) -> Option<f64> {
        let score = |&other: &RowId| {
            let score = self.row(other).number(field)?;
            (self.is_valid(other) && self.place_of(other) == self.place_of(row)).then_some(score)
        };
        rows.iter().filter_map(score).reduce(f64::min)
    }

    /// Those of `rows` whose load was graded again later, with a clearly different score.
    pub(crate) fn with_outdated_answers(&self, rows: &[RowId]) -> FxHashSet<RowId> {
        let score = |row: RowId| Score::own(self.row(row));
        let outdated = |repeats: Vec<RowId>| {
            let newest = self.of_newest_run(&repeats);
            let differs = |old: RowId, new: RowId| {
                score(old).zip(score(new)).is_some_and(|(old, new)| {
                    old.name == new.name
                        && (old.share - new.share).abs()
                            > STANDARD_DEVIATIONS * old.error_against(&new)
                })
            };
            repeats.into_iter().filter(move |&old| newest.iter().all(|&new| differs(old, new)))
        };
        self.graded_repeats(rows.iter().copied()).into_iter().flat_map(outdated).collect()
    }

    /// The newest graded run of each deployment, workload and load. A fault that was mended since
    /// is not held against a deployment.
    pub(super) fn last_graded(&self) -> Vec<RowId> {
        let repeats = self.graded_repeats(self.table.row_ids());
        repeats.iter().flat_map(|repeats| self.of_newest_run(repeats)).collect()
    }

    fn graded_repeats(&self, rows: impl Iterator<Item = RowId>) -> Vec<Vec<RowId>> {
        if !self.has_scores() {
            return Vec::new();
        }
        group_by(rows.filter(|&row| self.has_usable_score(row)), |&row| self.place_of(row))
    }

    /// A run's own repeats stay together, so that a fault that comes and goes is not taken as mended.
    fn of_newest_run(&self, repeats: &[RowId]) -> Vec<RowId> {
        let rows = || repeats.iter().map(|&row| self.row(row));
        let Some(newest) = rows().max_by_key(|row| row.started_at()) else { return Vec::new() };
        let run = newest.text(Field::RunId);
        let of_run = rows().filter(|row| {
            row.started_at() == newest.started_at()
                || (run.is_some() && row.text(Field::RunId) == run)
        });
        of_run.map(|row| row.id).collect()
    }

    fn place_of(&self, row: RowId) -> impl Clone + Eq + std::hash::Hash {
        let workload = self.labels_of(Field::WorkloadName).code(row);
        (self.deployment_id(row), workload, Load::of(self, row))
    }

    fn is_set_aside(&self, row: RowId) -> bool {
        !self.is_valid(row)
            && self.findings(row).iter().any(|finding| {
                matches!(
                    finding.problem,
                    Problem::Excluded { .. } | Problem::Superseded | Problem::UnattachedScore
                )
            })
    }
}

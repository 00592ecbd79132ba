//! Finds the deployments whose answers are broken, so that no ranking calls them best.

use rustc_hash::FxHashMap;

use super::Dataset;
use super::validity::{BROKEN_ANSWERS_PERCENT, Problem};
use crate::model::load::Load;
use crate::model::quality::Score;
use crate::model::schema::Field;
use crate::model::table::{RowId, group_by};

/// A smaller loss may be a price worth paying, which is for the user's own limit to say.
const LEAST_LOSS: f64 = 0.10;
/// A deployment's worst load is held against the best of many rivals, so chance gets a wide berth.
const STANDARD_DEVIATIONS: f64 = 3.3;

/// Why a deployment's answers count as broken.
#[derive(Clone, Debug, PartialEq)]
pub enum Damage {
    /// Too many answers in this run were empty, looping or garbled.
    Degenerate(RowId),
    /// A run scored far below another deployment of its model, on the same questions.
    FarBelow {
        /// The run.
        row: RowId,
        /// Its score.
        score: Score,
        /// A run of the deployment that scores best.
        rival: RowId,
        /// That deployment's mean score.
        best: f64,
    },
}

/// By deployment.
pub(super) type Index = FxHashMap<u32, Damage>;

impl Dataset {
    /// Returns what is wrong with the answers of the row's deployment, under any workload or load.
    pub fn damage(&self, row: RowId) -> Option<&Damage> {
        self.damage.get_or_init(|| self.find_damage()).get(&self.deployment_id(row))
    }

    /// Whether any row says how good its answers were.
    pub fn has_scores(&self) -> bool {
        [Field::QualityScore, Field::EvalScore]
            .iter()
            .any(|&field| !self.table.column(field).is_empty())
    }

    fn find_damage(&self) -> Index {
        let (mut index, rows) = (Index::default(), self.last_graded());
        let scores = rows
            .iter()
            .flat_map(|&row| Score::all_of(self.row(row)).into_iter().map(move |it| (row, it)));
        let contest = |(row, score): &(RowId, Score)| {
            let row = self.row(*row);
            (row.text(Field::Model), row.is_set(Field::Simulated), score.name.clone())
        };
        for rivals in group_by(scores, contest) {
            let mean = |own: Vec<&(RowId, Score)>| {
                let share =
                    own.iter().map(|(_, score)| score.share).sum::<f64>() / own.len() as f64;
                (own[0].0, Score { share, ..own[0].1.clone() })
            };
            let means =
                group_by(&rivals, |(row, _)| self.deployment_id(*row)).into_iter().map(mean);
            let Some((rival, best)) = means.max_by(|a, b| a.1.share.total_cmp(&b.1.share)) else {
                continue;
            };
            for (row, score) in rivals {
                if best.share - score.share
                    > LEAST_LOSS.max(STANDARD_DEVIATIONS * score.error_against(&best))
                {
                    let damage = Damage::FarBelow { row, score, rival, best: best.share };
                    index.entry(self.deployment_id(row)).or_insert(damage);
                }
            }
        }
        let is_broken =
            |&row: &RowId| self.row(row).number(Field::Degenerate) >= Some(BROKEN_ANSWERS_PERCENT);
        let broken = rows.into_iter().filter(is_broken);
        index.extend(broken.map(|row| (self.deployment_id(row), Damage::Degenerate(row))));
        index
    }

    /// The newest graded run of each deployment, workload and load. A fault that was mended since
    /// is not held against a deployment.
    fn last_graded(&self) -> Vec<RowId> {
        if !self.has_scores() {
            return Vec::new();
        }
        let graded = self.table.row_ids().filter(|&row| self.has_usable_score(row));
        let workloads = self.labels_of(Field::WorkloadName);
        let place =
            |&row: &RowId| (self.deployment_id(row), workloads.code(row), Load::of(self, row));
        let newest = |mut rows: Vec<RowId>| {
            let last = rows.iter().map(|&row| self.row(row).started_at()).max().flatten();
            rows.retain(|&row| self.row(row).started_at() == last);
            rows
        };
        group_by(graded, place).into_iter().flat_map(newest).collect()
    }

    /// Whether the row has a score that counts. A run that says little about speed still says how
    /// good the answers were, unless it was set aside.
    pub(crate) fn has_usable_score(&self, row: RowId) -> bool {
        let is_set_aside = || {
            self.findings(row).iter().any(|finding| {
                matches!(
                    finding.problem,
                    Problem::Excluded { .. } | Problem::Superseded | Problem::UnattachedScore
                )
            })
        };
        [Field::QualityScore, Field::EvalScore]
            .iter()
            .any(|&field| self.row(row).number(field).is_some())
            && (self.is_valid(row) || !is_set_aside())
    }
}

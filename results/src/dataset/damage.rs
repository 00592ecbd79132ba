//! Finds the deployments whose answers are broken, so that no ranking calls them best.

use rustc_hash::FxHashMap;

use super::Dataset;
use super::validity::BROKEN_ANSWERS_PERCENT;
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
            let mean = |own: Vec<&(RowId, Score)>| Some((own[0].0, Score::mean(&own)?));
            let means =
                group_by(&rivals, |(row, _)| self.deployment_id(*row)).into_iter().filter_map(mean);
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
}

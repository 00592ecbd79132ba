//! What becomes of the rows that an edit of the campaign has left behind. Under their old label, a
//! comparison would take them for the new rows' equals, and they could hide a regression.

use std::collections::HashSet;

use servescope_results::model::schema::{Kind, Role};
use servescope_results::model::table::Column;
use servescope_results::{Field, Row, Table, Value};

use super::round::Round;
use super::{Campaign, Event, Events};

/// Tells the rows of a campaign as it is now from those of its earlier forms.
pub struct Edits {
    /// The resume keys of its jobs.
    keys: HashSet<String>,
    /// With `--append`, rows of other keys are another campaign's.
    keeps_others: bool,
    pub round: Round,
}

/// Another value in one of these makes another deployment, whose rows are as true as before.
const LAYOUT: [Field; 7] = [
    Field::Tp,
    Field::Pp,
    Field::Dp,
    Field::Pcp,
    Field::AttentionDp,
    Field::Gpus,
    Field::Precision,
];

/// Whether a row of a present job takes the place of one that an edit has left behind.
fn replaces(new: Row, old: Row) -> bool {
    let is_same = |field: Field| new.value(field) == old.value(field);
    let may_be_same =
        |field: Field| is_same(field) || new.value(field).is_null() || old.value(field).is_null();
    let is_open_loop = |row: Row| row.number(Field::RequestRate).is_some();
    let started =
        |row: Row| if let Value::Time(time) = row.value(Field::StartedAt) { time } else { 0 };
    // One that is marked is coming back, as its edit is undone.
    let is_newer = started(new) > started(old) || new.is_set(Field::Superseded);
    let is_same_work =
        is_open_loop(new) == is_open_loop(old) && Field::with_role(Role::Workload).all(is_same);
    is_newer
        && match (old.is_failed_deployment(), old.text(Field::Version)) {
            // A server that never started has told nothing of itself.
            (true, None) => true,
            (true, Some(_)) => is_same_work && is_same(Field::Version),
            (false, _) => {
                is_same_work
                    && [Field::Version, Field::Model, Field::Accelerator].into_iter().all(is_same)
                    && LAYOUT.into_iter().all(may_be_same)
            }
        }
}

impl Edits {
    pub fn new(campaign: &Campaign, stored: &Table, keeps_others: bool, is_again: bool) -> Self {
        let keys: HashSet<String> = campaign.jobs().map(|(_, job)| job.key.clone()).collect();
        let is_own = |row: &Row| {
            row.text(Field::CampaignKey).is_some_and(|key| !keeps_others || keys.contains(key))
        };
        Self { round: Round::next(stored.rows().filter(is_own), is_again), keys, keeps_others }
    }

    fn is_current(&self, row: Row) -> bool {
        self.round.holds(row)
            && row.text(Field::CampaignKey).is_some_and(|key| self.keys.contains(key))
    }

    fn is_left_behind(&self, row: Row) -> bool {
        self.round.holds(row) && row.text(Field::CampaignKey).is_some() && !self.is_current(row)
    }

    /// The `stored` rows, once `new` ones are added. Failures that were tried again go, and replaced
    /// measurements are marked. Undoing the edit takes the marks off.
    pub fn revise(&self, stored: &Table, new: &Table) -> Table {
        let current =
            Vec::from_iter(stored.rows().chain(new.rows()).filter(|&row| self.is_current(row)));
        let is_replaced = |old: Row| {
            !self.keeps_others
                && self.is_left_behind(old)
                && current.iter().any(|&new| replaces(new, old))
        };
        let is_retried = |old: Row| {
            self.round.holds(old)
                && new
                    .rows()
                    .any(|new| new.text(Field::CampaignKey) == old.text(Field::CampaignKey))
        };
        let kept = stored
            .rows()
            .filter(|&row| !(row.is_failed_deployment() && (is_retried(row) || is_replaced(row))));
        let kept = Vec::from_iter(kept);
        let mark = |&row: &Row| {
            let is_superseded =
                is_replaced(row) || (row.is_set(Field::Superseded) && !self.is_current(row));
            Value::from(is_superseded.then_some(true))
        };
        let mut revised = stored.take(&Vec::from_iter(kept.iter().map(|row| row.id)));
        Column::from_values(Kind::Flag, kept.iter().map(mark))
            .and_then(|marks| revised.insert(Field::Superseded.key(), marks))
            .expect("the marks are flags");
        revised
    }

    /// Whether adding `new` rows removes or marks any of the `stored` ones.
    pub fn would_revise(&self, stored: &Table, new: &Table) -> bool {
        let marks =
            |table: &Table| Vec::from_iter(table.rows().map(|row| row.is_set(Field::Superseded)));
        marks(stored) != marks(&self.revise(stored, new))
    }

    /// Returns this round's `stored` rows as the edits alone leave them, and whether that changes
    /// any. Reports the rows that are left behind.
    pub fn apply(&self, stored: &Table, events: &Events) -> (Table, bool) {
        let left_behind = stored.rows().filter(|&row| self.is_left_behind(row)).count();
        if left_behind > 0 && !self.keeps_others {
            events.report(Event::RowsLeftBehind(left_behind));
        }
        let (stored, no_rows) = (self.round.rows_of(stored), Table::default());
        (self.revise(&stored, &no_rows), self.would_revise(&stored, &no_rows))
    }
}

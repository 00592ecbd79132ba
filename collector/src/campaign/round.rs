//! The times that a campaign was measured into one file. `--again` begins a new round, and any other
//! run goes on with the newest. Rows of earlier rounds are history, and nothing changes them.

use servescope_results::model::schema::Kind;
use servescope_results::model::table::Column;
use servescope_results::{Field, Row, Table, Value};

/// A round's number, from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Round(i64);

impl Round {
    const FIRST: Self = Self(1);

    fn of(row: Row) -> Self {
        row.number(Field::CampaignRound).map_or(Self::FIRST, |number| Self(number as i64))
    }

    /// The round to measure, given the campaign's `stored` rows.
    pub fn next<'a>(stored: impl Iterator<Item = Row<'a>>, is_again: bool) -> Self {
        let newest = stored.map(Self::of).max();
        newest.map_or(Self::FIRST, |Self(number)| Self(number.saturating_add(is_again.into())))
    }

    pub fn holds(self, row: Row) -> bool {
        Self::of(row) == self
    }

    pub fn rows_of(self, table: &Table) -> Table {
        table.take(&Vec::from_iter(table.rows().filter(|&row| self.holds(row)).map(|row| row.id)))
    }

    /// Returns new rows as this round's.
    pub fn stamp(self, rows: &Table) -> Table {
        let (mut rows, number) = (rows.clone(), (self != Self::FIRST).then_some(self.0));
        Column::from_values(Kind::Integer, rows.row_ids().map(|_| Value::from(number)))
            .and_then(|rounds| rows.insert(Field::CampaignRound.key(), rounds))
            .expect("rounds are whole numbers");
        rows
    }
}

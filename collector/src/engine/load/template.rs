//! What every row of a sweep says, whatever is measured.

use servescope_results::formats::import::Override;
use servescope_results::{Record, Table};

/// The columns that the rows of one sweep share.
#[derive(Clone, Default)]
pub struct RowTemplate {
    pub columns: Record,
    /// The user's `--set` values, which win over everything else.
    pub overrides: Vec<Override>,
}

impl RowTemplate {
    /// One row, with the columns of a step added.
    pub fn row(&self, of_step: Record) -> Table {
        let mut row = self.columns.clone();
        row.extend(of_step);
        let mut table = Table::from_records(&[row]);
        self.overrides.iter().for_each(|value| value.apply(&mut table));
        table
    }
}

//! The runs of all the files as one data set.

mod styles;

use serde::{Deserialize, Serialize};
use servescope_results::analysis::Query;
use servescope_results::analysis::explore::ScenariosQuery;
use servescope_results::formats::import::MappedColumn;
use servescope_results::model::steps::Pause;
use servescope_results::{Dataset, RowId};

use styles::Styles;

/// What the dashboard's reader says of a file, besides its rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ReaderReport {
    /// Why it has no rows.
    pub refusal: Option<String>,
    /// Whether it is refused for being something else, rather than for a fault in it.
    pub holds_no_results: bool,
    pub warnings: Vec<String>,
    pub mapping: Vec<MappedColumn>,
}

/// The data set, with each deployment's colour.
pub struct Results {
    pub dataset: Dataset,
    pub styles: Styles,
    /// The rows from here on come from the files that a reader added.
    pub first_local_row: RowId,
}

impl Results {
    pub async fn new(dataset: Dataset, first_local_row: RowId, pause: Pause<'_>) -> Self {
        Self { styles: Styles::of(&dataset, pause).await, dataset, first_local_row }
    }

    /// The rows of each model and workload: the user's own first, then the most measured.
    pub fn scenarios(&self, rows: &[RowId]) -> Vec<Vec<RowId>> {
        ScenariosQuery { first_local_row: Some(self.first_local_row) }.answer(&self.dataset, rows)
    }
}

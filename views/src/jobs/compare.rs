//! Compare's job.

use serde::{Deserialize, Serialize};
use servescope_results::RowId;
use servescope_results::analysis::Query;
use servescope_results::analysis::compare::Comparison;
use servescope_results::analysis::history::{PartialRequest, Request};

use super::{Job, ROWS_IN_A_FRAME};
use crate::data::Results;
use crate::shared::Shared;

/// Completes what the user has chosen, and compares it.
#[derive(Serialize, Deserialize)]
pub struct Comparing(pub PartialRequest);

#[derive(Serialize, Deserialize)]
pub struct Compared {
    pub request: Option<Request>,
    /// The comparison with its worst matchup first, or the reason why there is none.
    pub comparison: Result<Shared<Comparison>, String>,
}

const TOO_FEW_VALUES: &str =
    "these runs have fewer than two values in that column. Choose another, or loosen the filters";

impl Job for Comparing {
    const NAME: &str = "comparing";
    type Output = Compared;

    fn run(&self, Results { dataset, .. }: &Results, rows: &[RowId]) -> Compared {
        let request = self.0.answer(dataset, rows);
        let comparison = match &request {
            Some(request) => request.answer(dataset, rows).map_err(|error| error.to_string()),
            None => Err(TOO_FEW_VALUES.to_owned()),
        };
        Compared { request, comparison: comparison.map(Comparison::worst_first).map(Shared::new) }
    }

    /// Its tables take the other half of the frame.
    fn most_rows_on_page(&self) -> usize {
        ROWS_IN_A_FRAME / 2
    }
}

//! Explore's jobs.

use serde::{Deserialize, Serialize};
use servescope_results::RowId;
use servescope_results::analysis::explore::{Curves, CurvesQuery};
use servescope_results::analysis::standings::{Standings, StandingsQuery};
use servescope_results::analysis::{Query, curves};

use super::{Job, ROWS_FITTED_IN_A_FRAME, ROWS_IN_A_FRAME};
use crate::data::Results;

/// The curves of one model and workload.
#[derive(Serialize, Deserialize)]
pub struct Panel {
    /// Any row of that model and workload.
    pub example: RowId,
    pub query: CurvesQuery,
    pub curves: Curves,
}

impl Panel {
    pub fn of(data: &Results, rows: &[RowId], query: CurvesQuery) -> Self {
        let query = CurvesQuery { first_local_row: Some(data.first_local_row), ..query };
        Self { example: rows[0], curves: query.answer(&data.dataset, rows), query }
    }
}

/// Gives the first few panels, and how many there are in all.
#[derive(Serialize, Deserialize)]
pub struct Panels {
    pub query: CurvesQuery,
    pub most: usize,
}

impl Job for Panels {
    const NAME: &str = "panels";
    type Output = (Vec<Panel>, usize);

    fn run(&self, data: &Results, rows: &[RowId]) -> Self::Output {
        let scenarios = data.scenarios(rows);
        let shown = scenarios.iter().take(self.most);
        (shown.map(|rows| Panel::of(data, rows, self.query.clone())).collect(), scenarios.len())
    }

    fn most_rows_on_page(&self) -> usize {
        if self.query.modelled { ROWS_FITTED_IN_A_FRAME } else { ROWS_IN_A_FRAME }
    }
}

/// Ranks the deployments of the model and workload with this name, or else of the first.
#[derive(Serialize, Deserialize)]
pub struct FocusedStandings(pub Option<String>);

#[derive(Serialize, Deserialize)]
pub struct StandingsAmong {
    /// The name of every model and workload.
    pub names: Vec<String>,
    /// The place in `names` of the one that is ranked.
    pub focused: usize,
    pub standings: Option<Standings>,
}

impl Job for FocusedStandings {
    const NAME: &str = "standings";
    type Output = StandingsAmong;

    fn run(&self, data: &Results, rows: &[RowId]) -> StandingsAmong {
        let (dataset, scenarios) = (&data.dataset, data.scenarios(rows));
        let examples = scenarios.iter().map(|rows| rows[0]);
        let focused = curves::focused(dataset, examples.clone(), self.0.as_deref());
        StandingsAmong {
            names: examples.map(|row| curves::scenario_name(dataset, row)).collect(),
            focused,
            standings: scenarios.get(focused).map(|rows| StandingsQuery.answer(dataset, rows)),
        }
    }

    /// The table is below the first screen.
    fn most_rows_on_page(&self) -> usize {
        0
    }
}

//! Each view's charts.

pub mod compare;
pub mod dates;
pub mod explore;
pub mod overview;
pub mod plan;
pub mod trends;
pub mod versions;

use servescope_results::RowId;

use crate::chart::Chart;
use crate::data::Results;
use crate::state::{State, ViewKey};

/// Every chart that the state's view has for these rows, beginning with the first on its page.
pub fn of_view(data: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    match state.view {
        ViewKey::Overview => overview::all(data, rows, state),
        ViewKey::Explore => explore::all(data, rows, state),
        ViewKey::Compare => compare::all(data, rows, state),
        ViewKey::Trends => trends::all(data, rows, state),
        ViewKey::Plan => plan::all(data, rows, state),
        ViewKey::Data => Vec::new(),
    }
}

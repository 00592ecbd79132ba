//! Which charts Trends has: those by date, or those by version.

use servescope_results::analysis::Query;
use servescope_results::analysis::history::TrendsQuery;
use servescope_results::analysis::timeline::{TimelineQuery, Timelines};
use servescope_results::{Dataset, Field, RowId};

use super::{dates, versions};
use crate::chart::Chart;
use crate::data::Results;
use crate::state::State;

/// Both kinds, so that a chart stays embedded when new runs change the kind that the page shows.
pub fn all(Results { dataset, .. }: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    let timelines = TimelineQuery::default().answer(dataset, rows);
    let by_date = timelines.all.iter().map(|timeline| dates::chart(dataset, timeline, state));
    let (backend, metric) = (state.history.clone(), state.charted_trend());
    let trends = TrendsQuery { backend, metric, most_charts: usize::MAX }.answer(dataset, rows);
    let legend = state.legend();
    let by_version = trends.charts.iter().map(|trend| versions::chart(dataset, trend, &legend));
    match goes_by_date(dataset, &timelines, state.wants_dates()) {
        true => by_date.chain(by_version).collect(),
        false => by_version.chain(by_date).collect(),
    }
}

/// Unless the user has chosen, the results decide.
pub fn goes_by_date(dataset: &Dataset, timelines: &Timelines, chosen: Option<bool>) -> bool {
    let has_no_versions = dataset.table().column(Field::Version).is_empty();
    !timelines.all.is_empty()
        && chosen.unwrap_or_else(|| {
            timelines.are_regular(dataset)
                || (has_no_versions && timelines.judged().next().is_some())
        })
}

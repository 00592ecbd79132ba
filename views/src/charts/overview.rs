//! Overview's chart, which draws the answer that stands beside it.

use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::{Dataset, Field, RowId};

use super::explore;
use crate::chart::{Chart, Mark};
use crate::data::Results;
use crate::jobs::best::{ChartedModel, Choice, FocusedModel};
use crate::state::State;

pub fn all(data: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    let choice = Choice { speed: state.speed.0, focus: state.focus.clone() };
    let mut subjects = LeadersQuery::subjects(&data.dataset, rows);
    let focused = choice.place_among(&data.dataset, &subjects);
    subjects.get_mut(..=focused).into_iter().for_each(|up_to_it| up_to_it.rotate_right(1));
    let job = FocusedModel { choice, legend: state.legend(), may_fit: true };
    subjects.iter().map(|subject| chart(data, &job.chart(data, subject))).collect()
}

/// Explore's chart of one model, with a ring at each figure of the shortlist.
pub fn chart(data: &Results, model: &ChartedModel) -> Chart {
    let (dataset, compares_accelerators) =
        (&data.dataset, model.panel.query.frontier_per.is_some());
    let shortlist = model.entry.iter().flat_map(|entry| entry.leader.shortlist(dataset));
    let mut chart = explore::chart(data, &model.panel);
    for estimate in shortlist {
        let place = line_of(dataset, &chart, estimate.choice.row, compares_accelerators);
        let line = place.map(|place| &mut chart.series[place]);
        if let Some(line) = line {
            line.mark = Mark::of(dataset, estimate, estimate.output().value);
        }
    }
    if model.panel.curves.lacks_interactivity {
        return chart;
    }
    let is_streamed = model.panel.curves.x == Field::Interactivity;
    if is_streamed {
        chart.x.title = "Speed for each user (tokens/s)".to_owned();
        chart.x_guide = Some((model.speed, "Fast enough →".to_owned()));
    }
    let ring = if is_streamed { "the most that is safely fast enough" } else { "its peak" };
    let line =
        if compares_accelerators { "the best that an accelerator does" } else { "a deployment" };
    chart.notes.insert(0, format!(
        "Each line is {line}. With more users at once, it produces more in all and each user waits \
         longer. A ring marks {ring}."
    ));
    chart
}

/// The place of the line that a row's deployment is on, or its accelerator if those are compared.
pub fn line_of(
    dataset: &Dataset,
    chart: &Chart,
    row: RowId,
    by_accelerator: bool,
) -> Option<usize> {
    let accelerator = |row| dataset.row(row).text(Field::Accelerator);
    let is_alike = |other: RowId| match by_accelerator {
        true => accelerator(other) == accelerator(row),
        false => dataset.deployment_id(other) == dataset.deployment_id(row),
    };
    chart.series.iter().position(|line| line.points.first().is_some_and(|it| is_alike(it.row)))
}

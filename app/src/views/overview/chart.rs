//! Overview's chart, which draws the answer that stands beside it.

use servescope_results::analysis::leaders::LeadersQuery;
use servescope_results::{Field, RowId};

use crate::chart::{Chart, Mark};
use crate::data::Data;
use crate::jobs::best::{ChartedModel, Choice, FocusedModel};
use crate::state::State;
use crate::views::explore;

pub fn all(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let choice = Choice { speed: state.speed.0, focus: None };
    let job = FocusedModel { choice, legend: state.legend(), may_fit: true };
    let subjects = LeadersQuery::subjects(&data.dataset, rows);
    subjects.iter().map(|subject| chart(data, &job.chart(data, subject))).collect()
}

/// Explore's chart of one model, with a ring at each figure of the shortlist.
pub fn chart(data: &Data, model: &ChartedModel) -> Chart {
    let (dataset, compares_accelerators) =
        (&data.dataset, model.panel.query.frontier_per.is_some());
    let shortlist = model.entry.iter().flat_map(|entry| entry.leader.shortlist(dataset));
    let mut chart = explore::chart(data, &model.panel);
    for estimate in shortlist {
        let style = data.styles.of_entry(dataset, estimate.choice.row, compares_accelerators);
        let is_its_line = |row: RowId| match compares_accelerators {
            true => {
                dataset.row(row).text(Field::Accelerator)
                    == dataset.row(estimate.choice.row).text(Field::Accelerator)
            }
            false => dataset.deployment_id(row) == dataset.deployment_id(estimate.choice.row),
        };
        let line = chart
            .series
            .iter_mut()
            .find(|series| series.points.first().is_some_and(|point| is_its_line(point.row)));
        if let Some(line) = line {
            (line.style, line.mark) = (style, Mark::of(dataset, estimate, estimate.output().value));
        }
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

//! Overview's chart, which draws the answer that stands beside it.

use servescope_results::analysis::advice::Estimate;
use servescope_results::analysis::explore::{CurvesQuery, Legend};
use servescope_results::analysis::leaders::{Leader, LeadersQuery, Subject};
use servescope_results::analysis::predict::Basis;
use servescope_results::{Dataset, Field, RowId};

use crate::chart::{Chart, Mark};
use crate::data::Data;
use crate::state::{Speed, State};
use crate::views::explore;

pub fn all(data: &Data, rows: &[RowId], state: &State) -> Vec<Chart> {
    let query = LeadersQuery { speed: state.speed.0 };
    let of = |subject: &Subject| {
        chart(
            data,
            subject,
            Some(&query.leader(&data.dataset, subject)),
            state.speed,
            state.legend(),
        )
    };
    LeadersQuery::subjects(&data.dataset, rows).iter().map(of).collect()
}

/// Explore's chart of one model, with a ring at each figure of the shortlist. Until the `leader` is
/// known, it joins the measured runs.
pub fn chart(
    data: &Data,
    subject: &Subject,
    leader: Option<&Leader>,
    speed: Speed,
    legend: Legend,
) -> Chart {
    let dataset = &data.dataset;
    let shortlist = leader.map(|leader| leader.shortlist(dataset)).unwrap_or_default();
    let query = CurvesQuery {
        frontier: false,
        frontier_per: subject.compares_accelerators.then(|| Field::Accelerator.key().to_owned()),
        named: shortlist.iter().map(|estimate| estimate.choice.row).collect(),
        modelled: leader.is_some(),
        legend,
        ..CurvesQuery::default()
    };
    let mut chart = explore::panel(data, &subject.rows, query);
    for estimate in shortlist {
        let style =
            data.styles.of_entry(dataset, estimate.choice.row, subject.compares_accelerators);
        let is_its_line = |row: RowId| match subject.compares_accelerators {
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
            (line.style, line.mark) = (style, mark(dataset, estimate));
        }
    }
    chart.x.title = "Speed for each user (tokens/s)".to_owned();
    chart.x_guide = Some((speed.0, "Fast enough →".to_owned()));
    let line = if subject.compares_accelerators {
        "the best that an accelerator does"
    } else {
        "a deployment"
    };
    chart.notes.insert(0, format!(
        "Each line is {line}. With more users at once, it produces more in all and each user waits \
         longer. A ring marks the most that is safely fast enough."
    ));
    chart
}

fn mark(dataset: &Dataset, estimate: &Estimate) -> Option<Mark> {
    Some(Mark {
        at: (estimate.figure(Field::Interactivity)?.value, estimate.output().value),
        load: estimate.describe_load(dataset),
        is_measured: estimate.basis == Basis::Measured,
    })
}

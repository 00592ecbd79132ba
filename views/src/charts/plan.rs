//! Cost against speed for the best deployments, with their bands and the limit on speed.

use servescope_results::analysis::advice::{Estimate, Question, SpeedCurve};
use servescope_results::analysis::explore::Legend;
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::plan::{Limit, Requirements, usual_limits};
use servescope_results::analysis::predict::Basis;
use servescope_results::model::replies::Replies;
use servescope_results::{Field, RowId};

use crate::chart::{Axis, Chart, Mark, Series};
use crate::data::Results;
use crate::jobs::plan::{Advised, Advising, scenarios};
use crate::state::State;

/// How many deployments are listed, or else one for each accelerator.
pub const MOST_LISTED: usize = 15;

pub fn question(data: &Results, state: &State) -> Question {
    let limits = match &state.limits {
        Some(chosen) => chosen.0.clone(),
        None => usual_limits(&data.dataset, state.speed.0),
    };
    Question {
        requirements: Requirements { limits, prices: state.prices.clone(), demand: state.load },
        lengths: state.lengths(),
        headroom: state.headroom,
        api_price: state.api_price(),
        most: Some(MOST_LISTED),
    }
}

pub fn all(data: &Results, rows: &[RowId], state: &State) -> Vec<Chart> {
    let (question, has_usual_limits) = (question(data, state), state.limits.is_none());
    let asked = Advising { question, has_usual_limits, place: 0 };
    let chart =
        |rows: &Vec<RowId>| chart(data, &Advised::of(&data.dataset, rows, &asked), &state.legend());
    scenarios(data, rows, &asked.question).iter().map(chart).collect()
}

/// A line for each of the charted estimates. Without a price, it is of throughput.
pub fn chart(data: &Results, advised: &Advised, legend: &Legend) -> Chart {
    let (dataset, Advised { question, advice, curves, field, .. }) = (&data.dataset, advised);
    let (limits, by_accelerator) =
        (&question.requirements.limits, advice.has_several_accelerators(dataset));
    let charted = advice.charted(dataset);
    let is_priced =
        charted.first().is_some_and(|best| best.choice.usd_per_million_output_tokens.is_some());

    let series = |(estimate, curve): (&Estimate, &SpeedCurve)| {
        let row = estimate.choice.row;
        let height = |tokens: f64| estimate.usd_at(tokens).unwrap_or(tokens);
        let key = dataset.row(row).text(Field::Deployment).unwrap_or_default();
        let style = data.styles.of_entry(dataset, row, by_accelerator);
        let points =
            curve.points.iter().map(|point| Point { y: height(point.y), ..*point }).collect();
        Series {
            is_shown: legend.shows(key, true),
            is_dashed: estimate.basis == Basis::OtherWorkloads,
            path: curve.line.iter().map(|(speed, tokens)| (*speed, height(tokens.value))).collect(),
            band: curve
                .line
                .iter()
                .map(|(speed, tokens)| (*speed, height(tokens.low), height(tokens.high)))
                .collect(),
            mark: Mark::of(dataset, estimate, height(estimate.output().value)),
            ..Series::line(key, dataset.deployment_label(row), style, points)
        }
    };
    let mut x = Axis::of(advice.replies.speed());
    if advice.replies == Replies::Streamed {
        x.title = "Speed for each user (tokens/s)".to_owned();
    }
    let is_modelled = curves.iter().any(|curve| curve.line.iter().any(|(_, y)| y.low < y.high));
    let note = if is_modelled {
        "Dots are measured runs. Lines are estimates, shaded to their 90% range, and dashed where \
         these lengths were never run. Each ends where another limit binds. A ring marks the load \
         in the ranking."
    } else {
        "Dots are measured runs. A ring marks the load in the ranking."
    };
    let speed = limits.iter().filter_map(Limit::speed).reduce(f64::max);
    Chart {
        id: format!("plan: {}", advice.title(dataset)),
        title: match (is_priced, advice.replies) {
            (true, Replies::Streamed) => "Cost against speed",
            (false, Replies::Streamed) => "Output against speed",
            (true, _) => "Cost against latency",
            (false, _) => "Throughput against latency",
        }
        .to_owned(),
        subtitle: advice.title(dataset),
        x,
        y: if is_priced { Axis::cost(advice.replies).log(true) } else { Axis::of(*field) },
        series: charted.into_iter().zip(curves).map(series).collect(),
        x_guide: speed.map(|speed| (speed, "Fast enough →".to_owned())),
        notes: vec![note.to_owned()],
        ..Chart::default()
    }
    .with_distinct_styles()
}

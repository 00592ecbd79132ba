//! Cost against speed for the best deployments, with their bands and the limit on speed.

use servescope_results::Field;
use servescope_results::analysis::advice::{Estimate, SpeedCurve};
use servescope_results::analysis::explore::Legend;
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::plan::Limit;
use servescope_results::analysis::predict::Basis;
use servescope_results::model::replies::Replies;

use crate::chart::{Axis, Chart, Mark, Series};
use crate::data::Data;
use crate::jobs::plan::Advised;

/// A line for each of the charted estimates. Without a price, it is of throughput.
pub fn chart(data: &Data, advised: &Advised, legend: &Legend) -> Chart {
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
}

//! Cost against speed for the best deployments, with their bands and the limit on speed.

use servescope_results::Field;
use servescope_results::analysis::advice::{Advice, Estimate, Question};
use servescope_results::analysis::explore::Legend;
use servescope_results::analysis::frontier::Point;
use servescope_results::analysis::plan::Limit;
use servescope_results::analysis::predict::Basis;

use crate::chart::{Axis, Chart, Mark, Series};
use crate::data::Data;

/// A line for each of the [charted](Advice::charted) estimates. Without a price, it is of throughput.
pub fn chart(data: &Data, advice: &Advice, question: &Question, legend: &Legend) -> Chart {
    let dataset = &data.dataset;
    let (limits, by_accelerator) =
        (&question.requirements.limits, advice.has_several_accelerators(dataset));
    let charted = advice.charted(dataset);
    let best = charted.first().map(|best| &best.choice);
    let is_priced = best.is_some_and(|best| best.usd_per_million_output_tokens.is_some());
    let field = if best.is_some_and(|best| best.output_per_gpu.is_some()) {
        Field::OutputPerGpu
    } else {
        Field::OutputThroughput
    };

    let series = |estimate: &&Estimate| {
        let row = estimate.choice.row;
        let curve = advice.curve(dataset, estimate, limits, field);
        let height = |tokens: f64| estimate.usd_at(tokens).unwrap_or(tokens);
        let key = dataset.row(row).text(Field::Deployment).unwrap_or_default();
        let style = data.styles.of_entry(dataset, row, by_accelerator);
        let points =
            curve.points.iter().map(|point| Point { y: height(point.y), ..*point }).collect();
        let mark = estimate.figure(Field::Interactivity).map(|speed| Mark {
            at: (speed.value, height(estimate.output().value)),
            load: estimate.describe_load(dataset),
            is_measured: estimate.basis == Basis::Measured,
        });
        Series {
            is_shown: legend.shows(key, true),
            is_dashed: estimate.basis == Basis::OtherWorkloads,
            path: curve.line.iter().map(|(speed, tokens)| (*speed, height(tokens.value))).collect(),
            band: curve
                .line
                .iter()
                .map(|(speed, tokens)| (*speed, height(tokens.low), height(tokens.high)))
                .collect(),
            mark,
            ..Series::line(key, dataset.deployment_label(row), style, points)
        }
    };
    let mut x = Axis::of(Field::Interactivity);
    x.title = "Speed for each user (tokens/s)".to_owned();
    let speed = limits.iter().filter_map(Limit::speed).reduce(f64::max);
    Chart {
        id: format!("plan: {}", advice.title(dataset)),
        title: if is_priced { "Cost against speed" } else { "Output against speed" }.to_owned(),
        subtitle: advice.title(dataset),
        x,
        y: if is_priced { Axis::cost().log(true) } else { Axis::of(field) },
        series: charted.iter().map(series).collect(),
        x_guide: speed.map(|speed| (speed, "Fast enough →".to_owned())),
        notes: vec![
            "Dots are measured runs. Lines are estimates, shaded to their 90% range, and dashed where \
             these lengths were never run. Each ends where another limit binds. A ring marks the \
             load in the ranking."
                .to_owned(),
        ],
        ..Chart::default()
    }
}

//! Plans for people to read.

use servescope_results::plan::{Choice, Limit, Plan, Requirements};
use servescope_results::{Dataset, Field, curves, format};

use super::{Document, TextTable};

const NEAR_MISSES_LISTED: usize = 5;

pub fn document(
    dataset: &Dataset,
    plans: &[Plan],
    requirements: &Requirements,
    top: usize,
) -> Document {
    let mut document = Document::default();
    let limits: Vec<String> = requirements.limits.iter().map(Limit::describe).collect();
    let demand =
        requirements.demand.map_or(String::new(), |demand| format!(", for {}", demand.describe()));
    if limits.is_empty() {
        document.title(format!("No limits were given, so each deployment is at its peak{demand}"));
    } else {
        document.title(format!("Within {}{demand}", format::list(&limits)));
    }
    for plan in plans {
        document.heading(curves::scenario_name(dataset, plan.scenario));
        document.paragraph(plan.summary(dataset));
        if !plan.choices.is_empty() {
            document.table(choices_table(dataset, plan, requirements, top));
        }
        if let Some(more @ 1..) = plan.choices.len().checked_sub(top) {
            document.paragraph(format!("{more} more within the limits; raise --top to list them."));
        }
        document.list("Cautions", plan.caveats(dataset, requirements));
        let near_misses = plan.near_misses.iter().take(NEAR_MISSES_LISTED).map(|miss| {
            format!(
                "{}: {}",
                operating_point(dataset, miss.row),
                miss.describe(dataset, &requirements.limits)
            )
        });
        document.list("Near misses", near_misses);
        document.list("Pareto frontier, whatever the limits", frontier_lines(dataset, plan));
        if plan.invalid_rows > 0 {
            document.paragraph(format!(
                "Left out: {}.",
                format::counted(plan.invalid_rows, "invalid run")
            ));
        }
    }
    document
}

fn operating_point(dataset: &Dataset, row: u32) -> String {
    format!("{} at {}", dataset.deployment_label(row), dataset.row(row).load())
}

/// A line for each stretch of the frontier that one deployment holds.
fn frontier_lines(dataset: &Dataset, plan: &Plan) -> Vec<String> {
    let stretches = plan
        .frontier
        .points()
        .chunk_by(|a, b| dataset.deployment_id(a.row) == dataset.deployment_id(b.row));
    let line = |points: &[servescope_results::frontier::Point]| {
        let mut speeds =
            vec![format::fixed(points[0].x, 1), format::fixed(points[points.len() - 1].x, 1)];
        speeds.dedup();
        format!(
            "{} tokens/s per user: {}",
            speeds.join(" to "),
            dataset.deployment_label(points[0].row)
        )
    };
    stretches.map(line).collect()
}

fn choices_table(
    dataset: &Dataset,
    plan: &Plan,
    requirements: &Requirements,
    top: usize,
) -> TextTable {
    type Column<'a> = (String, Box<dyn Fn(&Choice) -> Option<String> + 'a>);
    let of_field = |heading: String, field| -> Column {
        (
            heading,
            Box::new(move |choice| {
                dataset.row(choice.row).number(field).map(|value| format::figure(field, value))
            }),
        )
    };
    let mut columns: Vec<Column> = vec![
        (
            "Deployment".into(),
            Box::new(|choice| Some(dataset.deployment_label(choice.row).to_owned())),
        ),
        of_field("GPUs".into(), Field::GpuCount),
        of_field("Streams".into(), Field::Concurrency),
        of_field("Offered\nrequests/s".into(), Field::RequestRate),
        of_field("Output\ntokens/s".into(), Field::OutputThroughput),
        of_field("Per GPU\ntokens/s".into(), Field::OutputPerGpu),
    ];
    let limited = requirements.limits.iter().map(|limit| limit.field);
    columns.extend(
        limited
            .map(|field| of_field(format!("{}\n{}", field.label(), field.unit().symbol()), field)),
    );
    columns.extend::<[Column; 4]>([
        (
            "$ per M\ntokens".into(),
            Box::new(|choice| choice.usd_per_million_output_tokens.map(format::number)),
        ),
        (
            "Replicas".into(),
            Box::new(|choice| choice.fleet.map(|fleet| format::count(fleet.replicas))),
        ),
        ("GPUs\nneeded".into(), Box::new(|choice| choice.fleet?.gpus_needed.map(format::count))),
        (
            "$ per\nmonth".into(),
            Box::new(|choice| choice.fleet?.usd_per_month.map(|usd| format::fixed(usd, 0))),
        ),
    ]);
    columns.retain(|(_, cell)| plan.choices.iter().any(|choice| cell(choice).is_some()));

    let mut table = TextTable::new(
        ["#"].into_iter().chain(columns.iter().map(|(heading, _)| heading.as_str())),
    );
    for (rank, choice) in (1..=top).zip(&plan.choices) {
        let cells =
            columns.iter().map(|(_, cell)| cell(choice).unwrap_or(format::MISSING.to_owned()));
        table.push([rank.to_string()].into_iter().chain(cells));
    }
    table
}

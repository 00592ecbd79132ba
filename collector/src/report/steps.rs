//! The table that ends a run.

use servescope_results::format::{self, MISSING};
use servescope_results::{Dataset, Field, Row};

use super::TextTable;

/// Shown only for open-loop steps.
const RATE_COLUMNS: [(Field, &str); 3] = [
    (Field::RequestRate, "Offered\nreq/s"),
    (Field::MeasuredRps, "Served\nreq/s"),
    (Field::ClientWaitMax, "Wait max\ns"),
];
const COLUMNS: [(Field, &str); 8] = [
    (Field::Successes, "OK"),
    (Field::Errors, "Failed"),
    (Field::OutputThroughput, "Output\ntokens/s"),
    (Field::Interactivity, "Per user\ntokens/s"),
    (Field::TtftMedian, "TTFT p50\nms"),
    (Field::TtftP95, "TTFT p95\nms"),
    (Field::ItlMedian, "ITL p50\nms"),
    (Field::ItlP95, "ITL p95\nms"),
];

/// The steps of one run: what was measured, the figures, and what to know about them.
pub fn summary(steps: &Dataset) -> String {
    let first = steps.row(0);
    let name = |field| first.text(field).unwrap_or(MISSING);
    let is_open_loop = first.number(Field::RequestRate).is_some();
    let columns = [
        if is_open_loop { &RATE_COLUMNS[..] } else { &[(Field::Concurrency, "Streams")] },
        &COLUMNS,
    ]
    .concat();
    let mut table = TextTable::new(columns.iter().map(|(_, heading)| *heading).chain(["Status"]));
    for row in steps.table().rows() {
        let figures = columns.iter().map(|&(field, _)| format::cell(row, field));
        table.push(figures.chain([steps.status(row.id).label().to_owned()]));
    }
    let mut text = format!(
        "{}, {} tokens in/out\n\n{table}\n",
        name(Field::Deployment),
        name(Field::WorkloadName)
    );
    for row in steps.table().rows() {
        for remark in remarks(row) {
            text += &format!("At {}: {remark}\n", row.load());
        }
    }
    text + &super::findings::by_load(steps)
}

/// One line for a step that has just ended.
pub fn one_line(row: Row) -> String {
    let figure = |field| format::cell(row, field);
    format!(
        "{}: {} tokens/s, TTFT {} ms, ITL {} ms, {} ok, {} failed",
        row.load(),
        figure(Field::OutputThroughput),
        figure(Field::TtftMedian),
        figure(Field::ItlMedian),
        figure(Field::Successes),
        figure(Field::Errors),
    )
}

fn remarks(row: Row) -> impl Iterator<Item = String> {
    let short = row.number(Field::Short).filter(|&count| count > 0.0).map(|count| {
        format!("{} delivered fewer tokens than asked.", format::counted(count as usize, "request"))
    });
    row.text(Field::ErrorSummary).map(str::to_owned).into_iter().chain(short)
}

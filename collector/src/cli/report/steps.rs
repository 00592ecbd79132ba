//! A line for each step, and the table that ends a run.

use std::io;

use servescope_results::analysis::curves;
use servescope_results::analysis::plan::search::{self, Search};
use servescope_results::measure::readings::OBSERVED;
use servescope_results::model::format::{self, MISSING};
use servescope_results::{Dataset, Field, Row};

use super::{TextTable, two_line_heading};
use crate::engine::load::{Place, Schedule};

/// Shown only for open-loop steps.
const RATE_COLUMNS: [(Field, &str); 3] = [
    (Field::RequestRate, "Offered\nreq/s"),
    (Field::MeasuredRps, "Served\nreq/s"),
    (Field::ClientWaitMax, "Wait max\ns"),
];
/// Shown only in a search.
const GOODPUT_COLUMNS: [(Field, &str); 2] =
    [(Field::GoodputRps, "Goodput\nreq/s"), (Field::SloAttainment, "Within\n%")];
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

/// Prints the table of a run's steps, if it has any.
pub fn print_summary(steps: &Dataset) -> io::Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    super::note("");
    super::print(&summary(steps))
}

/// Prints what a search found, or that a list of loads went higher than it needed to.
pub fn print_conclusion(schedule: &Schedule, steps: &Dataset) -> io::Result<()> {
    let Some(search) = schedule.search() else {
        wasted_steps(steps).into_iter().for_each(super::note);
        return Ok(());
    };
    super::print(&format!("\n{}", conclusion(search, steps)))?;
    match schedule.speed_found(steps) {
        Some(speed) => super::print(&format!("  That is the trace at --speed {speed}.")),
        None => Ok(()),
    }
}

/// The steps of one run: what was measured, the figures, and what to know about them.
pub fn summary(steps: &Dataset) -> String {
    let first = steps.row(0);
    let name = |field| first.text(field).unwrap_or(MISSING);
    let is_open_loop = first.number(Field::RequestRate).is_some();
    let columns = [
        if is_open_loop { &RATE_COLUMNS[..] } else { &[(Field::Concurrency, "Streams")] },
        &COLUMNS,
        if first.text(Field::Slo).is_some() { &GOODPUT_COLUMNS[..] } else { &[] },
    ]
    .concat();
    let mut table = TextTable::new(columns.iter().map(|(_, heading)| *heading).chain(["Status"]));
    let mut rows: Vec<Row> = steps.table().rows().collect();
    if first.text(Field::Slo).is_some() {
        rows.sort_by_key(|row| curves::Load::of(steps, row.id));
    }
    for &row in &rows {
        let figures = columns.iter().map(|&(field, _)| format::cell(row, field));
        table.push(figures.chain([steps.status(row.id).label().to_owned()]));
    }
    let workload = match name(Field::WorkloadName) {
        plain if !plain.contains(' ') => format!("{plain} tokens in/out"),
        _ => format::workload(first),
    };
    let title = super::one_line(&format!("{}, {workload}", name(Field::Deployment)));
    let mut text = format!("{title}\n\n{table}\n");
    text += &observed(&rows, columns[0]).map(|table| format!("{table}\n")).unwrap_or_default();
    for row in rows {
        for remark in remarks(row) {
            text += &format!("At {}: {}\n", row.load(), super::one_line(&remark));
        }
    }
    text + &super::findings::by_load(steps)
}

/// What the server and its GPUs were doing, if that was read.
fn observed(rows: &[Row], (load, heading): (Field, &str)) -> Option<TextTable> {
    let mut fields = OBSERVED.to_vec();
    fields.retain(|&field| rows.iter().any(|row| row.number(field).is_some()));
    let mut table = TextTable::new(
        [heading.to_owned()].into_iter().chain(fields.iter().map(|&field| two_line_heading(field))),
    );
    for &row in rows {
        table.push([load].iter().chain(&fields).map(|&field| format::cell(row, field)));
    }
    (!fields.is_empty()).then_some(table)
}

/// What a search found.
fn conclusion(search: &Search, steps: &Dataset) -> String {
    let limits: Vec<String> = search.limits.iter().map(|limit| limit.describe()).collect();
    let limits = format::list(&limits);
    let best = match search.answer(steps) {
        Ok(best) => steps.row(best),
        Err((row, why)) => {
            let why = super::one_line(&why);
            return format!("No load meets {limits}.\n  At {}: {why}", steps.row(row).load());
        }
    };
    let standing = search.standing(steps);
    let beyond = match standing.first_miss {
        Some((row, why)) => format!("At {}: {}", steps.row(row).load(), super::one_line(&why)),
        None if standing.is_saturated => {
            "The server is saturated there: more load would only queue.".to_owned()
        }
        None => "That is the highest load tried, and the server may take more.".to_owned(),
    };
    let figure = |field| format::cell(best, field);
    format!(
        "Highest load with {limits}: {}\n  Goodput: {} requests/s and {} tokens/s, from the {}% of requests within the limits.\n  {beyond}",
        best.load(),
        figure(Field::GoodputRps),
        figure(Field::Goodput),
        figure(Field::SloAttainment),
    )
}

/// For a sweep that went on past the point where the server had no more to give.
fn wasted_steps(steps: &Dataset) -> Option<String> {
    let load = |row| curves::Load::of(steps, row);
    let highest = steps.table().row_ids().map(load).max()?;
    let (state, row) = steps
        .table()
        .row_ids()
        .filter(|&row| load(row) < highest)
        .find_map(|row| Some((search::dead_end(steps, row)?, row)))?;
    Some(format!(
        "The server was {state} at {}. --until-saturated skips the loads above that.",
        steps.row(row).load()
    ))
}

/// Says in one line that a step is over and saved.
pub fn note_saved(place: Place, row: Row) {
    let figure = |field| format::cell(row, field);
    super::note(format_args!(
        "{place} {}: {} tokens/s, TTFT {} ms, ITL {} ms, {} ok, {} failed",
        row.load(),
        figure(Field::OutputThroughput),
        figure(Field::TtftMedian),
        figure(Field::ItlMedian),
        figure(Field::Successes),
        figure(Field::Errors),
    ));
}

fn remarks(row: Row) -> impl Iterator<Item = String> {
    let short = row.number(Field::Short).filter(|&count| count > 0.0).map(|count| {
        format!("{} delivered fewer tokens than asked.", format::counted(count as usize, "request"))
    });
    row.text(Field::ErrorSummary).map(str::to_owned).into_iter().chain(short)
}

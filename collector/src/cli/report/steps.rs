//! A line for each step, and the table that ends a run.

use std::io;

use servescope_results::analysis::curves;
use servescope_results::analysis::plan::search::{self, Search};
use servescope_results::measure::readings::OBSERVED;
use servescope_results::model::format::{self, MISSING};
use servescope_results::model::replies::Replies;
use servescope_results::present::{quality, stand_in};
use servescope_results::{Dataset, Field, Row, RowId};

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
/// Shown only where answers were graded.
const QUALITY_COLUMNS: [(Field, &str); 2] =
    [(Field::QualityScore, "Quality"), (Field::Degenerate, "Degenerate\n%")];
const COUNTS: [(Field, &str); 2] = [(Field::Successes, "OK"), (Field::Errors, "Failed")];
const OF_UNSTREAMED: [(Field, &str); 4] = [
    (Field::OutputThroughput, "Output\ntokens/s"),
    (Field::LatencyMedian, "Latency p50\ns"),
    (Field::LatencyP95, "Latency p95\ns"),
    (Field::TpotMedian, "TPOT p50\nms"),
];
const OF_ENCODINGS: [(Field, &str); 5] = [
    (Field::MeasuredRps, "Served\nreq/s"),
    (Field::InputRate, "Served\ninputs/s"),
    (Field::TotalThroughput, "Served\ntokens/s"),
    (Field::LatencyMedian, "Latency p50\ns"),
    (Field::LatencyP95, "Latency p95\ns"),
];
const OF_STREAMS: [(Field, &str); 6] = [
    (Field::OutputThroughput, "Output\ntokens/s"),
    (Field::Interactivity, "Per user\ntokens/s"),
    (Field::TtftMedian, "TTFT p50\nms"),
    (Field::TtftP95, "TTFT p95\nms"),
    (Field::ItlMedian, "ITL p50\nms"),
    (Field::ItlP95, "ITL p95\nms"),
];

fn figure_columns(replies: Replies) -> &'static [(Field, &'static str)] {
    match replies {
        Replies::Streamed => &OF_STREAMS,
        Replies::Unstreamed => &OF_UNSTREAMED,
        Replies::Encodings => &OF_ENCODINGS,
    }
}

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
    summary_of(steps, &Vec::from_iter(steps.table().row_ids()))
}

/// The same for the rows `of_run`, among others.
pub fn summary_of(steps: &Dataset, of_run: &[RowId]) -> String {
    let mut rows = Vec::from_iter(of_run.iter().map(|&row| steps.row(row)));
    let first = rows[0];
    let name = |field| first.text(field).unwrap_or(MISSING);
    let is_open_loop = first.number(Field::RequestRate).is_some();
    let is_graded = rows.iter().any(|row| row.number(Field::QualityScore).is_some());
    let columns = [
        if is_open_loop { &RATE_COLUMNS[..] } else { &[(Field::Concurrency, "Streams")] },
        &COUNTS,
        // An open loop's columns have the requests served already.
        &figure_columns(first.replies())
            [usize::from(is_open_loop && first.replies() == Replies::Encodings)..],
        if is_graded { &QUALITY_COLUMNS[..] } else { &[] },
        if first.text(Field::Slo).is_some() { &GOODPUT_COLUMNS[..] } else { &[] },
    ]
    .concat();
    let shown = |&(usual, heading): &(Field, &str)| {
        let is_filled = |field| rows.iter().any(|row| row.number(field).is_some());
        match stand_in(usual, is_filled) {
            field if field == usual => (field, heading.to_owned()),
            field => (field, two_line_heading(field)),
        }
    };
    let (fields, headings): (Vec<_>, Vec<_>) = columns.iter().map(shown).unzip();
    let mut table = TextTable::new(headings.into_iter().chain(["Status".to_owned()]));
    if first.text(Field::Slo).is_some() {
        rows.sort_by_key(|row| curves::Load::of(steps, row.id));
    }
    for &row in &rows {
        let figures = fields.iter().map(|&field| format::cell(row, field));
        table.push(figures.chain([steps.status(row.id).label().to_owned()]));
    }
    let workload = match name(Field::WorkloadName) {
        plain if !plain.contains(' ') => format!("{plain} tokens in/out"),
        _ => format::workload(first),
    };
    let title = super::one_line(&format!("{}, {workload}", name(Field::Deployment)));
    let mut text = format!("{title}\n\n{table}\n");
    for table in [classes(&rows, columns[0]), observed(&rows, columns[0])].into_iter().flatten() {
        text += &format!("{table}\n");
    }
    for row in rows {
        for remark in remarks(row) {
            text += &format!("At {}: {}\n", row.load(), super::one_line(&remark));
        }
    }
    text + &super::findings::by_load(steps, of_run)
}

/// Each class's figures at each load, if the workload is a mix.
fn classes(rows: &[Row], (load, heading): (Field, &str)) -> Option<TextTable> {
    let columns = [&COUNTS, figure_columns(rows[0].replies())].concat();
    let headings = columns.iter().map(|(_, heading)| *heading);
    let mut table = TextTable::new([heading, "Class"].into_iter().chain(headings));
    for &row in rows {
        for class in row.classes() {
            let figure = |&(field, _): &(Field, _)| {
                class
                    .figures
                    .get(&field)
                    .map_or(MISSING.to_owned(), |&it| format::figure(field, it))
            };
            let names = [format::cell(row, load), class.name.clone()];
            table.push(names.into_iter().chain(columns.iter().map(figure)));
        }
    }
    rows.iter().any(|row| row.is_whole_mix()).then_some(table)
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
    let damage = steps.damage(best.id).map(|damage| {
        format!("\n  No plan will choose this deployment. {}", damage.describe(steps))
    });
    let beyond = beyond + &damage.unwrap_or_default();
    let figure = |field| format::cell(best, field);
    let tokens =
        best.number(Field::Goodput).map(|_| format!(" and {} tokens/s", figure(Field::Goodput)));
    format!(
        "Highest load with {limits}: {}\n  Goodput: {} requests/s{}, from the {}% of requests within the limits.\n  {beyond}",
        best.load(),
        figure(Field::GoodputRps),
        tokens.unwrap_or_default(),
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
    let quality = row
        .number(Field::QualityScore)
        .map(|_| format!(", quality {}", figure(Field::QualityScore)));
    let quality = quality.unwrap_or_default();
    let waits = match row.replies() {
        Replies::Streamed => {
            format!("TTFT {} ms, ITL {} ms", figure(Field::TtftMedian), figure(Field::ItlMedian))
        }
        _ => format!("latency {} s", figure(Field::LatencyMedian)),
    };
    super::note(format_args!(
        "{place} {}: {} tokens/s, {waits}, {} ok, {} failed{quality}",
        row.load(),
        figure(row.replies().throughput()),
        figure(Field::Successes),
        figure(Field::Errors),
    ));
}

fn remarks(row: Row) -> impl Iterator<Item = String> {
    let short = row.number(Field::Short).filter(|&count| count > 0.0).map(|count| {
        format!("{} delivered fewer tokens than asked.", format::counted(count as usize, "request"))
    });
    row.text(Field::ErrorSummary)
        .map(str::to_owned)
        .into_iter()
        .chain(short)
        .chain(quality::by_skill(row))
        .chain(row.class_misses(&[]).into_iter().map(|miss| miss.describe() + "."))
}

//! Makes one row of the shards of a step, from their requests. No figure of theirs is averaged.

use std::ops::Range;
use std::time::Duration;

use super::readings::{Reading, StepReadings};
use super::{Outcome, RequestRecord, Sample, StepRequests, Window, cross_check, summarize};
use crate::model::schema::{Field, Role};
use crate::model::table::{Record, Row, Table, Value, group_by};

/// The most shards that one load may be split into.
pub const MOST_SHARDS: u32 = 10_000;

/// Shards of one step agree in these. Settings are left out, as only shard 0 looks at the GPUs.
const ALIKE: [Field; 4] = [Field::Shards, Field::Step, Field::Model, Field::Version];
/// The merged row has the worst shard's.
const OF_THE_CLIENT: [Field; 3] = [Field::ClientLagMean, Field::ClientLagP99, Field::ClientCpu];

/// Of a step. A shard with nothing to send has no window, and may start a moment before the others.
const LEAST_LENGTH: Duration = Duration::from_secs(1);

/// One shard's part in one step.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// The file that it came from, for errors.
    pub source: &'a str,
    /// The table that holds the row.
    pub table: &'a Table,
    /// The shard's result for this step.
    pub row: Row<'a>,
    /// The requests behind the row. A shard that sent none has no records.
    pub requests: Option<&'a StepRequests>,
    /// What the shard read from the server and its GPUs, if anything.
    pub readings: Option<&'a StepReadings>,
}

/// One step, as a single client that made the whole load would have recorded it.
pub struct Merged {
    /// A table with the step's one row.
    pub row: Table,
    /// The requests of all the shards, on one clock.
    pub requests: StepRequests,
    /// The readings of the first shard that has any, on the same clock.
    pub readings: Option<StepReadings>,
    /// The numbers of the shards that were not among the parts.
    pub missing: Vec<u32>,
    /// A column in which a missing shard's row for this step differs, so that it was kept apart.
    pub differing: Option<Field>,
}

/// Why shards cannot be merged.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum MergeError {
    /// A row does not say which shard it is, or when it began.
    #[error(
        "{file}: the row for {load} has no usable shard number or start time. Merge the file that `run --shard` wrote"
    )]
    Incomplete {
        /// The file that holds the row.
        file: String,
        /// The row's load, in words.
        load: String,
    },
    /// A shard sent requests, but their records were not given.
    #[error(
        "{file}: the requests of its step at {load} are not on record. Copy its .requests.arrow file beside it"
    )]
    NoRequests {
        /// The file that holds the row.
        file: String,
        /// The row's load, in words.
        load: String,
    },
    /// Two parts claim to be the same shard of one step.
    #[error("{} and {} both hold shard {index} at {load}, measured at the same time. Leave one out", .files[0], .files[1])]
    Twice {
        /// The files that hold them.
        files: [String; 2],
        /// The shard's number.
        index: u32,
        /// The step's load, in words.
        load: String,
    },
}

/// A part on the clock that all shards share.
struct Timed<'a> {
    part: Part<'a>,
    index: u32,
    /// When its step began, in milliseconds since the Unix epoch.
    started: i64,
    window: Window,
}

/// Returns a merged row for each step among these parts, in order of time.
pub fn merge(parts: &[Part]) -> Result<Vec<Merged>, MergeError> {
    let mut parts: Vec<Timed> = parts.iter().map(Timed::new).collect::<Result<_, _>>()?;
    parts.sort_by_key(|part| part.started);
    let key = |timed: &&Timed| {
        Vec::from_iter(alike().map(|field| timed.part.row.value(field).to_string()))
    };
    let mut steps = Vec::new();
    for alike in group_by(&parts, key) {
        steps.extend(if twice(&alike).is_some() { by_time(alike) } else { vec![alike] });
    }
    steps.sort_by_key(|step| step[0].started);
    steps.into_iter().map(|step| merge_step(step, &parts)).collect()
}

fn alike() -> impl Iterator<Item = Field> {
    [Role::Workload, Role::Load].into_iter().flat_map(Field::with_role).chain(ALIKE)
}

impl<'a> Timed<'a> {
    fn new(&part: &Part<'a>) -> Result<Self, MergeError> {
        let row = part.row;
        let (file, load) = (part.source.to_owned(), row.load());
        let sent_some = row.number(Field::MeasuredConcurrency) > Some(0.0);
        if part.requests.is_none() && sent_some {
            return Err(MergeError::NoRequests { file, load });
        }
        let timed = || {
            let Value::Time(started @ 0..) = row.value(Field::StartedAt) else {
                return None;
            };
            let shards =
                0.0..row.number(Field::Shards).filter(|&count| count <= MOST_SHARDS.into())?;
            let index = row.number(Field::Shard).filter(|index| shards.contains(index))? as u32;
            let idle =
                Window { start: Duration::ZERO, end: Duration::ZERO, sample: Sample::EndedInside };
            Some(Self {
                part,
                index,
                started,
                window: part.requests.map_or(idle, |step| step.window),
            })
        };
        timed().ok_or(MergeError::Incomplete { file, load })
    }

    fn since(&self, origin: i64) -> Duration {
        Duration::from_millis(self.started.abs_diff(origin))
    }

    fn window_since(&self, origin: i64) -> Range<Duration> {
        self.since(origin) + self.window.start..self.since(origin) + self.window.end
    }
}

fn twice<'a>(parts: &[&'a Timed<'a>]) -> Option<[&'a Timed<'a>; 2]> {
    let by_index = group_by(parts.iter().copied(), |part| part.index);
    by_index.iter().find_map(|same| same.first_chunk().copied())
}

/// Splits the same step of several runs, where one began after the other had ended.
fn by_time<'a>(parts: Vec<&'a Timed<'a>>) -> Vec<Vec<&'a Timed<'a>>> {
    let (mut runs, mut end) = (Vec::<Vec<&Timed>>::new(), Duration::ZERO);
    for part in parts {
        match runs.last_mut().filter(|_| part.since(0) < end) {
            Some(run) => run.push(part),
            None => runs.push(vec![part]),
        }
        end = end.max(part.since(0) + part.window.end.max(LEAST_LENGTH));
    }
    runs
}

fn merge_step(mut parts: Vec<&Timed>, all: &[Timed]) -> Result<Merged, MergeError> {
    if let Some(pair) = twice(&parts) {
        let files = pair.map(|timed| timed.part.source.to_owned());
        return Err(MergeError::Twice {
            files,
            index: pair[0].index,
            load: pair[0].part.row.load(),
        });
    }
    parts.sort_by_key(|part| part.index);
    // A load smaller than the number of shards leaves some with nothing to send.
    let mut active: Vec<&Timed> =
        parts.iter().copied().filter(|p| p.part.requests.is_some()).collect();
    if active.is_empty() {
        active.push(parts[0]);
    }
    let (first, origin) =
        (parts[0].part, active.iter().map(|part| part.started).min().unwrap_or(0));
    let (window, overlap_percent) = common_window(&active, origin);

    let (mut whole, mut requests) = (Vec::new(), Vec::new());
    for timed in &active {
        for request in timed.part.requests.iter().flat_map(|step| &step.requests) {
            let request = shifted(request, timed.since(origin));
            requests.extend(clipped(&request, timed.window_since(origin), window));
            whole.push(request);
        }
    }
    requests.sort_by_key(|request| request.sent);

    let run_id = format!("{}-merged", first.row.text(Field::RunId).unwrap_or_default());
    let step = first.row.number(Field::Step).unwrap_or_default() as u32;
    let readings = active.iter().find_map(|timed| {
        let delay = timed.since(origin).as_secs_f64();
        let later = |reading: &Reading| Reading { at: reading.at + delay, ..*reading };
        Some(StepReadings {
            run_id: run_id.clone(),
            step,
            window: window.seconds_span(),
            readings: timed.part.readings?.readings.iter().map(later).collect(),
        })
    });

    let mut record = summarize(&requests, window)
        .with(Field::RunId, &*run_id)
        .with(Field::StartedAt, Value::Time(origin))
        .with(Field::ShardsMerged, parts.len())
        .with(Field::ShardOverlap, overlap_percent);
    for field in OF_THE_CLIENT {
        record.set(field, active.iter().filter_map(|p| p.part.row.number(field)).reduce(f64::max));
    }
    // The server was frozen only while no shard heard from it.
    let frozen = active.iter().filter_map(|timed| timed.part.row.number(Field::Frozen));
    record.set(Field::Frozen, frozen.reduce(f64::min));
    // A shard leaves this empty for a trace, whose load changes by design.
    if active.iter().any(|timed| timed.part.row.number(Field::Drift).is_some()) {
        record.set(Field::Drift, super::drift_percent(&requests, window));
    }
    if let Some(readings) = &readings {
        record.extend(readings.summarize());
        record.extend(cross_check(&whole, readings));
    }
    let measured_power =
        first.readings.and_then(|readings| readings.summarize().number(Field::Power));
    let stated_power =
        first.row.number(Field::Power).filter(|&watts| Some(watts) != measured_power);
    record.extend(Record::default().with(Field::Power, stated_power));
    let count = first.row.number(Field::Shards).unwrap_or_default() as u32;
    let missing =
        Vec::from_iter((0..count).filter(|&index| parts.iter().all(|part| part.index != index)));
    let stray = all
        .iter()
        .find(|other| missing.contains(&other.index) && other.since(origin) < LEAST_LENGTH);
    Ok(Merged {
        row: with_figures(first, record),
        requests: StepRequests { run_id, step, window, requests },
        readings,
        differing: stray.and_then(|stray| {
            alike().find(|&field| stray.part.row.value(field) != first.row.value(field))
        }),
        missing,
    })
}

/// For timed steps, the time in which every shard was measuring. A fixed count of requests needs
/// the time in which any was. Also gives the first as a share of the second.
fn common_window(parts: &[&Timed], origin: i64) -> (Window, f64) {
    let spans = || parts.iter().map(|part| part.window_since(origin));
    let all = spans().reduce(|a, b| a.start.max(b.start)..a.end.min(b.end)).unwrap_or_default();
    let any = spans().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
    let length = |span: &Range<Duration>| span.end.saturating_sub(span.start).as_secs_f64();
    let percent = if any.is_empty() { 100.0 } else { 100.0 * length(&all) / length(&any) };
    let sample = parts[0].window.sample;
    let span = if sample == Sample::EndedInside && !all.is_empty() { all } else { any };
    (Window { start: span.start, end: span.end, sample }, percent)
}

fn shifted(request: &RequestRecord, delay: Duration) -> RequestRecord {
    let later = |instant: Option<Duration>| instant.map(|instant| instant + delay);
    RequestRecord {
        due: later(request.due),
        sent: request.sent + delay,
        first_token: later(request.first_token),
        last_token: later(request.last_token),
        silent_from: later(request.silent_from),
        first_answer: later(request.first_answer),
        ended: request.ended + delay,
        ..request.clone()
    }
}

/// The request as one client with the common window would have recorded it.
fn clipped(
    request: &RequestRecord,
    shard_window: Range<Duration>,
    window: Window,
) -> Option<RequestRecord> {
    let mut request = request.clone();
    if window.sample == Sample::BegunInside {
        // A late shard's warm-up reaches into the window, and is not among the requests counted.
        request.is_cool_down |=
            (window.start..shard_window.start).contains(&request.due.unwrap_or(request.sent));
        return Some(request);
    }
    if request.began() >= window.end {
        return None;
    }
    if let Some((first, last)) = request.first_reply().zip(request.last_token) {
        // Only the ends of a stream are on record, so its chunks are taken to be evenly spread.
        let share = |start: Duration, end: Duration| match last.checked_sub(first) {
            Some(span) if !span.is_zero() => {
                last.min(end).saturating_sub(first.max(start)).div_duration_f64(span)
            }
            _ => f64::from((start..=end).contains(&first)),
        };
        let (common, of_shard) =
            (share(window.start, window.end), share(shard_window.start, shard_window.end));
        let kept =
            if of_shard > 0.0 { f64::from(request.chunks_in_window) / of_shard } else { 0.0 };
        request.chunks_in_window = ((kept * common).round() as u32).min(request.chunks);
    }
    if request.ended > window.end && request.outcome != Outcome::Unfinished {
        (request.outcome, request.ended) = (Outcome::Unfinished, window.end);
    }
    Some(request)
}

/// The part's row with its own figures replaced.
fn with_figures(part: Part, figures: Record) -> Table {
    let is_figure = |field: Field| {
        field.is_metric()
            || [Field::Shard, Field::ErrorSummary, Field::TokenSource].contains(&field)
    };
    let figures = Table::from_records(&[figures]);
    let mut row = part.table.take(&[part.row.id]);
    for field in Field::stored() {
        if is_figure(field) || !figures.row(0).value(field).is_null() {
            row.set(field, figures.column(field).clone());
        }
    }
    row
}

//! Request files: an Arrow row for every request behind a result file's rows.

use std::sync::Arc;
use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, UInt32Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float64Array, ListArray, RecordBatch, StringArray, UInt32Array,
};
use arrow_schema::ArrowError;

use super::DecodeError;
use super::file::damaged;
use super::steps::RecordKind;
use crate::measure::{Cause, Failure, Gaps, Outcome, RequestRecord, Sample, StepRequests, Window};

/// The version of the request files that this release writes.
pub const VERSION: u32 = 1;
pub(super) const VERSION_KEY: &str = "servescope.requests_version";

const SUCCESS: &str = "success";
const UNFINISHED: &str = "unfinished";
const HTTP: &str = "http_";
const CAUSES: [(Cause, &str); 5] = [
    (Cause::Connect, "connect"),
    (Cause::StreamError, "stream_error"),
    (Cause::Cut, "cut"),
    (Cause::Timeout, "timeout"),
    (Cause::Protocol, "protocol"),
];

/// Returns the request file `earlier` with one more step, or a new file if there is none.
pub fn append(earlier: Option<Vec<u8>>, step: &StepRequests) -> Result<Vec<u8>, DecodeError> {
    let earlier = earlier.map(batches).transpose()?.unwrap_or_default();
    super::write_after(&earlier, &to_batch(step)?, RecordKind::Requests)
}

/// Fails unless this is a request file.
pub fn check(bytes: Vec<u8>) -> Result<(), DecodeError> {
    batches(bytes).map(drop)
}

/// Reads every step of a request file.
pub fn decode(bytes: Vec<u8>) -> Result<Vec<StepRequests>, DecodeError> {
    let mut steps: Vec<StepRequests> = Vec::new();
    for batch in batches(bytes)? {
        let columns = Columns::of(&batch);
        for row in 0..batch.num_rows() {
            let unreadable = || damaged(&format!("request {} of a step is incomplete", row + 1));
            let cells = Cells { columns: &columns, row };
            let (run_id, number) =
                cells.text("run_id").zip(cells.count("run_step")).ok_or_else(unreadable)?;
            let request = cells.request().ok_or_else(unreadable)?;
            match steps.last_mut().filter(|step| (&*step.run_id, step.step) == (run_id, number)) {
                Some(step) => step.requests.push(request),
                None => steps.push(StepRequests {
                    run_id: run_id.to_owned(),
                    step: number,
                    window: cells.window().ok_or_else(unreadable)?,
                    requests: vec![request],
                }),
            }
        }
    }
    Ok(steps)
}

fn batches(bytes: Vec<u8>) -> Result<Vec<RecordBatch>, DecodeError> {
    super::side_batches(bytes, (VERSION_KEY, VERSION), "request records")
}

fn to_batch(step: &StepRequests) -> Result<RecordBatch, ArrowError> {
    let (requests, window) = (|| step.requests.iter(), step.window);
    let float = |of: &dyn Fn(&RequestRecord) -> Option<f64>| -> ArrayRef {
        Arc::new(requests().map(of).collect::<Float64Array>())
    };
    let time = |of: &dyn Fn(&RequestRecord) -> Option<Duration>| {
        float(&|request| Some(of(request)?.as_secs_f64()))
    };
    let count = |of: &dyn Fn(&RequestRecord) -> Option<u32>| -> ArrayRef {
        Arc::new(requests().map(of).collect::<UInt32Array>())
    };
    let flag = |of: &dyn Fn(&RequestRecord) -> bool| -> ArrayRef {
        Arc::new(requests().map(|request| Some(of(request))).collect::<BooleanArray>())
    };
    let text = |of: &dyn Fn(&RequestRecord) -> Option<String>| -> ArrayRef {
        Arc::new(requests().map(of).collect::<StringArray>())
    };
    let gaps = || requests().map(|request| request.gaps.counts());
    let gap_lengths = gaps().map(|gaps| Some(gaps.map(|(length, _)| Some(length))));
    let gap_counts = gaps().map(|gaps| Some(gaps.map(|(_, count)| Some(count))));
    let columns: [(&str, ArrayRef); _] = [
        ("run_id", text(&|_| Some(step.run_id.clone()))),
        ("run_step", count(&|_| Some(step.step))),
        ("measured", flag(&|r| window.samples(r))),
        ("outcome", text(&|r| Some(outcome_name(&r.outcome)))),
        ("message", text(&|r| Some(r.failure()?.message.clone()))),
        ("ttft_ms", float(&RequestRecord::ttft_ms)),
        ("itl_ms", float(&RequestRecord::itl_ms)),
        ("latency_s", float(&|r| r.succeeded().then(|| r.latency_s()))),
        ("due_s", time(&|r| r.due)),
        ("sent_s", time(&|r| Some(r.sent))),
        ("first_token_s", time(&|r| r.first_token)),
        ("first_answer_s", time(&|r| r.first_answer)),
        ("last_token_s", time(&|r| r.last_token)),
        ("ended_s", time(&|r| Some(r.ended))),
        ("prompt_tokens", count(&|r| r.prompt_tokens)),
        ("output_tokens", count(&|r| r.output_tokens)),
        ("cached_tokens", count(&|r| r.cached_tokens)),
        ("first_chunk_tokens", count(&|r| r.first_chunk_tokens)),
        ("requested_prompt_tokens", count(&|r| r.requested_prompt_tokens)),
        ("requested_output_tokens", count(&|r| Some(r.requested_output_tokens))),
        ("earlier_turns", count(&|r| Some(r.earlier_turns))),
        ("chunks", count(&|r| Some(r.chunks))),
        ("chunks_in_window", count(&|r| Some(r.chunks_in_window))),
        ("arrivals", count(&|r| (r.arrivals > 0).then_some(r.arrivals))),
        ("gap_ms", Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(gap_lengths))),
        ("gap_counts", Arc::new(ListArray::from_iter_primitive::<UInt32Type, _, _>(gap_counts))),
        ("sample_weight", count(&|r| Some(r.sample_weight))),
        ("resent", flag(&|r| r.resent)),
        ("cool_down", flag(&|r| r.is_cool_down)),
        ("window_start_s", time(&|_| Some(window.start))),
        ("window_end_s", time(&|_| Some(window.end))),
        ("fixed_count", flag(&|_| window.sample == Sample::BegunInside)),
        ("silent_from_s", time(&|r| r.silent_from)),
        ("inputs", count(&|r| (r.inputs > 0).then_some(r.inputs))),
        ("may_end_early", flag(&|r| r.may_end_early)),
        ("class", text(&|r| r.class.as_deref().map(str::to_owned))),
    ];
    super::batch(step.requests.len(), columns.into_iter(), (VERSION_KEY, VERSION))
}

fn outcome_name(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Success => SUCCESS.to_owned(),
        Outcome::Unfinished => UNFINISHED.to_owned(),
        Outcome::Failed(Failure { cause: Cause::Status(status), .. }) => format!("{HTTP}{status}"),
        Outcome::Failed(failure) => CAUSES
            .iter()
            .filter(|(cause, _)| *cause == failure.cause)
            .map(|(_, name)| *name)
            .collect(),
    }
}

struct Columns<'a>(rustc_hash::FxHashMap<&'a str, &'a dyn Array>);

impl<'a> Columns<'a> {
    fn of(batch: &'a RecordBatch) -> Self {
        let names = batch.schema_ref().fields().iter().map(|field| field.name().as_str());
        Self(names.zip(batch.columns().iter().map(AsRef::as_ref)).collect())
    }
}

/// One row. A cell that is null, absent or of another type reads as `None`.
struct Cells<'a> {
    columns: &'a Columns<'a>,
    row: usize,
}

impl<'a> Cells<'a> {
    fn filled(&self, name: &str) -> Option<&'a dyn Array> {
        self.columns.0.get(name).copied().filter(|array| array.is_valid(self.row))
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        Some(self.filled(name)?.as_string_opt::<i32>()?.value(self.row))
    }

    fn count(&self, name: &str) -> Option<u32> {
        Some(self.filled(name)?.as_primitive_opt::<UInt32Type>()?.value(self.row))
    }

    fn flag(&self, name: &str) -> Option<bool> {
        Some(self.filled(name)?.as_boolean_opt()?.value(self.row))
    }

    fn time(&self, name: &str) -> Option<Duration> {
        let seconds = self.filled(name)?.as_primitive_opt::<Float64Type>()?.value(self.row);
        // Sums of times must not overflow, and no step lasts a century.
        Duration::try_from_secs_f64(seconds).ok().filter(|time| time.as_secs() <= u32::MAX.into())
    }

    fn gaps(&self) -> Option<Gaps> {
        let list = |name| Some(self.filled(name)?.as_list_opt::<i32>()?.value(self.row));
        let (lengths, counts) = (list("gap_ms")?, list("gap_counts")?);
        let lengths = lengths.as_primitive_opt::<Float32Type>()?.values();
        let counts = counts.as_primitive_opt::<UInt32Type>()?.values();
        let mut gaps = Gaps::default();
        lengths.iter().zip(counts).for_each(|(&length, &count)| gaps.add_many(length, count));
        Some(gaps)
    }

    fn outcome(&self) -> Option<Outcome> {
        let cause = match self.text("outcome")? {
            SUCCESS => return Some(Outcome::Success),
            UNFINISHED => return Some(Outcome::Unfinished),
            name => match name.strip_prefix(HTTP) {
                Some(status) => Cause::Status(status.parse().ok()?),
                None => CAUSES.iter().find(|(_, known_name)| *known_name == name)?.0,
            },
        };
        Some(Outcome::Failed(Failure::new(cause, self.text("message").unwrap_or_default())))
    }

    fn window(&self) -> Option<Window> {
        Some(Window {
            start: self.time("window_start_s")?,
            end: self.time("window_end_s")?,
            sample: if self.flag("fixed_count")? {
                Sample::BegunInside
            } else {
                Sample::EndedInside
            },
        })
    }

    fn request(&self) -> Option<RequestRecord> {
        Some(RequestRecord {
            due: self.time("due_s"),
            sent: self.time("sent_s")?,
            first_token: self.time("first_token_s"),
            last_token: self.time("last_token_s"),
            silent_from: self.time("silent_from_s"),
            first_answer: self.time("first_answer_s"),
            ended: self.time("ended_s")?,
            outcome: self.outcome()?,
            chunks: self.count("chunks")?,
            chunks_in_window: self.count("chunks_in_window")?,
            arrivals: self.count("arrivals").unwrap_or(0),
            gaps: self.gaps()?,
            sample_weight: self.count("sample_weight")?,
            prompt_tokens: self.count("prompt_tokens"),
            output_tokens: self.count("output_tokens"),
            cached_tokens: self.count("cached_tokens"),
            first_chunk_tokens: self.count("first_chunk_tokens"),
            requested_prompt_tokens: self.count("requested_prompt_tokens"),
            requested_output_tokens: self.count("requested_output_tokens")?,
            earlier_turns: self.count("earlier_turns")?,
            is_cool_down: self.flag("cool_down")?,
            resent: self.flag("resent")?,
            inputs: self.count("inputs").unwrap_or(0),
            may_end_early: self.flag("may_end_early").unwrap_or(false),
            class: self.text("class").map(Arc::from),
        })
    }
}

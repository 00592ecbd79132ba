//! The lifecycle reports of inference-perf, in seconds.

use serde_json::Value as Json;

use super::report::{SECOND, Step};
use super::{JsonFormat, Rows, has_all};
use crate::formats::import::{Topic, Warnings};
use crate::model::schema::{Family, Field};

pub const FORMAT: JsonFormat = JsonFormat {
    name: TOOL,
    recognises: |json| has_all(json, &["load_summary", "successes"]),
    read,
};
const TOOL: &str = "inference-perf";
/// The `method` of a stage's report, and of the summary of them all.
pub const STAGE: &str = "one stage";
pub const POOLED: &str = "all stages pooled";

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let step = Step::new(json, line, TOOL);
    step.copy(&[
        (Field::Successes, "successes/count"),
        (Field::Errors, "failures/count"),
        (Field::Concurrency, "load_summary/concurrency"),
        (Field::Duration, "benchmark_time_seconds"),
        (Field::MeasuredRps, "successes/throughput/requests_per_sec"),
        (Field::OutputThroughput, "successes/throughput/output_tokens_per_sec"),
        (Field::TotalThroughput, "successes/throughput/total_tokens_per_sec"),
    ]);
    let rate = step.number("load_summary/requested_rate");
    // In a concurrent stage, that holds the number of requests.
    step.set(Field::RequestRate, rate.filter(|_| step.figure(Field::Concurrency).is_none()));
    step.set(
        Field::Method,
        if rate.or(step.figure(Field::Concurrency)).is_some() { STAGE } else { POOLED },
    );

    let of = |metric: &'static str| {
        let step = &step;
        move |name: &str| step.number(&format!("successes/{metric}/{name}"))
    };
    step.latencies(Family::TTFT, SECOND, &of("latency/time_to_first_token"));
    step.latencies(Family::TPOT, SECOND, &of("latency/normalized_time_per_output_token"));
    step.latencies(Family::REQUEST_LATENCY, SECOND, &of("latency/request_latency"));
    // Before 0.5 this divided by stream events, of which there may be two to a token.
    if step.get("benchmark_time_seconds").is_some() {
        step.latencies(Family::ITL, SECOND, &of("latency/time_per_output_token"));
    }
    let has_old_name = step.get("successes/prompt_len").is_some();
    step.lengths(
        Family::PROMPT_TOKENS,
        &of(if has_old_name { "prompt_len" } else { "prompt_tokens" }),
    );
    step.lengths(Family::OUTPUT_TOKENS, &of("output_len"));
    for figures in ["successes", "successes/latency", "successes/throughput"] {
        step.name_unread_figures(figures);
    }
    if step.figure(Field::Errors) > Some(0.0) {
        step.warn(Topic::UnusedFigures, "failures.*");
    }
    step.name_unread(json, &|_, value| value.is_string());
    Ok(vec![step.finish(warnings)?])
}

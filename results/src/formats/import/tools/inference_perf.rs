//! The lifecycle reports of inference-perf, in seconds.

use serde_json::Value as Json;

use super::report::{SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all};
use crate::formats::import::{Topic, Warnings};
use crate::model::schema::{Family, Field, METHOD_ONE_STAGE, METHOD_POOLED};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["inference-perf"],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["load_summary", "successes"]),
        read,
    }),
    side_files: SIDE_FILES,
};
const SIDE_FILES: &[SideFile] = &[
    SideFile {
        sign: Sign::Json(|json| has_all(json, &["start_time", "end_time", "request", "info"])),
        what: "inference-perf's per-request records",
        instead: STAGES,
    },
    SideFile {
        sign: Sign::Json(|json| has_all(json, &["global", "reports"])),
        what: "inference-perf's checks",
        instead: STAGES,
    },
    SideFile {
        sign: Sign::Text(|start| start.starts_with("api:") || start.contains("\nload:\n")),
        what: "inference-perf's settings",
        instead: STAGES,
    },
];
const STAGES: &str = "each stage_N_lifecycle_metrics.json";

const TOOL: &str = "inference-perf";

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
        if rate.or(step.figure(Field::Concurrency)).is_some() {
            METHOD_ONE_STAGE
        } else {
            METHOD_POOLED
        },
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

//! The summaries of Ray's LLMPerf, in seconds.

use serde_json::Value as Json;

use super::report::{SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all};
use crate::formats::import::Warnings;
use crate::model::schema::{Family, Field};
use crate::model::table::Value;

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["num_concurrent_requests", THROUGHPUT]),
        read,
    }),
    side_files: &[SideFile {
        sign: Sign::Json(|json| has_all(json, &["ttft_s", "number_output_tokens", "error_code"])),
        what: "LLMPerf's per-request records",
        instead: "the file that ends in _summary.json",
    }],
};

const TOOL: &str = "LLMPerf";
const THROUGHPUT: &str = "results_mean_output_throughput_token_per_s";

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let step = Step::new(json, line, TOOL);
    step.model(step.text("model"));
    step.copy(&[
        (Field::Concurrency, "num_concurrent_requests"),
        (Field::Isl, "mean_input_tokens"),
        (Field::Osl, "mean_output_tokens"),
        (Field::OutputThroughput, THROUGHPUT),
        (Field::Successes, "results_num_completed_requests"),
        (Field::Errors, "results_number_errors"),
    ]);
    let per_minute = step.number("results_num_completed_requests_per_min");
    step.set(Field::MeasuredRps, per_minute.map(|requests| requests / 60.0));
    step.set(Field::StartedAt, step.number("timestamp").map(|s| Value::Time((s * 1e3) as i64)));
    for (field, side, word) in [(Field::Isl, "input", "in"), (Field::Osl, "output", "out")] {
        let spread = step.number(&format!("stddev_{side}_tokens")).filter(|&spread| spread > 0.0);
        if let Some((mean, spread)) = step.figure(field).zip(spread) {
            step.detail(format!("normal {mean}±{spread} {word}"));
        }
    }
    let of = |metric: &'static str| {
        let step = &step;
        move |name: &str| {
            let quantiles = if name.starts_with('p') { "quantiles_" } else { "" };
            step.number(&format!("results_{metric}_{quantiles}{name}"))
        }
    };
    step.latencies(Family::TTFT, SECOND, &of("ttft_s"));
    // Its "inter-token latency" includes the wait for the first token, as our TPOT does.
    step.latencies(Family::TPOT, SECOND, &of("inter_token_latency_s"));
    step.latencies(Family::REQUEST_LATENCY, SECOND, &of("end_to_end_latency_s"));
    step.lengths(Family::PROMPT_TOKENS, &of("number_input_tokens"));
    step.lengths(Family::OUTPUT_TOKENS, &of("number_output_tokens"));

    // Whatever is no result came from --metadata or --additional-sampling-params.
    step.ignore(&["version", "name", "api"]);
    for (key, value) in step.unread(json) {
        if !key.starts_with("results_") {
            step.keep_as_setting(key, value);
        }
    }
    Ok(vec![step.finish(warnings)?])
}

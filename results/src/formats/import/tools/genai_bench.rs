//! The report that genai-bench writes for each scenario and load.

use serde_json::Value as Json;

use super::companions::Companion;
use super::report::{MILLISECOND, SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all};
use crate::formats::import::Warnings;
use crate::model::schema::{Family, Field};
use crate::model::spellings;

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(&json[TOTALS], &["scenario", "stats"]),
        read,
    }),
    side_files: &[SideFile {
        sign: Sign::Json(|json| has_all(json, &["api_backend", "traffic_scenario"])),
        what: "genai-bench's settings",
        instead: "the experiment's folder",
    }],
};
pub const COMPANIONS: &[Companion] =
    &[Companion { name: "experiment_metadata.json", read: add_deployment }];

pub const TOOL: &str = "genai-bench";
const TOTALS: &str = "aggregated_metrics";

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let step = Step::new(&json[TOTALS], line, TOOL);
    step.copy(&[
        (Field::Concurrency, "num_concurrency"),
        (Field::RequestRate, "request_rate"),
        (Field::Duration, "run_duration"),
        (Field::Successes, "num_completed_requests"),
        (Field::Errors, "num_error_requests"),
        (Field::OutputThroughput, "mean_output_throughput_tokens_per_s"),
        (Field::TotalThroughput, "mean_total_tokens_throughput_tokens_per_s"),
    ]);
    let per_minute = step.number("requests_per_minute").map(|requests| requests / 60.0);
    step.set(Field::MeasuredRps, step.number("requests_per_second").or(per_minute));
    step.set(Field::Batch, step.number("batch_size").filter(|&inputs| inputs > 1.0));
    add_scenario(&step, step.text("scenario").unwrap_or_default());

    let unit_s = match json["_time_unit"].as_str() {
        Some("ms") => MILLISECOND,
        Some("s") | None => SECOND,
        Some(other) => {
            step.refuse("_time_unit", &other, "is not a unit of time. Write s or ms".to_owned());
            SECOND
        }
    };
    let of = |metric: &'static str| {
        let step = &step;
        move |name: &str| step.number(&format!("stats/{metric}/{name}"))
    };
    step.latencies(Family::TTFT, unit_s, &of("ttft"));
    // Its TPOT leaves out the first token, as our ITL does.
    step.latencies(Family::ITL, unit_s, &of("tpot"));
    step.latencies(Family::REQUEST_LATENCY, unit_s, &of("e2e_latency"));
    step.lengths(Family::PROMPT_TOKENS, &of("num_input_tokens"));
    step.lengths(Family::OUTPUT_TOKENS, &of("num_output_tokens"));
    step.ignore(&["iteration_type", "num_requests", "error_rate"]);
    step.name_unread_figures("stats");
    step.name_unread(step.json(), &|_, _| false);
    Ok(vec![step.finish(warnings)?])
}

/// `D(100,1000)` has fixed lengths. Any other scenario is named as it is.
fn add_scenario(step: &Step, scenario: &str) {
    let lengths = || {
        let (isl, osl) = scenario.strip_prefix("D(")?.strip_suffix(')')?.split_once(',')?;
        isl.trim().parse::<i64>().ok().zip(osl.trim().parse::<i64>().ok())
    };
    match lengths() {
        Some((isl, osl)) => {
            step.set(Field::Isl, isl);
            step.set(Field::Osl, osl);
        }
        None => step.detail(scenario),
    }
}

fn add_deployment(step: &Step) {
    step.model(step.text("model").or(step.text("api_model_name")));
    step.set(Field::Backend, step.text("server_engine").map(spellings::backend));
    step.set(Field::Version, step.text("server_version"));
    step.set(Field::Accelerator, step.text("server_gpu_type"));
    step.copy(&[(Field::Gpus, "server_gpu_count")]);
}

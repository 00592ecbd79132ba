//! The JSON of `vllm bench serve`, `benchmark_serving.py` and `vllm-bench`.

use serde_json::Value as Json;

use super::report::{MILLISECOND, SECOND, Step};
use super::{JsonFormat, has_all};
use crate::schema::{Family, Field};
use crate::table::Value;

pub const FORMAT: JsonFormat = JsonFormat {
    name: TOOL,
    recognises: |json| has_all(json, &["completed", "output_throughput"]),
    read: |json, line| Ok(vec![read(json, line).finish()?]),
};
pub const TOOL: &str = "vllm bench";
/// What people pass as `--metadata`, where it has a column's name.
const METADATA: [Field; 7] = [
    Field::Accelerator,
    Field::Version,
    Field::Tp,
    Field::Gpus,
    Field::Precision,
    Field::Isl,
    Field::Osl,
];

pub fn read(json: &Json, line: u64) -> Step<'_> {
    let step = Step::new(json, line, TOOL);
    add_figures(&step);
    step.gaps(MILLISECOND, &|name| step.number(&format!("{name}_itl_ms")));
    step.model(step.text("model_id"));
    // `backend` is the client's protocol, whatever the server was.
    step.endpoint(step.text("backend").or(step.text("endpoint_type")).map(|name| match name {
        "openai" | "vllm" => "completions",
        other => other,
    }));
    step.started(step.text("date").map(iso_date).as_deref());
    step.set(Field::Method, step.get("ramp_up_strategy").map(|_| "ramped rate"));
    for field in METADATA {
        let text =
            step.get(field.key()).map(|json| json.as_str().map_or(json.to_string(), str::to_owned));
        step.set(field, text.as_deref().and_then(|text| Value::parse(text, field.kind())));
    }
    step
}

/// What SGLang's fork of the script has too.
pub fn add_figures(step: &Step) {
    step.copy(&[
        (Field::Concurrency, "max_concurrency"),
        (Field::RequestRate, "request_rate"),
        (Field::Duration, "duration"),
        (Field::Successes, "completed"),
        (Field::MeasuredRps, "request_throughput"),
        (Field::OutputThroughput, "output_throughput"),
    ]);
    let completed = step.number("completed");
    step.set(
        Field::Errors,
        step.number("failed").or_else(|| Some(step.number("num_prompts")? - completed?)),
    );
    let totals = ["total_input_tokens", "total_output_tokens"].map(|key| step.number(key));
    let total_rate = step.number(step.first(&["total_token_throughput", "total_throughput"]));
    step.set(
        Field::TotalThroughput,
        total_rate.or_else(|| Some((totals[0]? + totals[1]?) / step.number("duration")?)),
    );
    for (field, total) in [Field::PromptTokensMean, Field::OutputTokensMean].into_iter().zip(totals)
    {
        step.set(field, total.zip(completed).map(|(total, requests)| total / requests));
    }
    // Its TPOT leaves out the first token, as our ITL does.
    for (family, metric) in [
        (Family::TTFT, "ttft"),
        (Family::ITL, "tpot"),
        (Family::REQUEST_LATENCY, "e2el"),
        (Family::REQUEST_LATENCY, "e2e_latency"),
    ] {
        step.latencies(family, MILLISECOND, &|name| step.number(&format!("{name}_{metric}_ms")));
        // InferenceX drops the suffix, and with it the milliseconds.
        step.latencies(family, SECOND, &|name| step.number(&format!("{name}_{metric}")));
    }
    if step.text("dataset_name").is_none_or(|name| name.starts_with("random")) {
        step.copy(&[(Field::Isl, "random_input_len"), (Field::Osl, "random_output_len")]);
    }
}

/// From `20260527-075026`.
fn iso_date(date: &str) -> String {
    let parsed = chrono::NaiveDateTime::parse_from_str(date, "%Y%m%d-%H%M%S");
    parsed.map_or(date.to_owned(), |time| time.to_string())
}

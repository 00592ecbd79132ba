//! GuideLLM's JSON report: the layout of 0.2 and 0.3, and those since.

use serde_json::Value as Json;

use super::report::{MILLISECOND, SECOND, Step};
use super::{JsonFormat, Rows, with_version};
use crate::import::ImportError;
use crate::schema::{Family, Field};
use crate::table::{Record, Value};

pub const FORMAT: JsonFormat = JsonFormat {
    name: TOOL,
    recognises: |json| json["benchmarks"][0]["metrics"]["output_tokens_per_second"].is_object(),
    read,
};
const TOOL: &str = "GuideLLM";

fn read(report: &Json, line: u64) -> Rows {
    let steps = report["benchmarks"].as_array().into_iter().flatten();
    steps.map(|json| read_step(report, json, line)).collect()
}

fn read_step(report: &Json, json: &Json, line: u64) -> Result<Record, ImportError> {
    let step = Step::new(json, line, &with_version(TOOL, &report["metadata"]["guidellm_version"]));
    let totals = step.first(&["metrics/request_totals", "request_totals"]);
    for (field, key) in [
        (Field::Successes, "successful"),
        (Field::Errors, "errored"),
        (Field::Incomplete, "incomplete"),
    ] {
        step.set(field, step.number(&format!("{totals}/{key}")));
    }
    step.copy(&[
        (Field::OutputThroughput, "metrics/output_tokens_per_second/total/mean"),
        (Field::MeasuredRps, "metrics/requests_per_second/successful/mean"),
        (Field::MeasuredConcurrency, "metrics/request_concurrency/total/mean"),
        (Field::Duration, "duration"),
        (Field::Warmup, step.first(&["warmup_duration", "args/warmup_duration"])),
    ]);
    let of = |metric: &'static str| {
        let step = &step;
        move |name: &str| {
            let key = match name {
                "p1" => "percentiles/p01".to_owned(),
                _ if name.starts_with('p') => format!("percentiles/{}", name.replace('.', "")),
                _ => name.to_owned(),
            };
            step.number(&format!("metrics/{metric}/successful/{key}"))
        }
    };
    step.latencies(Family::TTFT, MILLISECOND, &of("time_to_first_token_ms"));
    step.latencies(Family::ITL, MILLISECOND, &of("inter_token_latency_ms"));
    step.latencies(Family::REQUEST_LATENCY, SECOND, &of("request_latency"));
    step.lengths(Family::PROMPT_TOKENS, &of("prompt_token_count"));
    step.lengths(Family::OUTPUT_TOKENS, &of("output_token_count"));
    // Before 0.4, TPOT left out TTFT, and total throughput could count a prompt twice.
    if step.get("config").is_some() && step.figure(Field::Successes) != Some(0.0) {
        step.latencies(Family::TPOT, MILLISECOND, &of("time_per_output_token_ms"));
        // Its total has the prompts of refused requests in it.
        let among = if step.figure(Field::Errors) > Some(0.0) { "successful" } else { "total" };
        step.set(
            Field::TotalThroughput,
            step.number(&format!("metrics/tokens_per_second/{among}/mean")),
        );
    }
    add_load(&step);
    add_workload(&step, report);
    step.set(Field::RunId, step.text(step.first(&["config/run_id", "run_id"])));
    step.set(
        Field::StartedAt,
        step.number("start_time").map(|seconds| Value::Time((seconds * 1e3) as i64)),
    );
    step.endpoint(step.text(
        step.first(&["config/backend/request_format", "requests/successful/0/request_type"]),
    ));
    let named_in_request = || {
        step.text("requests/successful/0/request_args")?
            .split("'model': '")
            .nth(1)?
            .split('\'')
            .next()
    };
    step.model(
        step.text(step.first(&["config/backend/model", "worker/backend_model"]))
            .or_else(named_in_request),
    );
    step.finish()
}

/// `max_concurrency` is only a safety cap, and no load.
fn add_load(step: &Step) {
    let strategy = step.first(&["config/strategy", "args/strategy"]);
    let kind = step.text(&format!("{strategy}/type_"));
    step.set(
        Field::Concurrency,
        step.number(&format!("{strategy}/streams"))
            .or((kind == Some("synchronous")).then_some(1.0)),
    );
    step.set(Field::RequestRate, step.number(&format!("{strategy}/rate")));
    step.set(Field::Method, kind.map(|kind| format!("{kind} strategy")));
}

/// The settings are `a=1,b=2`, a Python dictionary in a string, or JSON, by version.
fn add_workload(step: &Step, report: &Json) {
    let places = [&report["config"]["spec"]["data"], &report["args"]["data"]];
    let data = places.into_iter().find(|data| !data.is_null()).or(step.get("request_loader/data"));
    let settings = data.map(Json::to_string).unwrap_or_default();
    let words: Vec<&str> = settings
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let setting = |name: &str| {
        words.windows(2).find(|pair| pair[0] == name)?[1].parse::<u32>().ok().filter(|&n| n > 0)
    };
    step.set(Field::Isl, setting("prompt_tokens"));
    step.set(Field::Osl, setting("output_tokens"));
    step.set(Field::Turns, setting("turns").filter(|&turns| turns > 1));
    step.set(Field::PrefixTokens, setting("prefix_tokens"));
    step.set(Field::PrefixCount, setting("prefix_tokens").and(setting("prefix_count")));
    let spread = |(name, side)| {
        let range = || {
            Some(format!(
                "{}..{} {side}",
                setting(&format!("{name}_min"))?,
                setting(&format!("{name}_max"))?
            ))
        };
        let normal = || {
            Some(format!("normal {}±{} {side}", setting(name)?, setting(&format!("{name}_stdev"))?))
        };
        normal().or_else(range)
    };
    let spreads: Vec<String> = [("prompt_tokens", "in"), ("output_tokens", "out")]
        .into_iter()
        .filter_map(spread)
        .collect();
    step.set(Field::WorkloadDetail, (!spreads.is_empty()).then(|| spreads.join(", ")));
}

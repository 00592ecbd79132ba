//! The JSON summaries of NVIDIA's AIPerf and GenAI-Perf, in which each metric states its unit.

use serde_json::Value as Json;

use super::report::{MILLISECOND, NANOSECOND, SECOND, Step};
use super::{JsonFormat, Rows, with_version};
use crate::schema::{Family, Field};

pub const FORMAT: JsonFormat = JsonFormat {
    name: TOOL,
    recognises: |json| json["request_latency"]["unit"].is_string() || json[SWEEP].is_array(),
    read,
};
const TOOL: &str = "AIPerf";
const SWEEP: &str = "per_combination_metrics";

fn read(report: &Json, line: u64) -> Rows {
    let Some(levels) = report[SWEEP].as_array() else {
        return Ok(vec![read_summary(report, line).finish()?]);
    };
    let read_level = |level: &Json| {
        let step = read_summary(&level["metrics"], line);
        let parameter = |name| level["parameters"][name].as_f64();
        step.set(Field::Concurrency, parameter("concurrency"));
        step.set(Field::RequestRate, parameter("rate").or(parameter("request_rate")));
        step.finish()
    };
    levels.iter().map(read_level).collect()
}

pub fn read_summary(json: &Json, line: u64) -> Step<'_> {
    let is_early =
        json.get("num_output_token").is_some() || json["inter_token_latency"]["unit"] == "ns";
    let is_genai_perf = is_early || json.get("benchmark_duration").is_none();
    let tool = if is_genai_perf {
        "GenAI-Perf".to_owned()
    } else {
        with_version(TOOL, &json["aiperf_version"])
    };
    let step = Step::new(json, line, &tool);
    step.copy(&[
        (Field::Successes, "request_count/avg"),
        (Field::MeasuredRps, "request_throughput/avg"),
        (Field::OutputThroughput, "output_token_throughput/avg"),
        (Field::TotalThroughput, "total_token_throughput/avg"),
        (Field::MeasuredConcurrency, "effective_concurrency/avg"),
        (Field::Duration, "benchmark_duration/avg"),
    ]);
    // AIPerf leaves the count out when nothing failed; GenAI-Perf never has it.
    step.set(
        Field::Errors,
        step.number("error_request_count/avg").or((!is_genai_perf).then_some(0.0)),
    );
    let of = |metric: &'static str| {
        let step = &step;
        move |name: &str| {
            step.number(&format!("{metric}/{}", if name == "mean" { "avg" } else { name }))
        }
    };
    let mut latencies =
        vec![(Family::TTFT, "time_to_first_token"), (Family::REQUEST_LATENCY, "request_latency")];
    // At first, GenAI-Perf pooled single gaps under that name.
    latencies.extend((!is_early).then_some((Family::ITL, "inter_token_latency")));
    for (family, metric) in latencies {
        if let Some(unit) = unit(&step, metric) {
            step.latencies(family, unit, &of(metric));
        }
    }
    if let Some(unit) = unit(&step, "inter_chunk_latency") {
        step.gaps(unit, &of("inter_chunk_latency"));
    }
    step.lengths(
        Family::PROMPT_TOKENS,
        &of(step.first(&["input_sequence_length", "num_input_token"])),
    );
    step.lengths(
        Family::OUTPUT_TOKENS,
        &of(step.first(&["output_sequence_length", "num_output_token"])),
    );
    add_settings(&step);
    step
}

fn unit(step: &Step, metric: &str) -> Option<f64> {
    step.get(metric)?;
    let path = format!("{metric}/unit");
    match step.text(&path).unwrap_or_default() {
        "ns" => Some(NANOSECOND),
        "us" => Some(1e-6),
        "ms" => Some(MILLISECOND),
        "s" | "sec" => Some(SECOND),
        other => {
            step.refuse(
                &path,
                &other,
                "is not a unit of time. Use the file as the tool wrote it".to_owned(),
            );
            None
        }
    }
}

/// Every release keeps these somewhere else.
fn add_settings(step: &Step) {
    let find = |paths: &[&str]| {
        paths
            .iter()
            .map(|path| format!("input_config/{path}"))
            .find(|path| step.get(path).is_some())
    };
    let number = |paths: &[&str]| step.number(&find(paths)?).filter(|&number| number > 0.0);
    let text = |paths: &[&str]| step.text(&find(paths)?);
    let is_measured =
        |index: &usize| step.text(&format!("input_config/phases/{index}/name")) != Some("warmup");
    let phase = format!("phases/{}", (0..4).find(is_measured).unwrap_or(0));
    let (streams, rate) = (format!("{phase}/concurrency"), format!("{phase}/rate"));
    step.set(
        Field::Concurrency,
        number(&[
            &streams,
            "loadgen/concurrency",
            "perf_analyzer/stimulus/concurrency",
            "concurrency",
        ]),
    );
    step.set(
        Field::RequestRate,
        number(&[
            &rate,
            "loadgen/request_rate",
            "perf_analyzer/stimulus/request_rate",
            "request_rate",
        ]),
    );
    step.model(text(&[
        "models/items/0/name",
        "endpoint/model_names/0",
        "model_names/0",
        "model/0",
    ]));
    step.endpoint(text(&["endpoint/type", "endpoint_type"]));
    step.set(Field::RunId, step.text("benchmark_id"));
    step.started(step.text("start_time"));

    // With a data set, the synthetic lengths are unused defaults.
    if let Some(source) =
        text(&["input/public_dataset", "input/file", "input_file", "datasets/0/path"])
    {
        return step.set(Field::WorkloadDetail, source.rsplit('/').next());
    }
    let mut spreads = Vec::new();
    for (field, side, [new, old, older, oldest]) in [
        (Field::Isl, "in", ["isl", "input_tokens", "synthetic_tokens", "synthetic_input_tokens"]),
        (Field::Osl, "out", ["osl", "output_tokens", "output_tokens", "output_tokens"]),
    ] {
        let statistic = |name| {
            let paths = [
                format!("datasets/0/prompts/{new}/{name}"),
                format!("input/prompt/{old}/{name}"),
                format!("input/{older}/{name}"),
                format!("{oldest}_{name}"),
            ];
            number(&paths.each_ref().map(String::as_str)).map(f64::round)
        };
        step.set(field, statistic("mean"));
        spreads.extend(
            statistic("mean")
                .zip(statistic("stddev"))
                .map(|(mean, spread)| format!("normal {mean}±{spread} {side}")),
        );
    }
    step.set(Field::WorkloadDetail, (!spreads.is_empty()).then(|| spreads.join(", ")));
}

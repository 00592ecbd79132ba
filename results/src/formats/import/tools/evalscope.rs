//! The `benchmark_summary.json` of `evalscope perf`. Its labels state their units, and were
//! reworded in 2026.

use serde_json::Value as Json;

use super::companions::Companion;
use super::report::{MILLISECOND, SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all};
use crate::formats::import::Warnings;
use crate::model::schema::{Family, Field};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader {
        recognises: |json| {
            has_all(json, &["Time taken for tests (s)", "Succeed requests"])
                || has_all(json, &["Test Duration (s)", "Success Requests"])
        },
        read,
    }),
    side_files: &[
        SideFile {
            sign: Sign::Json(|json| has_all(json, &["Percentiles", "Latency (s)"])),
            what: "EvalScope's percentiles",
            instead: SUMMARY,
        },
        SideFile {
            sign: Sign::Json(|json| has_all(json, &["parallel", "number", "outputs_dir"])),
            what: "EvalScope's settings",
            instead: SUMMARY,
        },
    ],
};
pub const COMPANIONS: &[Companion] = &[
    Companion { name: "benchmark_percentile.json", read: add_percentiles },
    Companion { name: "benchmark_args.json", read: add_arguments },
];

pub const TOOL: &str = "EvalScope";
const SUMMARY: &str = "benchmark_summary.json, with this file beside it";

#[rustfmt::skip]
const FIGURES: [(Field, &[&str]); 10] = [
    (Field::Duration, &["Test Duration (s)", "Time taken for tests (s)"]),
    (Field::Concurrency, &["Concurrency", "Number of concurrency"]),
    (Field::RequestRate, &["Request Rate (req/s)", "Request rate (req/s)"]),
    (Field::Successes, &["Success Requests", "Succeed requests"]),
    (Field::Errors, &["Failed Requests", "Failed requests"]),
    (Field::MeasuredRps, &["Req Throughput (req/s)", "Request throughput (req/s)", "Average QPS"]),
    (Field::OutputThroughput, &["Output Throughput (tok/s)", "Output token throughput (tok/s)", "Throughput(average tokens/s)"]),
    (Field::TotalThroughput, &["Total Throughput (tok/s)", "Total token throughput (tok/s)"]),
    (Field::PromptTokensMean, &["Avg Input Tokens", "Average input tokens per request"]),
    (Field::OutputTokensMean, &["Avg Output Tokens", "Average output tokens per request"]),
];

/// It writes -1 for what it could not measure, and for a load without a limit.
fn figure(step: &Step, labels: &[&str]) -> Option<f64> {
    let (_, value) =
        labels.iter().find_map(|label| step.json().as_object()?.get_key_value(*label))?;
    step.mark_read(value);
    step.as_number(labels[0], value).filter(|&number| number >= 0.0)
}

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let step = Step::new(json, line, TOOL);
    for (field, labels) in FIGURES {
        let may_be_zero = field.is_metric() && field != Field::TotalThroughput;
        step.set(field, figure(&step, labels).filter(|&number| may_be_zero || number > 0.0));
    }
    let time = |field, in_ms: &[&str], in_seconds: &[&str]| {
        step.time(field, figure(&step, in_ms), MILLISECOND);
        step.time(field, figure(&step, in_seconds), SECOND);
    };
    time(Field::LatencyMean, &[], &["Avg Latency (s)", "Average latency (s)"]);
    // Without streaming, its first chunk is the whole answer.
    if figure(&step, &["Non-Stream Requests"]) > Some(0.0)
        && figure(&step, &["Stream Requests"]) == Some(0.0)
    {
        step.set(Field::Unstreamed, true);
    } else {
        time(
            Field::TtftMean,
            &["Avg TTFT (ms)", "TTFT (ms)"],
            &["Average time to first token (s)"],
        );
        // While it reported packages, its TPOT had several other definitions.
        if json.get("Average package latency (s)").is_none() {
            let older = ["Average time per output token (s)"];
            time(Field::ItlMean, &["Avg TPOT (ms)", "TPOT (ms)"], &older);
        }
    }
    step.ignore(&["Total Requests", "Total requests", "Stream Requests", "Non-Stream Requests"]);
    step.name_unread(json, &|_, _| false);
    Ok(vec![step.finish(warnings)?])
}

/// Adds the percentiles of those latencies whose mean the summary gave.
fn add_percentiles(step: &Step) {
    let lines = step.json().as_array().map_or(&[][..], Vec::as_slice);
    for (family, metric) in
        [(Family::TTFT, "TTFT"), (Family::ITL, "TPOT"), (Family::REQUEST_LATENCY, "Latency")]
    {
        for (unit, unit_s) in [("ms", MILLISECOND), ("s", SECOND)] {
            let statistic = |name: &str| {
                let label = name.strip_prefix('p').map_or(name.to_owned(), |n| format!("{n}%"));
                let line = lines.iter().find(|line| line["Percentiles"] == label.as_str())?;
                line[format!("{metric} ({unit})")].as_f64()
            };
            if step.figure(family.mean).is_some() {
                step.latencies(family, unit_s, &statistic);
            }
        }
    }
}

fn add_arguments(step: &Step) {
    step.model(step.text("model"));
    step.endpoint(step.text("url"));
    let fixed = |fewest, most| {
        step.number(most).filter(|&it| Some(it) == step.peek(fewest).and_then(Json::as_f64))
    };
    match step.text("dataset") {
        Some("random") => {
            step.set(Field::Isl, fixed("min_prompt_length", "max_prompt_length"));
            if step.peek("max_tokens").is_some_and(Json::is_number) {
                step.set(Field::Osl, fixed("min_tokens", "max_tokens"));
            }
        }
        Some(dataset) => step.dataset(dataset),
        None => {}
    }
}

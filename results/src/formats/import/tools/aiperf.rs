//! The JSON summaries of NVIDIA's AIPerf and GenAI-Perf, in which each metric states its unit.

use serde_json::Value as Json;

use super::report::{MILLISECOND, NANOSECOND, SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::unused::plain_text;
use super::{Importer, JsonReader, Reader, Rows, has_all, with_version};
use crate::formats::import::{Topic, Warnings};
use crate::model::schema::{Family, Field};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["AIPerf", "GenAI-Perf"],
    reader: Reader::Json(JsonReader {
        recognises: |json| json["request_latency"]["unit"].is_string() || json[SWEEP].is_array(),
        read,
    }),
    side_files: SIDE_FILES,
};
const SIDE_FILES: &[SideFile] = &[
    SideFile {
        sign: Sign::Json(|json| json["metadata"].get("request_start_ns").is_some()),
        what: "AIPerf's per-request records",
        instead: SUMMARY,
    },
    SideFile {
        sign: Sign::Json(|json| json["data"][0].get("payloads").is_some()),
        what: "AIPerf's prompts",
        instead: SUMMARY,
    },
    SideFile {
        sign: Sign::Json(|json| has_all(json, &["benchmark_id", "cfg"])),
        what: "AIPerf's settings",
        instead: SUMMARY,
    },
    SideFile {
        sign: Sign::Json(|json| json["metadata"]["aggregation_type"] == "confidence"),
        what: "AIPerf's means over runs",
        instead: EACH_SUMMARY,
    },
    SideFile {
        sign: Sign::Json(|json| json["metadata"]["num_trials_per_value"].as_u64() > Some(1)),
        what: "AIPerf's means over runs",
        instead: EACH_SUMMARY,
    },
    SideFile {
        sign: Sign::Json(|json| json["experiments"][0].get("requests").is_some()),
        what: "GenAI-Perf's per-request records",
        instead: "the file that ends in _genai_perf.json",
    },
    SideFile {
        sign: Sign::Text(|start| start.contains("output_token_throughput_mean")),
        what: "AIPerf's table of a sweep",
        instead: "profile_export_aiperf_sweep.json",
    },
];
const SUMMARY: &str = "profile_export_aiperf.json, which AIPerf writes only if a request succeeded";
const EACH_SUMMARY: &str = "each run's profile_export_aiperf.json";

const TOOL: &str = "AIPerf";
const SWEEP: &str = "per_combination_metrics";
/// Settings of the prompts that do not make another workload, or that every report has.
const HARMLESS: [&str; 23] = [
    "name",
    "type",
    "entries",
    "num",
    "num_dataset_entries",
    "random_seed",
    "sampling",
    "dataset_sampling_strategy",
    "detected_loader",
    "custom_dataset_type",
    "random_corpus_style",
    "block_size",
    "format",
    "depths",
    "sample_rates",
    "goodput",
    "header",
    "headers",
    "ignore_eos",
    "min_tokens",
    "max_tokens",
    "deterministic",
    "extra_inputs_parsed",
];
const ENDED_EARLY: &str = "a run was cancelled or did not complete, and its row covers only a part";

fn read(report: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let Some(levels) = report[SWEEP].as_array() else {
        return Ok(vec![read_summary(report, line).finish(warnings)?]);
    };
    let read_level = |level: &Json| {
        let step = read_summary(&level["metrics"], line);
        let parameter = |name| level["parameters"][name].as_f64();
        step.set(Field::Concurrency, parameter("concurrency"));
        step.set(Field::RequestRate, parameter("rate").or(parameter("request_rate")));
        for (name, value) in level["parameters"].as_object().into_iter().flatten() {
            match (name.as_str(), value.as_f64()) {
                ("concurrency" | "rate" | "request_rate", Some(_)) => {}
                ("isl", Some(tokens)) => step.set(Field::Isl, tokens.round()),
                ("osl", Some(tokens)) => step.set(Field::Osl, tokens.round()),
                (_, Some(_)) => step.detail(format!("{name}={}", plain_text(value))),
                (_, None) => step.other_setting(name, value),
            }
        }
        step.finish(warnings)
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
    if step.get("was_cancelled").is_some_and(|flag| flag == true)
        || step.get("is_complete").is_some_and(|flag| flag == false)
    {
        step.set(Field::Notes, "AIPerf says that this run did not complete.");
        step.caveat(ENDED_EARLY);
    }
    name_unused(&step);
    step
}

fn name_unused(step: &Step) {
    for path in ["input", "datasets/0", "endpoint/extra"] {
        if let Some(settings) = step.get(&format!("input_config/{path}")) {
            step.name_unread_settings(
                &path.replace("/0", "").replace('/', "."),
                settings,
                &HARMLESS,
            );
        }
    }
    for (second, name) in [("datasets/1", "further datasets"), ("models/items/1", "further models")]
    {
        if step.get(&format!("input_config/{second}")).is_some() {
            step.warn(Topic::UnusedSettings, name);
        }
    }
    step.ignore(&["schema_version", "aiperf_version", "run_info", "metadata", "end_time"]);
    step.name_unread(step.json(), &|_, _| false);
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
    if let Some(source) = text(&[
        "input/public_dataset",
        "input/file",
        "input_file",
        "datasets/0/path",
        "datasets/0/dataset",
    ]) {
        return step.dataset(source);
    }
    let turns = number(&["datasets/0/turns/mean", "input/conversation/turn/mean"]);
    step.set(Field::Turns, turns.map(f64::round).filter(|&turns| turns > 1.0));
    let prefix = |name| {
        let places = ["datasets/0/prefix_prompts", "input/prompt/prefix_prompt"];
        number(&places.map(|place| format!("{place}/{name}")).each_ref().map(String::as_str))
    };
    if let (Some(tokens), Some(count)) = (prefix("length"), prefix("pool_size")) {
        step.set(Field::PrefixTokens, tokens);
        step.set(Field::PrefixCount, count);
    }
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
        if let Some((mean, spread)) = statistic("mean").zip(statistic("stddev")) {
            step.detail(format!("normal {mean}±{spread} {side}"));
        }
    }
}

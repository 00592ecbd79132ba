//! llm-d-benchmark's Benchmark Report, versions 0.1 and 0.2, as YAML or JSON. It copies the figures
//! of the harness that ran, and so keeps that harness's definitions.

use serde_json::Value as Json;

use super::report::{MILLISECOND, SECOND, Step};
use super::{Importer, JsonReader, Reader, Rows, TextReader};
use crate::formats::import::{ImportError, Warnings};
use crate::model::names::version_order;
use crate::model::schema::{Family, Field};
use crate::model::spellings;
use crate::model::table::Value;

pub const JSON_IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader { recognises: is_report, read }),
    side_files: &[],
};
pub const YAML_IMPORTER: Importer = Importer {
    reader: Reader::Text(TextReader {
        recognises: |text| {
            let has_key = |key| text.lines().any(|line| line.starts_with(key));
            has_key("version:") && has_key("scenario:") && text.contains(" latency:")
        },
        read: read_yaml,
    }),
    ..JSON_IMPORTER
};

const TOOL: &str = "llm-d-benchmark";
const FIGURES_V2: &str = "results/request_performance/aggregate";
const LOAD_V2: &str = "scenario/load/standardized";
const FEWEST_FAILURES: &str = "for AIPerf, this report counts the kinds of failure and not the \
    failed requests. Import AIPerf's own profile_export_aiperf.json instead";

fn is_report(json: &Json) -> bool {
    let figures = json.pointer(&format!("/{FIGURES_V2}")).unwrap_or(&json["metrics"]);
    json.get("scenario").is_some() && figures.get("latency").is_some()
}

fn read_yaml(text: &str, warnings: &mut Warnings) -> Rows {
    // A load without a limit is written as .inf.
    let options = serde_saphyr::options! {
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::PassThrough,
        with_snippet: false,
    };
    let json: Json = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |place| place.line());
        ImportError::Line { line, problem: format!("unreadable YAML: {error}. Mend that place") }
    })?;
    if is_report(&json) { read(&json, 1, warnings) } else { Err(ImportError::Unrecognised) }
}

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let is_v2 = json.get("results").is_some();
    let harness_path =
        if is_v2 { "/scenario/load/standardized/tool" } else { "/scenario/load/name" };
    let harness = json.pointer(harness_path).and_then(Json::as_str).unwrap_or("an unnamed harness");
    let step = Step::new(json, line, &format!("{TOOL} with {harness}"));
    if is_v2 {
        add_v2(&step)
    } else {
        add_v1(&step)
    }
    add_figures(&step, if is_v2 { FIGURES_V2 } else { "metrics" }, harness);
    Ok(vec![step.finish(warnings)?])
}

fn add_figures(step: &Step, root: &str, harness: &str) {
    let count = |name| step.number(&format!("{root}/requests/{name}"));
    let (failed, unfinished) = (count("failures"), count("incomplete"));
    let others =
        if harness == "aiperf" { 0.0 } else { failed.unwrap_or(0.0) + unfinished.unwrap_or(0.0) };
    step.set(Field::Successes, count("total").map(|total| total - others));
    step.set(Field::Errors, failed);
    step.set(Field::Incomplete, unfinished);
    if harness == "aiperf" && failed > Some(0.0) {
        step.caveat(FEWEST_FAILURES);
    }
    let of = |metric: &str| {
        let path = format!("{root}/{metric}");
        move |name: &str| step.number(&format!("{path}/{}", name.replace('.', "p")))
    };
    step.lengths(Family::PROMPT_TOKENS, &of("requests/input_length"));
    step.lengths(Family::OUTPUT_TOKENS, &of("requests/output_length"));

    let version = step.text(&format!("{LOAD_V2}/tool_version")).filter(|it| it.contains('.'));
    let per_token = match harness {
        "guidellm" | "aiperf" => Some("inter_token_latency"),
        // As in its own reports, this was per stream event before 0.5.
        "inference-perf" if version.is_some_and(|it| version_order(it, "0.5").is_lt()) => None,
        _ => Some("time_per_output_token"),
    };
    for (family, metric) in [
        (Family::TTFT, Some("time_to_first_token")),
        (Family::ITL, per_token),
        (Family::TPOT, Some("normalized_time_per_output_token")),
        (Family::REQUEST_LATENCY, Some("request_latency")),
    ] {
        let Some(metric) = metric.map(|metric| format!("latency/{metric}")) else { continue };
        if let Some(unit_s) = unit(step, &format!("{root}/{metric}/units")) {
            step.latencies(family, unit_s, &of(&metric));
        }
    }
}

fn unit(step: &Step, path: &str) -> Option<f64> {
    match step.text(path)? {
        "s" | "s/token" => Some(SECOND),
        "ms" | "ms/token" => Some(MILLISECOND),
        other => {
            step.refuse(path, &other, "is not a unit of time. Write s or ms".to_owned());
            None
        }
    }
}

fn add_v1(step: &Step) {
    step.model(step.text("scenario/model/name"));
    step.set(Field::Backend, step.text("scenario/platform/engine/0/name").map(spellings::backend));
    step.set(Field::Version, step.text("scenario/platform/engine/0/version"));
    step.copy(&[
        (Field::Concurrency, "scenario/load/args/max_concurrency"),
        (Field::RequestRate, "scenario/load/args/request_rate"),
        (Field::Duration, "metrics/time/duration"),
        (Field::OutputThroughput, "metrics/throughput/output_tokens_per_sec"),
        (Field::TotalThroughput, "metrics/throughput/total_tokens_per_sec"),
        (Field::MeasuredRps, "metrics/throughput/requests_per_sec"),
    ]);
    let started = step.number("metrics/time/start");
    step.set(Field::StartedAt, started.map(|seconds| Value::Time((seconds * 1e3) as i64)));
    let count = step.get("scenario/host/accelerator").and_then(Json::as_array).map_or(0, Vec::len);
    let worker = |place| Workers {
        accelerator: format!("scenario/host/accelerator/{place}"),
        role: step.text(&format!("scenario/host/type/{place}")),
        replicas: 1.0,
    };
    add_workers(step, &Vec::from_iter((0..count).map(worker)));
}

fn add_v2(step: &Step) {
    step.started(step.text("run/time/start"));
    let load = |name: &str| step.number(&format!("{LOAD_V2}/{name}")).filter(|&it| it > 0.0);
    step.set(Field::Concurrency, load("concurrency"));
    step.set(Field::RequestRate, load("rate_qps"));
    for (field, side, word) in [(Field::Isl, "input", "in"), (Field::Osl, "output", "out")] {
        let tokens = load(&format!("{side}_seq_len/value")).map(f64::round);
        match (step.text(&format!("{LOAD_V2}/{side}_seq_len/distribution")), tokens) {
            (Some("fixed"), _) => step.set(field, tokens),
            // For a data set, the value is only the mean that was measured.
            (Some("other") | None, _) | (_, None) => {}
            (Some(distribution), Some(tokens)) => {
                step.set(field, tokens);
                step.detail(format!("{distribution} {word}"));
            }
        }
    }
    step.set(Field::PrefixTokens, load("prefix/prefix_len/value"));
    step.set(Field::PrefixCount, load("prefix/num_groups"));
    step.set(Field::Turns, load("multi_turn/max_turns/value").filter(|&turns| turns > 1.0));
    for (field, name) in [
        (Field::OutputThroughput, "output_token_rate"),
        (Field::TotalThroughput, "total_token_rate"),
        (Field::MeasuredRps, "request_rate"),
    ] {
        step.set(field, step.number(&format!("{FIGURES_V2}/throughput/{name}/mean")));
    }
    let count = step.get("scenario/stack").and_then(Json::as_array).map_or(0, Vec::len);
    let components = (0..count).map(|place| format!("scenario/stack/{place}"));
    let is_engine =
        |at: &String| step.text(&format!("{at}/standardized/kind")) == Some("inference_engine");
    let engines = Vec::from_iter(components.filter(is_engine));
    if let Some(first) = engines.first() {
        let text = |name| step.text(&format!("{first}/standardized/{name}"));
        step.model(text("model/name"));
        step.set(Field::Backend, text("tool").map(spellings::backend));
        step.set(Field::Version, text("tool_version").and_then(|image| image.rsplit(':').next()));
    }
    // A hash of an engine's arguments is all that tells two configurations apart.
    let hashes = engines.iter().filter_map(|at| step.text(&format!("{at}/metadata/cfg_id")));
    let hashes = Vec::from_iter(hashes.map(|hash| &hash[..hash.floor_char_boundary(6)]));
    step.other_setting("config", &hashes.join("+").into());
    let worker = |at: &String| Workers {
        accelerator: format!("{at}/standardized/accelerator"),
        role: step.text(&format!("{at}/standardized/role")),
        replicas: step.number(&format!("{at}/standardized/replicas")).unwrap_or(1.0),
    };
    add_workers(step, &Vec::from_iter(engines.iter().map(worker)));
}

/// Workers of one kind.
struct Workers<'a> {
    /// The path of the description of one worker's GPUs.
    accelerator: String,
    role: Option<&'a str>,
    replicas: f64,
}

fn add_workers(step: &Step, kinds: &[Workers]) {
    let number = |kind: &Workers, name| step.number(&format!("{}/{name}", kind.accelerator));
    let Some(last) = kinds.last() else { return };
    step.set(Field::Accelerator, step.text(&format!("{}/model", last.accelerator)));
    step.set(Field::Tp, number(last, "parallelism/tp").filter(|&tp| tp > 0.0));
    // The count is one pod's, and the report does not say whether it covers a group of workers.
    if kinds.iter().any(|kind| number(kind, "parallelism/workers") > Some(1.0)) {
        return step.set(Field::GpusUnknown, true);
    }
    let gpus = |role: Option<&str>| {
        let of_role = kinds.iter().filter(|kind| role.is_none() || kind.role == role);
        let counts = of_role.map(|kind| Some(number(kind, "count")? * kind.replicas));
        counts.sum::<Option<f64>>().filter(|&gpus| gpus > 0.0)
    };
    step.set(Field::Gpus, gpus(None));
    if let Some(prefill) = gpus(Some("prefill")) {
        step.set(Field::PrefillGpus, prefill);
        step.set(Field::DecodeGpus, gpus(Some("decode")));
    }
}

//! GuideLLM's JSON report: the layout of 0.2 and 0.3, and those since.

use serde_json::Value as Json;

use super::report::{MILLISECOND, SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::unused::is_empty;
use super::{Importer, JsonReader, Reader, Rows, with_version};
use crate::formats::import::{ImportError, Topic, Warnings};
use crate::model::schema::{Family, Field};
use crate::model::table::{Record, Value};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["GuideLLM"],
    reader: Reader::Json(JsonReader {
        recognises: |json| json["benchmarks"][0]["metrics"]["output_tokens_per_second"].is_object(),
        read,
    }),
    side_files: SIDE_FILES,
};
const SIDE_FILES: &[SideFile] = &[
    // Its rows leave out empty groups of columns, so values may stand under the wrong heading.
    SideFile {
        sign: Sign::Text(|start| {
            start.starts_with("Run Info") || start.starts_with("Type,Run Id,")
        }),
        what: "GuideLLM's CSV, whose columns may be misaligned",
        instead: "its JSON report",
    },
    SideFile {
        sign: Sign::Text(|start| {
            start.starts_with("benchmarks:") || start.contains("guidellm_version:")
        }),
        what: "GuideLLM's YAML",
        instead: "its JSON report",
    },
];

const TOOL: &str = "GuideLLM";
/// The settings of synthetic data that are read, with their spreads, or that change no workload.
const KNOWN_DATA_SETTINGS: [&str; 8] = [
    "prompt_tokens",
    "output_tokens",
    "turns",
    "prefix_tokens",
    "prefix_count",
    "bucket_weight",
    "samples",
    "random_seed",
];
const DOUBTS_ITSELF: &str =
    "GuideLLM has doubts about its own measurement. Read the `warnings` in its report";

fn read(report: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let steps = report["benchmarks"].as_array().into_iter().flatten();
    steps.map(|json| read_step(report, json, line, warnings)).collect()
}

fn read_step(
    report: &Json,
    json: &Json,
    line: u64,
    warnings: &mut Warnings,
) -> Result<Record, ImportError> {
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
    // Without a success, the figures are placeholders.
    if step.figure(Field::Successes) != Some(0.0) {
        step.name_unread_figures("metrics");
    }
    let others = [
        ("backend.extras", &json["config"]["backend"]["extras"]),
        ("labels", &report["config"]["metadata"]["labels"]),
        ("extras", &json["extras"]),
    ];
    for (name, settings) in others {
        step.name_unread_settings(name, settings, &["ignore_eos"]);
    }
    if !is_empty(&json["warnings"]) {
        step.caveat(DOUBTS_ITSELF);
    }
    step.finish(warnings)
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
        .split(|c: char| !c.is_alphanumeric() && !"_.".contains(c))
        .filter(|word| !word.is_empty())
        .collect();
    let setting = |name: &str| {
        let value = words.windows(2).find(|pair| pair[0] == name)?[1];
        value.parse::<f64>().ok().map(|number| number as u32).filter(|&number| number > 0)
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
    let sides = [("prompt_tokens", "in"), ("output_tokens", "out")];
    sides.into_iter().filter_map(spread).for_each(|spread| step.detail(spread));
    match data {
        Some(_) if step.figure(Field::Isl).is_some() => name_unused_data_settings(step, &words),
        Some(data) => add_dataset(step, data),
        None => {}
    }
}

fn name_unused_data_settings(step: &Step, words: &[&str]) {
    let is_set = |pair: &&[&str]| {
        pair[0].starts_with(char::is_alphabetic) && pair[1].parse().is_ok_and(|n: f64| n > 0.0)
    };
    let mut named = rustc_hash::FxHashSet::default();
    for name in words.windows(2).filter(is_set).map(|pair| pair[0]) {
        let spreads = ["_stdev", "_min", "_max"];
        let base = spreads.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name);
        // Only the first of several prefix buckets or data sources is read.
        if !named.insert(name) || !KNOWN_DATA_SETTINGS.contains(&base) {
            step.warn(Topic::UnusedSettings, format!("data.{name}"));
        }
    }
}

fn add_dataset(step: &Step, data: &Json) {
    let sources = data.as_array().map_or(std::slice::from_ref(data), Vec::as_slice);
    for source in sources {
        let path = [source, &source["source"], &source["path"]].into_iter().find_map(Json::as_str);
        // Prompts may also be given in place of a path.
        match path.filter(|path| !path.contains([' ', '{', '=', '['])) {
            Some(path) => step.dataset(path),
            None => step.warn(Topic::UnusedSettings, "data"),
        }
    }
}

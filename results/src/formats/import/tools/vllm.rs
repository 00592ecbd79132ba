//! The JSON of `vllm bench serve`, `vllm bench sweep`, `benchmark_serving.py` and `vllm-bench`.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::report::{MILLISECOND, SECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, datasets, has_all, vllm_gpus, vllm_settings};
use crate::formats::import::{Warnings, json};
use crate::model::schema::{Family, Field};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["vLLM"],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["completed", "output_throughput"]),
        read: read_unless_warm_up,
    }),
    side_files: SIDE_FILES,
};
const SIDE_FILES: &[SideFile] = &[
    SideFile {
        sign: Sign::Json(|json| has_all(json, &["run_number", "error_type"])),
        what: "the error of a run in which vLLM's client failed",
        instead: SWEEP_RUNS,
    },
    SideFile {
        sign: Sign::Text(is_table_of_sweep),
        what: "the table of a vLLM sweep",
        instead: SWEEP_RUNS,
    },
    SideFile { sign: Sign::NoRows, what: "the warm-up of a vLLM sweep", instead: SWEEP_RUNS },
];
const SWEEP_RUNS: &str = "the sweep's folder, or its summary.json files";

pub const TOOL: &str = "vllm bench";
const WARM_UPS: &str = "a sweep's warm-up runs are no results, and were left out";
/// The `spec_decoding` of a server that the report shows to speculate, without saying how.
pub const SPECULATES: &str = "unnamed";

fn is_table_of_sweep(start: &str) -> bool {
    let header = start.lines().next().unwrap_or_default();
    ["run_number", "output_throughput", "tokenizer_id"].iter().all(|key| header.contains(key))
        && !header.contains(Field::OutputThroughput.key())
}

fn read_unless_warm_up(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    if json["run_number"].as_f64().is_some_and(|number| number < 0.0) {
        warnings.caveat(WARM_UPS);
        return Ok(Vec::new());
    }
    let json = with_underscores(json);
    let step = read_known(&json, line);
    vllm_gpus::settle_count(&step);
    vllm_settings::add_others(&step);
    step.name_unread(&json, &vllm_settings::is_metadata);
    Ok(vec![step.finish(warnings)?])
}

/// A sweep copies its parameters as their author spelt them, and takes `-` for `_`.
fn with_underscores(json: &Json) -> Cow<'_, Json> {
    let Some(entries) = json.as_object().filter(|all| all.keys().any(|key| key.contains('-')))
    else {
        return Cow::Borrowed(json);
    };
    // The report's own keys go last, so that they win.
    let (respelt, others): (Vec<_>, Vec<_>) =
        entries.iter().partition(|(key, _)| key.contains('-'));
    let entries = respelt.into_iter().chain(others);
    let respell = |key: &String| match key.replace('-', "_") {
        // A setting under both spellings keeps both, so that a conflict is seen.
        name if json.get(&name).is_some() && vllm_settings::is_flag(&name) => key.clone(),
        name => name,
    };
    Cow::Owned(entries.map(|(key, value)| (respell(key), value.clone())).collect())
}

/// A console report has no metadata and no swept parameters.
pub fn read_console(json: &Json, line: u64) -> Step<'_> {
    let step = read_known(json, line);
    step.name_unread(json, &vllm_settings::is_metadata);
    step
}

fn read_known(json: &Json, line: u64) -> Step<'_> {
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
    step.ignore(&["ramp_up_start_rps", "ramp_up_end_rps"]);
    if let Some(percent) = step.number("spec_decode_acceptance_rate") {
        step.set(Field::SpecAcceptance, percent);
        step.set(Field::SpecDecoding, SPECULATES);
    }
    vllm_settings::add_columns(&step);
    datasets::add_details(&step);
    add_conversations(&step);
    // Without a request rate there are no arrivals to shape.
    let burstiness =
        step.number("burstiness").filter(|_| step.figure(Field::RequestRate).is_some());
    if let Some(burstiness) = burstiness.filter(|&burstiness| burstiness != 1.0) {
        step.detail(format!("burstiness {burstiness}"));
    }
    step.ignore(&["endpoint_type", "tokenizer_id", "best_of"]);
    if step.peek("use_beam_search").is_some_and(|is_used| is_used == false) {
        step.ignore(&["use_beam_search"]);
    }
    step
}

/// The Rust client's multi-turn mode. Its counts and latencies are those of single turns.
fn add_conversations(step: &Step) {
    step.copy(&[
        (Field::Concurrency, "multi_turn_concurrency"),
        (Field::Turns, "turns_per_conversation"),
    ]);
    let above_zero = |key| step.number(key).filter(|&number| number > 0.0);
    if let Some(delay) = above_zero("inter_turn_delay_ms") {
        step.detail(format!("{delay} ms between turns"));
    }
    for (key, sharers) in
        [("prefix_global_ratio", "all"), ("prefix_conversation_ratio", "a conversation")]
    {
        if let Some(ratio) = above_zero(key) {
            step.detail(format!("{}% shared by {sharers}", (ratio * 100.0).round()));
        }
    }
    step.ignore(&["mode", "num_conversations", "prefix_unique_ratio", "no_history_accumulation"]);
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
    // `errors` has an entry for every request, which is empty where it succeeded.
    let listed = step.get("errors").and_then(json::full_length).map(|length| length as f64);
    let sent = listed.or(step.number("num_prompts"));
    let unsuccessful = sent.zip(completed).map(|(sent, completed)| sent - completed);
    step.set(Field::Errors, step.number("failed").or(unsuccessful.filter(|&count| count >= 0.0)));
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
    // This is the total throughput less the output's.
    step.ignore(&["input_throughput"]);
    datasets::add_lengths(step);
}

/// From `20260527-075026`.
fn iso_date(date: &str) -> String {
    let parsed = chrono::NaiveDateTime::parse_from_str(date, "%Y%m%d-%H%M%S");
    parsed.map_or(date.to_owned(), |time| time.to_string())
}

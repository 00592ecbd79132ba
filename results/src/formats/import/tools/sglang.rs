//! The JSON Lines of SGLang's `bench_serving`.

use serde_json::Value as Json;

use super::report::Step;
use super::{Importer, JsonReader, Reader, datasets, has_all, vllm, vllm_settings};
use crate::model::schema::Field;
use crate::model::settings;

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["SGLang"],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["completed", "total_output_tokens_retokenized"]),
        read: |json, line, warnings| Ok(vec![read(json, line).finish(warnings)?]),
    }),
    side_files: &[],
};

const TOOL: &str = "SGLang bench_serving";
const FAILURES_UNKNOWN: &str = "the report does not say how many requests failed, so a failing \
    server may look sound. Run bench_serving with --output-details, or import all of its console output";

pub fn read(json: &Json, line: u64) -> Step<'_> {
    let step = Step::new(json, line, TOOL);
    vllm::add_figures(&step);
    step.copy(&[(Field::MeasuredConcurrency, "concurrency")]);
    // Here lengths are drawn from the ratio up to the length given, so 0 halves their mean.
    let ratio = step.number("random_range_ratio").filter(|&ratio| ratio < 1.0);
    if let Some(ratio) = ratio.filter(|_| step.figure(Field::Isl).is_some()) {
        step.detail(format!("lengths from {}% of that", (ratio * 100.0).round()));
        for (asked, nominal) in
            [(Field::AskedPromptMean, Field::Isl), (Field::AskedOutputMean, Field::Osl)]
        {
            step.set(asked, step.figure(nominal).map(|most| most * (1.0 + ratio) / 2.0));
        }
    }
    datasets::add_details(&step);
    step.endpoint(step.text("backend").map(|name| match name {
        "sglang-oai" | "vllm" | "lmdeploy" => "completions",
        other => other,
    }));
    step.model(step.text("model_id"));
    if step.number("accept_length").is_some_and(|tokens| tokens > 1.0) {
        step.set(Field::SpecDecoding, vllm::SPECULATES);
    }
    add_server(&step);
    if step.figure(Field::Errors).is_none() {
        step.caveat(FAILURES_UNKNOWN);
    }
    // This only counts the same output again, with the client's tokenizer.
    step.ignore(&["total_output_tokens_retokenized"]);
    step.name_unread(json, &vllm_settings::is_metadata);
    step
}

/// Only named fields are read: the server's own account of itself may hold its keys.
fn add_server(step: &Step) {
    let Some(info) = step.get("server_info") else { return };
    let worker = settings::sglang::main_worker(info);
    if let Some(version) = worker["version"].as_str() {
        step.set(Field::Backend, "sglang");
        step.set(Field::Version, format!("SGLang-{version}"));
    }
    step.model(worker["model_path"].as_str());
    step.extend(settings::sglang::columns(info));
    step.unused_server_settings(settings::sglang::unread(worker));
}

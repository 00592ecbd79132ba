//! The report of `trtllm-bench throughput`, as `--report_json` writes it, in milliseconds.

use serde_json::Value as Json;

use super::report::{MILLISECOND, Step};
use super::{Importer, JsonReader, Reader, Rows};
use crate::formats::import::Warnings;
use crate::model::schema::{Family, Field};

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &[TOOL],
    reader: Reader::Json(JsonReader {
        recognises: |json| json["performance"].get("system_output_throughput_tok_s").is_some(),
        read,
    }),
    side_files: &[],
};

pub const TOOL: &str = "trtllm-bench";
const NO_LOAD: &str = "trtllm-bench does not report its --concurrency, so these rows have no load. \
    Import each with --set concurrency=…";

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    Ok(vec![read_report(json, line).finish(warnings)?])
}

pub fn read_report(json: &Json, line: u64) -> Step<'_> {
    let step = Step::new(json, line, TOOL);
    step.set(Field::Backend, "tensorrt-llm");
    step.set(Field::Method, "in process, without a server");
    step.model(step.text("engine/model"));
    let stated = |path| step.text(path).filter(|text| !["None", "auto"].contains(text));
    step.set(Field::Version, stated("engine/version"));
    step.set(Field::Precision, stated("engine/dtype"));
    step.set(Field::KvQuantization, stated("engine/kv_cache_dtype"));
    step.set(Field::WeightQuantization, stated("engine/quantization"));
    step.set(Field::SpecDecoding, stated("decoding_stats/mode"));
    step.copy(&[
        (Field::Tp, "world_info/tp_size"),
        (Field::Pp, "world_info/pp_size"),
        (Field::Ep, "world_info/ep_size"),
        (Field::MaxNumSeqs, "world_info/max_batch_size"),
        (Field::Successes, "request_info/num_requests"),
        (Field::MeasuredConcurrency, "request_info/avg_num_concurrent_requests"),
        (Field::PromptTokensMean, "request_info/avg_input_length"),
        (Field::OutputTokensMean, "request_info/avg_output_length"),
        (Field::MeasuredRps, "performance/request_throughput_req_s"),
        (Field::OutputThroughput, "performance/system_output_throughput_tok_s"),
        (Field::TotalThroughput, "performance/system_total_throughput_tok_s"),
    ]);
    for (name, path) in
        [("runtime", "engine/backend"), ("scheduling", "world_info/scheduling_policy")]
    {
        step.get(path).into_iter().for_each(|value| step.other_setting(name, value));
    }
    let most_tokens = step.number("world_info/max_num_tokens").map(|tokens| tokens as i64);
    step.other_setting("max_num_tokens", &most_tokens.into());

    for (family, percentiles, mean) in [
        (Family::TTFT, "streaming_metrics/ttft_percentiles", "streaming_metrics/avg_ttft_ms"),
        // Its TPOT leaves out the first token, as our ITL does.
        (Family::ITL, "streaming_metrics/tpot_percentiles", "streaming_metrics/avg_tpot_ms"),
        (
            Family::REQUEST_LATENCY,
            "performance/request_latency_percentiles_ms",
            "performance/avg_request_latency_ms",
        ),
    ] {
        step.latencies(family, MILLISECOND, &|name| match name {
            "mean" => step.number(mean),
            "min" | "max" => step.number(&format!("{percentiles}/{name}imum")),
            _ => step.number(&format!("{percentiles}/{name}")),
        });
    }
    step.time(Field::Duration, step.number("performance/total_latency_ms"), MILLISECOND);
    step.caveat(NO_LOAD);
    step.name_unread_figures("performance");
    step
}

//! The report that `trtllm-bench throughput` prints, among whatever else a log holds.

use serde_json::{Value as Json, json};

use super::{Importer, Reader, Rows, TextReader, trtllm_bench};
use crate::formats::import::{ImportError, Warnings};

pub const IMPORTER: Importer = Importer {
    name: "trtllm-bench console report",
    tools: &[trtllm_bench::TOOL],
    reader: Reader::Text(TextReader { recognises: |text| text.contains(FIGURES), read }),
    side_files: &[],
};

const FIGURES: &str = "= PERFORMANCE OVERVIEW";
/// The sections that may begin a report, and what they show of the runtime.
const OPENINGS: [(&str, Option<&str>); 4] = [
    ("= PYTORCH BACKEND", Some("Pytorch")),
    ("= ENGINE DETAILS", Some("TRT")),
    ("= REQUEST DETAILS", None),
    (FIGURES, None),
];
const THROUGHPUT: &str = "performance/system_output_throughput_tok_s";

/// A line's label, and its path in the JSON report.
const LABELS: [(&str, &str); 24] = [
    ("Model", "engine/model"),
    ("TensorRT-LLM Version", "engine/version"),
    ("TensorRT LLM Version", "engine/version"),
    ("Dtype", "engine/dtype"),
    ("KV Cache Dtype", "engine/kv_cache_dtype"),
    ("Quantization", "engine/quantization"),
    ("Number of requests", "request_info/num_requests"),
    ("Number of concurrent requests", "request_info/avg_num_concurrent_requests"),
    ("Average Input Length (tokens)", "request_info/avg_input_length"),
    ("Average Output Length (tokens)", "request_info/avg_output_length"),
    ("TP Size", "world_info/tp_size"),
    ("PP Size", "world_info/pp_size"),
    ("EP Size", "world_info/ep_size"),
    ("Max Runtime Batch Size", "world_info/max_batch_size"),
    ("Max Runtime Tokens", "world_info/max_num_tokens"),
    ("Scheduling Policy", "world_info/scheduling_policy"),
    ("Request Throughput (req/sec)", "performance/request_throughput_req_s"),
    ("Total Output Throughput (tokens/sec)", THROUGHPUT),
    ("Token Throughput (tokens/sec)", THROUGHPUT),
    ("Total Token Throughput (tokens/sec)", "performance/system_total_throughput_tok_s"),
    ("Total Latency (ms)", "performance/total_latency_ms"),
    ("Average request latency (ms)", "performance/avg_request_latency_ms"),
    ("Average time-to-first-token [TTFT] (ms)", "streaming_metrics/avg_ttft_ms"),
    ("Average time-per-output-token [TPOT] (ms)", "streaming_metrics/avg_tpot_ms"),
];
/// The tag in front of a line such as `[TTFT] P50`.
const PERCENTILES: [(&str, &str); 3] = [
    ("[TTFT]", "streaming_metrics/ttft_percentiles"),
    ("[TPOT]", "streaming_metrics/tpot_percentiles"),
    ("[Latency]", "performance/request_latency_percentiles_ms"),
];

fn read(text: &str, warnings: &mut Warnings) -> Rows {
    let mut reports: Vec<(u64, Json)> = Vec::new();
    let mut has_figures = true;
    let lines = (1..).zip(text.lines());
    for (number, line) in lines.flat_map(|(n, line)| line.split('\r').map(move |part| (n, part))) {
        if let Some((title, runtime)) = OPENINGS.iter().find(|(title, _)| line.contains(title)) {
            if has_figures {
                reports.push((number, json!({ "engine": { "backend": runtime } })));
            }
            has_figures = *title == FIGURES;
        }
        if let (Some((_, report)), Some((path, value))) = (reports.last_mut(), entry(line)) {
            let place = path.split('/').fold(report, |object, key| &mut object[key]);
            if place.is_null() {
                *place = value.into();
            }
        }
    }
    let row = |(line, report): &(u64, Json)| {
        if report.pointer(&format!("/{THROUGHPUT}")).is_none() {
            let problem = "the report that begins here is cut short. Copy all of it".to_owned();
            return Err(ImportError::Line { line: *line, problem });
        }
        let row = trtllm_bench::read_report(report, *line).into_row(warnings);
        row.map_err(|mistake| mistake.into_error(*line, "remove its line"))
    };
    reports.iter().map(row).collect()
}

fn entry(line: &str) -> Option<(String, &str)> {
    if let Some((_, mode)) = line.split_once("= DECODING STATISTICS (") {
        return Some(("decoding_stats/mode".to_owned(), mode.trim().trim_end_matches(')')));
    }
    let (label, value) = line.split_once(':').map(|(label, value)| (label.trim(), value.trim()))?;
    let percentile = PERCENTILES.iter().find_map(|(tag, path)| {
        Some(format!("{path}/{}", label.strip_prefix(tag)?.trim().to_lowercase()))
    });
    let known = LABELS.iter().find(|(known, _)| known.eq_ignore_ascii_case(label));
    Some((percentile.or(known.map(|(_, path)| path.to_string()))?, value))
}

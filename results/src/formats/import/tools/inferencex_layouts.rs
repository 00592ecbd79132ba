//! InferenceX's nested agentic rows, and the rows that its web API returns. Both are rewritten as
//! flat rows, so that one measurement gives one deployment in every layout.

use serde_json::{Map, Value as Json};

use super::side_files::{SideFile, Sign};
use super::{Importer, JsonReader, Reader, Rows, has_all, inferencex};
use crate::formats::import::Warnings;

pub const IMPORTER: Importer = Importer {
    name: inferencex::TOOL,
    tools: &["InferenceX"],
    reader: Reader::Json(JsonReader {
        recognises: |json| is_nested(json) || is_of_api(json),
        read,
    }),
    side_files: &[SideFile {
        sign: Sign::Json(|json| {
            let is_known = is_nested(json) || is_of_api(json) || json.get("tput_per_gpu").is_some();
            has_all(json, &["hw", "infmax_model_prefix"]) && !is_known
        }),
        what: "InferenceX's results in a layout that this servescope does not know",
        instead: "its figures as a table, or use a newer servescope",
    }],
};

/// Each flat key, and where a nested row has its value.
const NESTED_VALUES: [(&str, &str); 6] = [
    ("output_tput_tps", "/request_metrics/throughput/output/tokens_per_second"),
    ("total_tput_tps", "/request_metrics/throughput/total/tokens_per_second"),
    ("duration_seconds", "/request_metrics/throughput/duration_seconds"),
    ("tput_per_gpu", "/request_metrics/throughput/per_gpu/total_tput_tps"),
    ("output_tput_per_gpu", "/request_metrics/throughput/per_gpu/output_tput_tps"),
    ("server_gpu_cache_hit_rate", "/server_metrics/cache/gpu_cache_hit_rate"),
];
/// The same for distributions, whose flat keys begin with the statistic.
const NESTED_DISTRIBUTIONS: [(&str, &str); 7] = [
    ("ttft", "/request_metrics/latency/ttft"),
    ("tpot", "/request_metrics/latency/tpot"),
    ("itl", "/request_metrics/latency/itl"),
    ("e2el", "/request_metrics/latency/e2el"),
    ("input_tokens", "/request_metrics/tokens/input"),
    ("output_tokens_actual", "/request_metrics/tokens/output_actual"),
    ("output_tokens_expected", "/request_metrics/tokens/output_expected"),
];

fn is_nested(json: &Json) -> bool {
    json.get("hw").is_some() && json["request_metrics"].get("latency").is_some()
}

fn is_of_api(json: &Json) -> bool {
    json.get("hardware").is_some() && json["metrics"].get("tput_per_gpu").is_some()
}

fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let mut flat = json.as_object().cloned().unwrap_or_default();
    if is_nested(json) {
        flatten_nested(json, &mut flat)
    } else {
        flatten_api(json, &mut flat)
    }
    inferencex::read(&flat.into(), line, warnings)
}

fn flatten_nested(json: &Json, flat: &mut Map<String, Json>) {
    flat.remove("request_metrics");
    for (key, pointer) in NESTED_VALUES {
        flat.extend(json.pointer(pointer).map(|value| (key.to_owned(), value.clone())));
    }
    for (metric, pointer) in NESTED_DISTRIBUTIONS {
        let statistics = json.pointer(pointer).and_then(Json::as_object).into_iter().flatten();
        flat.extend(statistics.map(|(name, value)| (format!("{name}_{metric}"), value.clone())));
    }
    // The total includes the warm-up's requests, which did not fail.
    let warm_up = json["request_accounting"]["records_warmup_dropped"].as_f64();
    if let Some((total, warm_up)) = json["num_requests_total"].as_f64().zip(warm_up) {
        flat.insert("num_requests_total".into(), (total - warm_up).into());
    }
}

fn flatten_api(json: &Json, flat: &mut Map<String, Json>) {
    flat.retain(|key, _| !["metrics", "hardware", "spec_method", "run_url"].contains(&&**key));
    flat.extend(json["metrics"].as_object().cloned().unwrap_or_default());
    flat.insert("hw".into(), json["hardware"].clone());
    flat.insert("spec_decoding".into(), json["spec_method"].clone());
    // The API gives a row with one kind of worker as if it had two alike, and counts TP × EP GPUs
    // for each. Expert parallelism adds none.
    let has_no_workers = json["prefill_num_workers"] == 0 && json["decode_num_workers"] == 0;
    let is_doubled = json["disagg"] != true && json["num_prefill_gpu"] == json["num_decode_gpu"];
    if has_no_workers || is_doubled {
        let is_of_a_side = |key: &str| key.contains("prefill") || key.contains("decode");
        flat.retain(|key, _| !is_of_a_side(key));
        for key in ["tp", "ep", "dp_attention"] {
            flat.insert(key.into(), json[format!("decode_{key}")].clone());
        }
        let has_several_workers = json["decode_num_workers"].as_u64() > Some(1);
        if has_several_workers || json["decode_tp"].is_null() {
            flat.insert("num_decode_gpu".into(), json["num_decode_gpu"].clone());
        }
    }
}

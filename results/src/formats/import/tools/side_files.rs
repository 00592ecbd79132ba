//! Files that tools write beside their summaries, and where the summary is.

use serde_json::Value as Json;

use super::{has_all, vllm};
use crate::formats::import::{ImportError, Topic, Warnings};
use crate::model::schema::Field;

const AIPERF: &str = "profile_export_aiperf.json, which AIPerf writes only if a request succeeded";
const AIPERF_RUNS: &str = "each run's profile_export_aiperf.json";
const STAGES: &str = "each stage_N_lifecycle_metrics.json";
const SWEEP_RUNS: &str = "the sweep's folder, or its summary.json files";

type SideFile<T> = (fn(&T) -> bool, &'static str, &'static str);

const JSON: [SideFile<Json>; 9] = [
    (
        |json| json["metadata"].get("request_start_ns").is_some(),
        "AIPerf's per-request records",
        AIPERF,
    ),
    (|json| json["data"][0].get("payloads").is_some(), "AIPerf's prompts", AIPERF),
    (|json| has_all(json, &["benchmark_id", "cfg"]), "AIPerf's settings", AIPERF),
    (
        |json| json["metadata"]["aggregation_type"] == "confidence",
        "AIPerf's means over runs",
        AIPERF_RUNS,
    ),
    (
        |json| json["metadata"]["num_trials_per_value"].as_u64() > Some(1),
        "AIPerf's means over runs",
        AIPERF_RUNS,
    ),
    (
        |json| json["experiments"][0].get("requests").is_some(),
        "GenAI-Perf's per-request records",
        "the file that ends in _genai_perf.json",
    ),
    (
        |json| has_all(json, &["start_time", "end_time", "request", "info"]),
        "inference-perf's per-request records",
        STAGES,
    ),
    (|json| has_all(json, &["global", "reports"]), "inference-perf's checks", STAGES),
    (
        |json| has_all(json, &["run_number", "error_type"]),
        "the error of a run in which vLLM's client failed",
        SWEEP_RUNS,
    ),
];
const TEXT: [SideFile<str>; 6] = [
    (
        |start| {
            let header = start.lines().next().unwrap_or_default();
            ["run_number", "output_throughput", "tokenizer_id"]
                .iter()
                .all(|key| header.contains(key))
                && !header.contains(Field::OutputThroughput.key())
        },
        "the table of a vLLM sweep",
        SWEEP_RUNS,
    ),
    // Its rows leave out empty groups of columns, so values may stand under the wrong heading.
    (
        |start| start.starts_with("Run Info") || start.starts_with("Type,Run Id,"),
        "GuideLLM's CSV, whose columns may be misaligned",
        "its JSON report",
    ),
    (
        |start| start.starts_with("benchmarks:") || start.contains("guidellm_version:"),
        "GuideLLM's YAML",
        "its JSON report",
    ),
    (
        |start| start.contains("output_token_throughput_mean"),
        "AIPerf's table of a sweep",
        "profile_export_aiperf_sweep.json",
    ),
    (|start| start.starts_with(":::MLLOG"), "MLPerf's detailed log", "mlperf_log_summary.txt"),
    (
        |start| start.starts_with("api:") || start.contains("\nload:\n"),
        "inference-perf's settings",
        STAGES,
    ),
];

fn refuse<T: ?Sized>(known: &[SideFile<T>], content: &T) -> Result<(), ImportError> {
    let found = known.iter().find(|(recognises, ..)| recognises(content));
    found.map_or(Ok(()), |&(_, what, instead)| Err(ImportError::SideFile { what, instead }))
}

pub fn refuse_json(json: &Json) -> Result<(), ImportError> {
    refuse(&JSON, json)
}

/// For a file that gave no rows.
pub fn refuse_warm_up(warnings: &Warnings) -> Result<(), ImportError> {
    if warnings.0.iter().any(|warning| warning.topic() == Topic::Caveat(vllm::WARM_UPS)) {
        return Err(ImportError::SideFile {
            what: "the warm-up of a vLLM sweep",
            instead: SWEEP_RUNS,
        });
    }
    Ok(())
}

pub fn refuse_text(text: &str) -> Result<(), ImportError> {
    const START_BYTES: usize = 64 << 10;
    refuse(&TEXT, &text[..text.floor_char_boundary(START_BYTES)])
}

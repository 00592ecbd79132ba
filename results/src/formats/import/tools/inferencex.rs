//! The rows of InferenceX, formerly InferenceMAX: seconds, and throughput per GPU.

use serde_json::Value as Json;

use super::report::{SECOND, Step};
use super::unused::is_default;
use super::{Importer, JsonReader, Reader, Rows, has_all};
use crate::formats::import::Warnings;
use crate::model::schema::{Family, Field};
use crate::model::spellings;

pub const IMPORTER: Importer = Importer {
    name: TOOL,
    tools: &["InferenceX"],
    reader: Reader::Json(JsonReader {
        recognises: |json| has_all(json, &["hw", "tput_per_gpu"]),
        read,
    }),
    side_files: &[],
};

pub const TOOL: &str = "InferenceX";
/// What tells deployments apart, and has no column of its own.
const LAYOUT: [&str; 10] = [
    "dp_attention",
    "pcp_size",
    "prefill_tp",
    "prefill_ep",
    "prefill_dp_attention",
    "prefill_num_workers",
    "decode_tp",
    "decode_ep",
    "decode_dp_attention",
    "decode_num_workers",
];
/// The same for later rows. These are left out at their defaults, so that rows from before and
/// after a key was introduced are one deployment.
const LATER_SETTINGS: [&str; 16] = [
    "dcp_size",
    "prefill_pp",
    "prefill_dcp_size",
    "prefill_pcp_size",
    "prefill_hw",
    "decode_pp",
    "decode_dcp_size",
    "decode_pcp_size",
    "decode_hw",
    "router",
    "kv_p2p_transfer",
    "offload_mode",
    "offloading",
    "kv_offloading",
    "kv_offload_backend",
    "allocated_cpu_dram_gb",
];
/// These follow from fields that are read.
const REDUNDANT: [&str; 8] = [
    "infmax_model_prefix",
    "is_multinode",
    "disagg",
    "input_tput_per_gpu",
    "input_tput_tps",
    "median_intvty",
    "mean_intvty",
    "power_metric_schema_version",
];
const SPLIT_UNKNOWN: &str = "some rows give their output per decode GPU without saying how many \
    GPUs decoded, so their output throughput is left out. Add num_prefill_gpu and num_decode_gpu";

pub fn read(json: &Json, line: u64, warnings: &mut Warnings) -> Rows {
    let step = Step::new(json, line, TOOL);
    step.set(Field::Accelerator, step.text("hw").map(accelerator));
    step.set(Field::Backend, step.text("framework").map(spellings::backend));
    step.set(Field::Version, step.text("image").map(|image| tag(image).unwrap_or(image)));
    step.model(step.text("model"));
    step.set(Field::Precision, step.text("precision"));
    let mtp = (step.text("mtp") == Some("on")).then_some("mtp");
    step.set(
        Field::SpecDecoding,
        step.text("spec_decoding").filter(|method| *method != "none").or(mtp),
    );
    step.copy(&[
        (Field::Concurrency, step.first(&["conc", "users"])),
        (Field::Isl, "isl"),
        (Field::Osl, "osl"),
        (Field::Pp, "pp"),
        (Field::Ep, "ep"),
    ]);
    step.started(step.text("date"));
    let describe = |key: &&str| {
        let value = step.get(key)?.to_string().replace('"', "");
        (value != "false").then(|| format!("{key}={value}"))
    };
    let layout: Vec<String> = LAYOUT.iter().filter_map(describe).collect();
    step.set(Field::ServerArgs, (!layout.is_empty()).then(|| layout.join(" ")));

    for key in LATER_SETTINGS {
        if let Some(value) = step.get(key).filter(|value| !is_default(value)) {
            step.other_setting(key, value);
        }
    }

    let is_agentic = step.text("scenario_type").is_some_and(|name| name.starts_with("agentic"));
    let gpus = gpus(&step);
    step.set(Field::Gpus, gpus);
    // Agentic rows divide every throughput by all the GPUs.
    let generating_gpus = if is_agentic { gpus } else { generating_gpus(&step, gpus) };
    let times = |key, gpus: Option<f64>| Some(step.number(key)? * gpus?);
    step.set(Field::TotalThroughput, times("tput_per_gpu", gpus));
    step.set(Field::OutputThroughput, times("output_tput_per_gpu", generating_gpus));
    let latencies = |family, metric| {
        step.latencies(family, SECOND, &|name| step.number(&format!("{name}_{metric}")));
    };
    if is_agentic {
        // Here `itl` is per request, as ours is.
        latencies(Family::ITL, "itl");
        latencies(Family::REQUEST_LATENCY, "ttlt");
        add_agentic(&step);
    } else {
        step.gaps(SECOND, &|name| step.number(&format!("{name}_itl")));
    }
    latencies(Family::TTFT, "ttft");
    latencies(Family::ITL, "tpot");
    latencies(Family::REQUEST_LATENCY, "e2el");
    if step.get("power_valid").is_some_and(|is_valid| is_valid == 1 || is_valid == true) {
        step.copy(&[(Field::Power, "avg_total_gpu_power_w")]);
    }
    step.ignore(&REDUNDANT);
    step.name_unread(json, &|_, value| value.is_string() || value.is_boolean());
    Ok(vec![step.finish(warnings)?])
}

/// Replays of coding agents' traces, which state more than the other rows do.
fn add_agentic(step: &Step) {
    step.text("scenario_type").into_iter().for_each(|scenario| step.dataset(scenario));
    step.text("dataset/loader").into_iter().for_each(|traces| step.dataset(traces));
    step.copy(&[
        (Field::Successes, "num_requests_successful"),
        (Field::Duration, "duration_seconds"),
        (Field::OutputThroughput, "output_tput_tps"),
        (Field::TotalThroughput, "total_tput_tps"),
        (Field::AskedOutputMean, "mean_output_tokens_expected"),
    ]);
    // The rows that have `tpot` count only the requests that succeeded, also in their total.
    let sent = step.number("num_requests_total").zip(step.figure(Field::Successes));
    let failed = sent.map(|(sent, successes)| sent - successes);
    let counts_failures =
        step.get("request_accounting").is_some() || step.peek("mean_tpot").is_none();
    step.set(Field::Errors, failed.filter(|&n| n > 0.0 || (n == 0.0 && counts_failures)));
    for (family, metric) in
        [(Family::PROMPT_TOKENS, "input_tokens"), (Family::OUTPUT_TOKENS, "output_tokens_actual")]
    {
        step.lengths(family, &|name| step.number(&format!("{name}_{metric}")));
    }
    step.set(Field::PrefixHits, step.number("server_gpu_cache_hit_rate").map(|n| n * 100.0));
}

/// From a runner's label, such as `b200-trt` or `cluster:h200-dgxc`. A chip's name ends in its number.
fn accelerator(label: &str) -> String {
    let label = label.rsplit(':').next().unwrap_or(label);
    let after_number =
        label.find(|c: char| c.is_ascii_digit()).and_then(|at| Some(at + label[at..].find('-')?));
    spellings::accelerator(&label[..after_number.unwrap_or(label.len())])
}

fn tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    Some(name.split_once(':')?.1)
}

/// All the GPUs, which the total throughput was divided by.
fn gpus(step: &Step) -> Option<f64> {
    let [prefill, decode] =
        ["num_prefill_gpu", "num_decode_gpu"].map(|key| step.number(key).unwrap_or(0.0));
    if prefill > 0.0 && decode > 0.0 {
        step.set(Field::PrefillGpus, prefill);
        step.set(Field::DecodeGpus, decode);
    }
    let tp = step.number("tp");
    if prefill + decode > 0.0 {
        return Some(prefill + decode);
    }
    // In 2025's disaggregated rows, `tp` counts the prefill and decode GPUs together.
    if !step.text("framework").is_some_and(|name| name.starts_with("dynamo")) {
        step.set(Field::Tp, tp);
    }
    Some(tp? * step.number("pp").unwrap_or(1.0) * step.number("pcp_size").unwrap_or(1.0))
}

/// The GPUs that the output was divided by. For twelve days of November 2025, that was the decode
/// GPUs although no field counted them. Their number follows from the three throughputs, because
/// total × all = input × (all − decode) + output × decode.
fn generating_gpus(step: &Step, gpus: Option<f64>) -> Option<f64> {
    /// Published figures may be rounded.
    const TOLERANCE: f64 = 0.01;
    if let Some(decode) = step.figure(Field::DecodeGpus) {
        return Some(decode);
    }
    let all = gpus?;
    let per_gpu = ["tput_per_gpu", "input_tput_per_gpu", "output_tput_per_gpu"];
    let [Some(total), Some(input), Some(output)] = per_gpu.map(|key| step.number(key)) else {
        return gpus;
    };
    if (input + output - total).abs() <= total * TOLERANCE {
        return gpus;
    }
    let exact = all * (input - total) / (input - output);
    let decode = exact.round();
    if !((exact - decode).abs() <= TOLERANCE && (1.0..all).contains(&decode)) {
        step.caveat(SPLIT_UNKNOWN);
        return None;
    }
    step.set(Field::PrefillGpus, all - decode);
    step.set(Field::DecodeGpus, decode);
    Some(decode)
}

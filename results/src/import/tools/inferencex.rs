//! The rows of InferenceX, formerly InferenceMAX: seconds, and throughput per GPU.

use serde_json::Value as Json;

use super::report::{SECOND, Step};
use super::{JsonFormat, Rows, has_all};
use crate::schema::{Family, Field};
use crate::spellings;

pub const FORMAT: JsonFormat =
    JsonFormat { name: TOOL, recognises: |json| has_all(json, &["hw", "tput_per_gpu"]), read };
const TOOL: &str = "InferenceX";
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

fn read(json: &Json, line: u64) -> Rows {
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
        (Field::Concurrency, "conc"),
        (Field::Isl, "isl"),
        (Field::Osl, "osl"),
        (Field::Pp, "pp"),
        (Field::Ep, "ep"),
    ]);
    let describe = |key: &&str| {
        let value = step.get(key)?.to_string().replace('"', "");
        (value != "false").then(|| format!("{key}={value}"))
    };
    let layout: Vec<String> = LAYOUT.iter().filter_map(describe).collect();
    step.set(Field::ServerArgs, (!layout.is_empty()).then(|| layout.join(" ")));

    let (gpus, generating_gpus) = gpus(&step).unzip();
    step.set(Field::Gpus, gpus);
    let times = |key, gpus: Option<f64>| Some(step.number(key)? * gpus?);
    step.set(Field::TotalThroughput, times("tput_per_gpu", gpus));
    step.set(Field::OutputThroughput, times("output_tput_per_gpu", generating_gpus));
    for (family, metric) in
        [(Family::TTFT, "ttft"), (Family::ITL, "tpot"), (Family::REQUEST_LATENCY, "e2el")]
    {
        step.latencies(family, SECOND, &|name| step.number(&format!("{name}_{metric}")));
    }
    step.gaps(SECOND, &|name| step.number(&format!("{name}_itl")));
    Ok(vec![step.finish()?])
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

/// All the GPUs, and those that output per GPU was divided by.
fn gpus(step: &Step) -> Option<(f64, f64)> {
    let [prefill, decode] =
        ["num_prefill_gpu", "num_decode_gpu"].map(|key| step.number(key).unwrap_or(0.0));
    if prefill > 0.0 && decode > 0.0 {
        step.copy(&[
            (Field::PrefillGpus, "num_prefill_gpu"),
            (Field::DecodeGpus, "num_decode_gpu"),
        ]);
        return Some((prefill + decode, decode));
    }
    if prefill + decode > 0.0 {
        return Some((prefill + decode, prefill + decode));
    }
    let tp = step.number("tp")?;
    // In 2025's disaggregated rows, `tp` counts the prefill and decode GPUs together.
    if !step.text("framework").is_some_and(|name| name.starts_with("dynamo")) {
        step.set(Field::Tp, tp);
    }
    let gpus = tp * step.number("pp").unwrap_or(1.0) * step.number("pcp_size").unwrap_or(1.0);
    Some((gpus, gpus))
}

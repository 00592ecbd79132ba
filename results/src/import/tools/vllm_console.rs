//! The report that vLLM's and SGLang's clients print, among whatever else a log holds.

use serde_json::{Map, Value as Json};

use super::{Rows, TextFormat, sglang, vllm};
use crate::import::ImportError;

pub const FORMAT: TextFormat = TextFormat {
    name: "vllm bench console report",
    recognises: |text| text.contains(HEADING),
    read,
};
const HEADING: &str = "= Serving Benchmark Result =";
const RULE: &str = "====================";

/// A line's label in lower case, and its key in the JSON report.
const LABELS: [(&str, &str); 15] = [
    ("successful requests", "completed"),
    ("failed requests", "failed"),
    ("maximum request concurrency", "max_concurrency"),
    ("max request concurrency", "max_concurrency"),
    ("traffic request rate", "request_rate"),
    ("request rate configured (rps)", "request_rate"),
    ("benchmark duration (s)", "duration"),
    ("total input tokens", "total_input_tokens"),
    ("total generated tokens", "total_output_tokens"),
    ("total generated tokens (retokenized)", "total_output_tokens_retokenized"),
    ("request throughput (req/s)", "request_throughput"),
    ("peak output token throughput (tok/s)", "peak"),
    ("output token throughput (tok/s)", "output_throughput"),
    ("total token throughput (tok/s)", "total_token_throughput"),
    ("concurrency", "concurrency"),
];
/// The client's arguments, which it prints first, and their keys.
const ARGUMENTS: [(&str, &str); 8] = [
    ("model", "model_id"),
    ("num_prompts", "num_prompts"),
    ("dataset_name", "dataset_name"),
    ("random_input_len", "random_input_len"),
    ("random_output_len", "random_output_len"),
    // Where they are given, these replace the two above.
    ("input_len", "random_input_len"),
    ("output_len", "random_output_len"),
    ("random_range_ratio", "random_range_ratio"),
];

fn read(text: &str) -> Rows {
    let (mut rows, mut report, mut began) = (Vec::new(), Map::new(), None);
    let unfinished = |line| ImportError::Line {
        line,
        problem: "the report that begins here is cut short. Copy all of it, or remove it"
            .to_owned(),
    };
    // Progress bars end in a carriage return, and so may all lines.
    let lines = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)));
    for (number, line) in lines {
        if line.contains(HEADING) {
            began.replace(number).map_or(Ok(()), |earlier| Err(unfinished(earlier)))?;
        } else if let Some(first_line) = began.take_if(|_| line.contains(RULE)) {
            let report = Json::Object(std::mem::take(&mut report));
            let is_sglang = report.get("total_output_tokens_retokenized").is_some();
            report.get("completed").ok_or_else(|| unfinished(first_line))?;
            let read = if is_sglang { sglang::read } else { vllm::read };
            rows.push(read(&report, first_line).finish()?);
        } else if let Some((_, arguments)) = line.split_once("Namespace(") {
            report = ARGUMENTS
                .iter()
                .filter_map(|(name, key)| {
                    Some((key.to_string(), argument(arguments, name)?.into()))
                })
                .collect();
        } else if let Some((key, value)) = entry(line)
            && (began.is_some() || matches!(&*key, "max_concurrency" | "request_rate"))
        {
            report.insert(key, if value == "not set" { Json::Null } else { value.into() });
        }
    }
    began.map_or(Ok(rows), |line| Err(unfinished(line)))
}

fn argument<'a>(arguments: &'a str, name: &str) -> Option<&'a str> {
    let value =
        arguments.split(", ").find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    Some(value.trim_matches(['\'', ')'])).filter(|value| *value != "None")
}

/// Labels are matched by their end, because a log may put a time or a pod's name in front.
fn entry(line: &str) -> Option<(String, &str)> {
    let (label, value) = line.rsplit_once(':')?;
    let label = label.trim_end().to_lowercase();
    let key = match label.strip_suffix(" (ms)") {
        Some(latency) => {
            let latency = latency.replace("e2e latency", "e2el");
            let mut words = latency.split_whitespace().rev();
            let (metric, statistic) = words.next().zip(words.next())?;
            format!("{statistic}_{metric}_ms")
        }
        None => LABELS.iter().find(|(own, _)| label.ends_with(own))?.1.to_owned(),
    };
    Some((key, value.trim()))
}

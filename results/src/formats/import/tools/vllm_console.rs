//! The report that vLLM's and SGLang's clients print, among whatever else a log holds.

use serde_json::{Map, Value as Json};

use super::unused::{is_default, statistic_of};
use super::{Importer, Reader, Rows, TextReader, datasets, sglang, vllm};
use crate::formats::import::{ImportError, Topic, Warnings};

pub const IMPORTER: Importer = Importer {
    name: "vllm bench console report",
    tools: &["vLLM", "SGLang"],
    reader: Reader::Text(TextReader { recognises: has_heading, read }),
    side_files: &[],
};

const HEADINGS: [&str; 2] = ["= Serving Benchmark Result =", MULTI_TURN_HEADING];
const MULTI_TURN_HEADING: &str = "= Multi-Turn Benchmark Result =";
/// From here on, a multi-turn report repeats its labels for each turn.
const FIRST_TURN: &str = "- Turn 1 (";
const RULE: &str = "====================";

/// A line's label in lower case, and its key in the JSON report.
const LABELS: [(&str, &str); 20] = [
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
    ("peak output token throughput (tok/s)", "max_output_tokens_per_s"),
    ("output token throughput (tok/s)", "output_throughput"),
    ("total token throughput (tok/s)", "total_token_throughput"),
    ("input token throughput (tok/s)", "input_throughput"),
    ("acceptance rate (%)", "spec_decode_acceptance_rate"),
    ("accept length", "accept_length"),
    ("turns per conversation (configured)", "turns_per_conversation"),
    ("inter-turn delay (ms)", "inter_turn_delay_ms"),
    ("concurrency", "concurrency"),
];
/// What stands before the client's arguments, which it prints first.
const ARGUMENT_LISTS: [&str; 2] = ["Namespace(", "TrafficArgs("];
/// Arguments that change the requests and have no column. A warning names those that are set.
const REQUEST_ARGUMENTS: [&str; 12] = [
    "temperature",
    "top_p",
    "top_k",
    "logprobs",
    "use_beam_search",
    "extra_body",
    "extra_request_body",
    "chat_template_kwargs",
    "lora_modules",
    "lora_name",
    "disable_stream",
    "disable_ignore_eos",
];

fn has_heading(text: &str) -> bool {
    HEADINGS.iter().any(|heading| text.contains(heading))
}

/// The report that is being read.
struct Block {
    first_line: u64,
    is_multi_turn: bool,
    is_past_totals: bool,
}

fn read(text: &str, warnings: &mut Warnings) -> Rows {
    let (mut rows, mut report, mut block) = (Vec::new(), Map::new(), None::<Block>);
    let unfinished = |block: Block| ImportError::Line {
        line: block.first_line,
        problem: "the report that begins here is cut short. Copy all of it, or remove it"
            .to_owned(),
    };
    // Progress bars end in a carriage return, and so may all lines.
    let lines = (1..)
        .zip(text.lines())
        .flat_map(|(number, line)| line.split('\r').map(move |part| (number, part)));
    for (number, line) in lines {
        if has_heading(line) {
            let is_multi_turn = line.contains(MULTI_TURN_HEADING);
            let begun = Block { first_line: number, is_multi_turn, is_past_totals: false };
            block.replace(begun).map_or(Ok(()), |earlier| Err(unfinished(earlier)))?;
        } else if let Some(ended) = block.take_if(|_| line.contains(RULE)) {
            if !report.contains_key("completed") {
                return Err(unfinished(ended));
            }
            let report = as_json_report(std::mem::take(&mut report), &ended);
            let read = if is_sglang(&report) { sglang::read } else { vllm::read_console };
            rows.push(read(&report, ended.first_line).finish(warnings)?);
        } else if let Some(list) = ARGUMENT_LISTS.iter().find_map(|start| line.split_once(start)) {
            report = useful_arguments(list.1);
        } else if let Some(block) = &mut block {
            block.is_past_totals |= line.contains(FIRST_TURN);
            match entry(line) {
                _ if block.is_past_totals => {}
                Some(Entry::Known(key, value)) => _ = report.insert(key, value),
                Some(Entry::Unknown(label)) => warnings.name(Topic::UnusedFigures, label),
                None => {}
            }
        } else if let Some(Entry::Known(key, value)) = entry(line)
            && matches!(&*key, "max_concurrency" | "request_rate")
        {
            report.insert(key, value);
        }
    }
    block.map_or(Ok(rows), |block| Err(unfinished(block)))
}

fn is_sglang(report: &Json) -> bool {
    report.get("total_output_tokens_retokenized").is_some()
}

fn as_json_report(mut entries: Map<String, Json>, block: &Block) -> Json {
    // In other reports, "Concurrency" is the mean that was measured.
    if block.is_multi_turn {
        let limit = entries.remove("concurrency");
        entries.insert("multi_turn_concurrency".into(), limit.into());
    }
    let mut report = Json::Object(entries);
    // SGLang's other data sets have a size of their own, or send a request for every turn.
    let sends_num_prompts = |name: &str| name.starts_with("random") || name == "sharegpt";
    if is_sglang(&report) && !report["dataset_name"].as_str().is_none_or(sends_num_prompts) {
        report["num_prompts"] = Json::Null;
    }
    report
}

/// The arguments that say something of the run, under their keys in the JSON report.
fn useful_arguments(list: &str) -> Map<String, Json> {
    let useful = |(name, value): (&str, &str)| {
        let value = Json::from(value.trim_matches(['\'', '"']));
        let is_useful = match name {
            _ if value == "None" => false,
            "model" | "backend" | "num_prompts" | "burstiness" | "ramp_up_strategy" => true,
            _ => {
                datasets::is_argument(name)
                    || (REQUEST_ARGUMENTS.contains(&name) && !is_default(&value))
            }
        };
        is_useful.then(|| (if name == "model" { "model_id" } else { name }.to_owned(), value))
    };
    let arguments = split_arguments(list).into_iter();
    arguments.filter_map(|argument| argument.trim().split_once('=')).filter_map(useful).collect()
}

/// Splits what Python prints between a call's brackets. Values may hold commas and brackets.
fn split_arguments(list: &str) -> Vec<&str> {
    let (mut arguments, mut start, mut depth, mut quote) = (Vec::new(), 0, 0_u32, None);
    let mut characters = list.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '\'' | '"' => quote = Some(character),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                arguments.push(&list[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    arguments
}

enum Entry {
    Known(String, Json),
    /// The label of a figure that has no key.
    Unknown(String),
}

/// Labels are matched by their end, because a log may put a time or a pod's name in front.
fn entry(line: &str) -> Option<Entry> {
    let (label, value) = line.rsplit_once(':')?;
    let (label, value) = (label.trim_end().to_lowercase(), value.trim());
    let latency_key = || {
        let latency = label.strip_suffix(" (ms)")?.replace("e2e latency", "e2el");
        let mut words = latency.split_whitespace().rev();
        let (metric, statistic) = words.next().zip(words.next())?;
        Some(format!("{statistic}_{metric}_ms")).filter(|key| statistic_of(key).is_some())
    };
    let listed = LABELS.iter().find(|(ending, _)| label.ends_with(ending));
    match listed.map(|(_, key)| (*key).to_owned()).or_else(latency_key) {
        Some(key) if value == "not set" => Some(Entry::Known(key, Json::Null)),
        Some(key) => Some(Entry::Known(key, value.into())),
        None => {
            let words = label.rsplit(['|', ']', ':']).next()?.trim();
            let is_figure = value.parse::<f64>().is_ok() && words.starts_with(char::is_alphabetic);
            is_figure.then(|| Entry::Unknown(words.to_owned()))
        }
    }
}

//! The arguments of vLLM's and SGLang's clients that choose the prompts.

use super::report::Step;
use super::unused::{is_default, plain_text};
use crate::model::schema::Field;

/// How the names of a data set's arguments begin, and the data sets that use them. The first match
/// counts. Clients print the defaults of every data set, whichever one they ran.
const ARGUMENTS: [(&str, &[&str]); 13] = [
    ("random_mm_", &["random-mm"]),
    ("random_image_", &["image"]),
    ("random_", &["random", "random-ids", "random-mm", "random-rerank", "image", "mmmu"]),
    ("image_", &["image"]),
    ("gsp_", &["generated-shared-prefix"]),
    ("sharegpt_", &["sharegpt", "custom", "openai", "agentic-trace", "autobench", "longbench_v2"]),
    ("sonnet_", &["sonnet"]),
    ("custom_", &["custom", "custom_mm"]),
    ("hf_", &["hf"]),
    ("spec_bench_", &["spec_bench"]),
    ("speed_bench_", &["speed_bench", "speed-bench"]),
    ("prefix_repetition_", &["prefix_repetition"]),
    ("timed_trace_", &["timed_trace"]),
];
/// These set the lengths of whichever data set is chosen.
const LENGTHS: [&str; 2] = ["input_len", "output_len"];

fn datasets_using(key: &str) -> Option<&'static [&'static str]> {
    // `hf_token`, `hf_overrides` and `hf_config_path` are the server's.
    let is_of_server = ["hf_token", "hf_overrides", "hf_config"].iter().any(|s| key.starts_with(s));
    let found = ARGUMENTS.iter().find(|(start, _)| key.starts_with(start) && !is_of_server);
    found.map(|(_, datasets)| *datasets)
}

pub fn is_argument(key: &str) -> bool {
    key.starts_with("dataset_") || LENGTHS.contains(&key) || datasets_using(key).is_some()
}

/// vLLM's JSON does not name its data set, and then any random lengths in it were swept.
pub fn add_lengths(step: &Step) {
    if step.text("dataset_name").is_none_or(|name| name.starts_with("random")) {
        // Where they are given, the plain lengths replace the random data set's.
        step.copy(&[
            (Field::Isl, "random_input_len"),
            (Field::Osl, "random_output_len"),
            (Field::Isl, "input_len"),
            (Field::Osl, "output_len"),
        ]);
        step.set(Field::PrefixTokens, step.number("random_prefix_len").filter(|&n| n > 0.0));
    }
}

/// Adds the data set, and those of its arguments that no column took, to the workload's name.
pub fn add_details(step: &Step) {
    let dataset = step.text("dataset_name");
    match (dataset, step.text("dataset_path")) {
        (Some("random" | "random-ids"), _) | (None, None) => {}
        (_, Some(path)) => step.dataset(path),
        (Some(name), None) => step.detail(name),
    }
    for (key, value) in step.unread(step.json()).into_iter().filter(|(key, _)| is_argument(key)) {
        step.ignore(&[key]);
        let applies =
            datasets_using(key).zip(dataset).is_none_or(|(users, name)| users.contains(&name));
        if applies && !is_default(value) {
            step.detail(format!("{key}={}", plain_text(value)));
        }
    }
}

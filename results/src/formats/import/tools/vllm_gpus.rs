//! What the metadata or swept parameters of a vLLM report say of its GPU count, beyond our columns.

use serde_json::Value as Json;

use super::report::Step;
use super::unused::{is_default, plain_text};
use crate::formats::import::Topic;
use crate::model::names::slug;
use crate::model::schema::Field;

/// These give the whole count, unless another key hints that they mean one node or one replica.
const COUNTS: [&str; 4] = ["num_gpus", "n_gpus", "ngpus", "world_size"];
/// A key may add GPUs if it ends in one of these, with or without `_count` or `_size`.
const ENDINGS: [&str; 26] = [
    "gpus",
    "num_gpu",
    "gpu_count",
    "replica",
    "replicas",
    "node_count",
    "per_node",
    "nodes",
    "nnodes",
    "worker_count",
    "workers",
    "instance_count",
    "instances",
    "pod_count",
    "pods",
    "tp",
    "pp",
    "dp",
    "pcp",
    "tensor_parallel",
    "pipeline_parallel",
    "data_parallel",
    "prefill_context_parallel",
    "external_lb",
    "hybrid_lb",
    "data_parallel_rank",
];
/// So may a key that holds one of these anywhere.
const PARTS: [&str; 3] = ["kv_transfer", "disagg", "gpus_per"];
/// These workers are threads, and a draft model shares its target's GPUs.
const INNOCENT_PARTS: [&str; 3] = ["loading", "draft", "tokenizer"];

/// Call this once the columns are filled. The keys that it cannot use become other settings.
pub fn settle_count(step: &Step) {
    let unread = step.unread(step.json());
    let is_count = |key: &str| COUNTS.contains(&&*slug(key));
    let doubts = Vec::from_iter(
        unread.into_iter().filter(|&(key, value)| is_count(key) || may_add_gpus(key, value)),
    );
    let layout = step.layout();
    if let [(key, value)] = doubts[..]
        && is_count(key)
        && !layout.is_partial()
        && let Ok(count @ 1..) = plain_text(value).parse::<u32>()
        && layout.stated().is_none_or(|stated| stated == f64::from(count))
        && layout.inferred().is_none_or(|least| least <= f64::from(count))
    {
        step.mark_read(value);
        return step.set(Field::Gpus, i64::from(count));
    }
    for (key, value) in doubts {
        step.keep_as_setting(key, value);
        if layout.stated().is_none() {
            step.set(Field::GpusUnknown, true);
            step.warn(Topic::GpuDoubt, key);
        }
    }
}

fn may_add_gpus(key: &str, value: &Json) -> bool {
    let name = slug(key);
    let stem = name.trim_end_matches("_count").trim_end_matches("_size");
    let has_ending = |name: &str| {
        let last_words = name.match_indices('_').map(|(at, _)| &name[at + 1..]);
        last_words.chain([name]).any(|ending| ENDINGS.contains(&ending))
    };
    let has_part = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    // One replica adds nothing, but one prefill worker means that there are decode workers too.
    let is_one_of_a_kind = || has_part(&["prefill_", "decode_"]) && plain_text(value) == "1";
    (has_ending(&name) || has_ending(stem) || has_part(&PARTS))
        && !has_part(&INNOCENT_PARTS)
        && (!is_default(value) || is_one_of_a_kind())
}

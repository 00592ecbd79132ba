//! Other tools' reports: one file each, and one line in a list below. `docs/importing.md` has the
//! mapping.

mod aiperf;
mod aiperf_csv;
mod datasets;
mod guidellm;
pub(crate) mod inference_perf;
mod inferencex;
mod mlperf;
mod report;
mod sglang;
pub(super) mod side_files;
mod unused;
mod vllm;
mod vllm_console;
mod vllm_gpus;
mod vllm_settings;

use serde_json::Value as Json;

use super::{ImportError, Warnings};
use crate::model::table::Record;

type Rows = Result<Vec<Record>, ImportError>;

/// Reads one object of a JSON file, which begins on the line given.
pub struct JsonFormat {
    pub name: &'static str,
    pub recognises: fn(&Json) -> bool,
    pub read: fn(&Json, u64, &mut Warnings) -> Rows,
}

pub struct TextFormat {
    pub name: &'static str,
    pub recognises: fn(&str) -> bool,
    pub read: fn(&str, &mut Warnings) -> Rows,
}

/// The first that recognises a file reads it.
pub const JSON_FORMATS: [JsonFormat; 6] = [
    guidellm::FORMAT,
    aiperf::FORMAT,
    inference_perf::FORMAT,
    inferencex::FORMAT,
    sglang::FORMAT,
    vllm::FORMAT,
];
pub const TEXT_FORMATS: [TextFormat; 3] =
    [vllm_console::FORMAT, mlperf::FORMAT, aiperf_csv::FORMAT];

fn has_all(json: &Json, keys: &[&str]) -> bool {
    keys.iter().all(|key| json.get(key).is_some())
}

/// Our name for an endpoint, from a tool's name or path for it.
pub fn request_type(name: &str) -> Option<&'static str> {
    if name.contains("chat") {
        return Some("chat_completions");
    }
    name.contains("completions").then_some("text_completions")
}

/// "GuideLLM 0.8.1".
fn with_version(tool: &str, version: &Json) -> String {
    version.as_str().map_or(tool.to_owned(), |version| format!("{tool} {version}"))
}

//! Other tools' reports. An importer is one file here, and one line in [`IMPORTERS`].
//!
//! `mlperf.rs` is a short example. `report.rs` and `unused.rs` hold what the importers share, and
//! `docs/importing.md` says which figure becomes which column.

mod aiperf;
mod aiperf_csv;
pub mod companions;
mod datasets;
mod evalscope;
mod genai_bench;
mod genai_perf_analyze;
mod guidellm;
mod inference_perf;
mod inferencex;
mod inferencex_layouts;
mod llm_d;
mod llmperf;
mod lm_eval;
mod mlperf;
mod report;
mod sglang;
pub(super) mod side_files;
mod trtllm_bench;
mod trtllm_console;
mod unused;
mod vllm;
mod vllm_console;
mod vllm_gpus;
mod vllm_settings;

use serde_json::Value as Json;

use self::side_files::SideFile;
use super::{ImportError, Warnings};
use crate::model::table::Record;

/// Every importer. The first that recognises a file reads it.
const IMPORTERS: &[Importer] = &[
    guidellm::IMPORTER,
    vllm_console::IMPORTER,
    aiperf::IMPORTER,
    inference_perf::IMPORTER,
    inferencex::IMPORTER,
    inferencex_layouts::IMPORTER,
    sglang::IMPORTER,
    vllm::IMPORTER,
    mlperf::IMPORTER,
    aiperf_csv::IMPORTER,
    genai_perf_analyze::IMPORTER,
    llmperf::IMPORTER,
    evalscope::IMPORTER,
    trtllm_bench::IMPORTER,
    trtllm_console::IMPORTER,
    genai_bench::IMPORTER,
    llm_d::JSON_IMPORTER,
    llm_d::YAML_IMPORTER,
    lm_eval::IMPORTER,
];

type Rows = Result<Vec<Record>, ImportError>;

/// Everything that is known about one kind of report.
pub struct Importer {
    /// What users are told that the file was taken for.
    pub name: &'static str,
    /// The tools that write such reports.
    tools: &'static [&'static str],
    reader: Reader,
    /// The files that those tools write beside their reports.
    side_files: &'static [SideFile],
}

enum Reader {
    Json(JsonReader),
    Text(TextReader),
}

/// Reads a JSON file one object at a time.
pub struct JsonReader {
    pub recognises: fn(&Json) -> bool,
    /// Takes an object and the line on which it begins.
    pub read: fn(&Json, u64, &mut Warnings) -> Rows,
}

/// Reads a file that is not JSON, all at once.
pub struct TextReader {
    recognises: fn(&str) -> bool,
    pub read: fn(&str, &mut Warnings) -> Rows,
}

/// Finds the importer for a JSON file that begins with this object.
pub fn for_json(json: &Json) -> Option<(&'static Importer, &'static JsonReader)> {
    IMPORTERS.iter().find_map(|importer| match &importer.reader {
        Reader::Json(reader) if (reader.recognises)(json) => Some((importer, reader)),
        _ => None,
    })
}

/// Finds the importer for a file that is neither JSON nor a table of our columns.
pub fn for_text(text: &str) -> Option<(&'static Importer, &'static TextReader)> {
    IMPORTERS.iter().find_map(|importer| match &importer.reader {
        Reader::Text(reader) if (reader.recognises)(text) => Some((importer, reader)),
        _ => None,
    })
}

/// Names the tools whose reports can be imported, for a sentence: "GuideLLM, vLLM or MLPerf".
pub fn tool_names() -> String {
    // Copied while compiling, or the dashboard's first download would hold every importer.
    const TOOLS: [&[&str]; IMPORTERS.len()] = {
        let (mut tools, mut at) = ([&[] as &[&str]; IMPORTERS.len()], 0);
        while at < tools.len() {
            tools[at] = IMPORTERS[at].tools;
            at += 1;
        }
        tools
    };
    let mut names = Vec::new();
    for &tool in TOOLS.into_iter().flatten() {
        if !names.contains(&tool) {
            names.push(tool);
        }
    }
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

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

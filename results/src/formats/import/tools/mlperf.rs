//! MLPerf Inference's `mlperf_log_summary.txt`, in nanoseconds.

use serde_json::{Map, Value as Json};

use super::report::{NANOSECOND, Step};
use super::side_files::{SideFile, Sign};
use super::{Importer, Reader, Rows, TextReader};
use crate::formats::import::{ImportError, Warnings};
use crate::model::names::slug;
use crate::model::schema::{Family, Field};
use crate::model::table::Record;

pub const IMPORTER: Importer = Importer {
    name: "MLPerf summary",
    tools: &["MLPerf"],
    reader: Reader::Text(TextReader { recognises: |text| text.contains(HEADING), read }),
    side_files: &[SideFile {
        sign: Sign::Text(|start| start.starts_with(":::MLLOG")),
        what: "MLPerf's detailed log",
        instead: "mlperf_log_summary.txt",
    }],
};

const HEADING: &str = "MLPerf Results Summary";

/// A file may hold several summaries, each of which is a row.
fn read(text: &str, warnings: &mut Warnings) -> Rows {
    let mut line = 1;
    let mut parts = text.split(HEADING).map(|part| {
        let first_line = line;
        line += part.matches('\n').count() as u64;
        (part, first_line)
    });
    parts.next();
    parts.map(|(summary, line)| read_summary(summary, line, warnings)).collect()
}

/// Turns the `label : value` lines into a JSON object, which is what a [`Step`] reads.
fn read_summary(text: &str, line: u64, warnings: &mut Warnings) -> Result<Record, ImportError> {
    let entries = text.split(['\n', '\r']).filter_map(|line| line.split_once(':'));
    let entries: Map<String, Json> =
        entries.map(|(label, value)| (slug(label), value.trim().into())).collect();
    let json = Json::Object(entries);
    let step = Step::new(&json, line, "MLPerf LoadGen");
    let Some(scenario) = step.text("scenario").filter(|_| text.contains("Test Parameters Used"))
    else {
        return Err(ImportError::Line {
            line,
            problem: "the summary that begins here is cut short. Copy it again".to_owned(),
        });
    };
    step.set(Field::Method, format!("{scenario} scenario"));
    step.copy(&[
        (
            Field::OutputThroughput,
            step.first(&["completed_tokens_per_second", "tokens_per_second"]),
        ),
        (Field::MeasuredRps, step.first(&["completed_samples_per_second", "samples_per_second"])),
    ]);
    match scenario {
        "Server" => step.copy(&[(Field::RequestRate, "target_qps")]),
        "SingleStream" => step.set(Field::Concurrency, 1),
        _ => {}
    }
    for (family, metric) in [
        (Family::TTFT, "first_token_latency"),
        (Family::ITL, "time_to_output_token"),
        (Family::REQUEST_LATENCY, "latency"),
    ] {
        step.latencies(family, NANOSECOND, &|name| {
            let statistic =
                match name.strip_prefix('p').and_then(|percent| percent.parse::<f64>().ok()) {
                    Some(percent) => slug(&format!("{percent:.2} percentile")),
                    None => name.to_owned(),
                };
            step.number(&format!("{statistic}_{metric}_ns"))
        });
    }
    let verdict = step.text("result_is").filter(|verdict| *verdict != "VALID");
    step.set(Field::Notes, verdict.map(|verdict| format!("LoadGen judged this run {verdict}.")));
    // As for every tool, percentiles without a column are not worth naming.
    let labels = step.unread(&json).into_iter().map(|(label, _)| label);
    step.ignore(&Vec::from_iter(labels.filter(|label| label.contains("_percentile_"))));
    step.name_unread(&json, &|_, _| false);
    step.finish(warnings)
}

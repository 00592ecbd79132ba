//! The table that `genai-perf analyze` writes for a sweep. A table of its GPUs follows it.

use csv::StringRecord;
use serde_json::{Map, Value as Json};

use super::report::{MILLISECOND, Step};
use super::{Importer, Reader, Rows, TextReader};
use crate::formats::import::{DecimalMark, ImportError, Sheet, Warnings};
use crate::model::names::slug;
use crate::model::schema::Field;

pub const IMPORTER: Importer = Importer {
    name: "genai-perf analyze",
    tools: &["GenAI-Perf"],
    reader: Reader::Text(TextReader { recognises: |text| sheet(text).is_some(), read }),
    side_files: &[],
};

const NAME: &str = "config_name";
const ONLY_TAILS: &str = "this table has only p99 latencies. For the medians too, import each \
    run's file that ends in _genai_perf.json";

fn sheet(text: &str) -> Option<Sheet<'_>> {
    let has = |cells: &StringRecord, name| cells.iter().any(|cell| slug(cell) == name);
    Sheet::find(text, &|cells| has(cells, NAME) && has(cells, "num_dataset_entries"))
}

fn read(text: &str, warnings: &mut Warnings) -> Rows {
    let sheet = sheet(text).ok_or(ImportError::Unrecognised)?;
    let records = sheet.all_records()?;
    let is_header = |cells: &StringRecord| cells.iter().any(|cell| slug(cell) == NAME);
    let runs = Vec::from_iter(records.iter().skip(1).take_while(|(_, cells)| !is_header(cells)));
    let mut figures = runs.iter().flat_map(|(_, cells)| cells.iter());
    let mark = figures.find_map(|cell| DecimalMark::proven_by(cell.trim()));
    warnings.caveat(ONLY_TAILS);
    let read_run = |(line, cells): &(u64, StringRecord)| {
        if cells.len() < sheet.header.len() {
            let problem = "the row is cut short. Copy the file again".to_owned();
            return Err(ImportError::Line { line: *line, problem });
        }
        let entry = |(heading, cell): (&str, &str)| {
            let plain = mark.unwrap_or(DecimalMark::Point).normalize(cell.trim());
            (slug(heading), Json::from(plain.as_deref().unwrap_or(cell.trim())))
        };
        let run = Json::Object(Map::from_iter(sheet.header.iter().zip(cells).map(entry)));
        let row = read_row(&run, *line).into_row(warnings);
        row.map_err(|mistake| mistake.into_error(*line, "leave it empty"))
    };
    runs.into_iter().map(read_run).collect()
}

fn read_row(run: &Json, line: u64) -> Step<'_> {
    let step = Step::new(run, line, "GenAI-Perf");
    step.model(step.text(NAME).and_then(|name| Some(name.rsplit_once("_run_config_")?.0)));
    step.copy(&[
        (Field::Concurrency, "concurrency"),
        (Field::RequestRate, "request_rate"),
        // This is the p99 of the measured lengths, and all that the table says of them.
        (Field::Isl, "isl"),
        (Field::OutputTokensP99, "p99_output_sequence_length_tokens"),
        (Field::OutputThroughput, "avg_output_token_throughput_tokens_sec"),
        (Field::MeasuredRps, "request_throughput_requests_sec"),
    ]);
    let rates = step.figure(Field::OutputThroughput).zip(step.figure(Field::MeasuredRps));
    step.set(Field::OutputTokensMean, rates.map(|(tokens, requests)| tokens / requests));
    for (field, key) in [
        (Field::TtftP99, "p99_time_to_first_token_ms"),
        (Field::ItlP99, "p99_inter_token_latency_ms"),
        (Field::LatencyP99, "p99_request_latency_ms"),
    ] {
        step.time(field, step.number(key), MILLISECOND);
    }
    step.ignore(&["num_dataset_entries"]);
    step.name_unread(run, &|_, _| false);
    step
}

//! The CSV summaries of AIPerf and GenAI-Perf: several tables, with a metric in each row.

use serde_json::{Value as Json, json};

use super::{Importer, Reader, Rows, TextReader, aiperf};
use crate::formats::import::{DecimalMark, ImportError, Sheet, Warnings};
use crate::model::names::slug;

pub const IMPORTER: Importer = Importer {
    name: "AIPerf CSV",
    tools: &["AIPerf", "GenAI-Perf"],
    reader: Reader::Text(TextReader { recognises: |text| sheet(text).is_some(), read }),
    side_files: &[],
};

fn is_header(cells: &csv::StringRecord) -> bool {
    cells.iter().take(2).map(slug).eq(["metric", "avg"])
}

fn sheet(text: &str) -> Option<Sheet<'_>> {
    Sheet::find(text, &is_header)
}

fn read(text: &str, warnings: &mut Warnings) -> Rows {
    let sheet = sheet(text).ok_or(ImportError::Unrecognised)?;
    let records = sheet.all_records()?;
    let figures = || records.iter().flat_map(|(_, cells)| cells.iter().skip(1));
    let mark = figures()
        .find_map(|cell| DecimalMark::proven_by(cell.trim()))
        .unwrap_or(DecimalMark::Point);
    let (mut summary, mut statistics) = (json!({}), Vec::new());
    for (line, cells) in &records {
        let label = cells.get(0).unwrap_or_default().trim();
        if cells.iter().any(|cell| slug(cell) == "metric") {
            // A table of telemetry has its metrics further right, and is passed over.
            let names = cells
                .iter()
                .skip(1)
                .map(slug)
                .map(|name| if name == "value" { "avg".to_owned() } else { name });
            statistics = if slug(label) == "metric" { names.collect() } else { Vec::new() };
            continue;
        }
        let (name, unit) = label
            .strip_suffix(')')
            .and_then(|label| label.rsplit_once(" ("))
            .unwrap_or((label, ""));
        let key = slug(name);
        if statistics.is_empty() || key.is_empty() {
            continue;
        }
        let refuse =
            |problem: &str| Err(ImportError::Line { line: *line, problem: problem.to_owned() });
        if key == "request_latency" && summary.get(&key).is_some() {
            return refuse("a second run begins here. Give each run a file of its own");
        }
        if cells.len()
            <= statistics.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
        {
            return refuse("the row is cut short. Copy the file again");
        }
        let mut metric = json!({ "unit": unit.to_lowercase() });
        for (statistic, cell) in statistics.iter().zip(cells.iter().skip(1)) {
            metric[statistic] = Json::from(mark.normalize(cell.trim()).as_deref().unwrap_or(cell));
        }
        summary[key] = metric;
    }
    if summary.get("request_latency").is_none() {
        return Err(ImportError::Unrecognised);
    }
    if summary.get("request_throughput").is_none() {
        let line = records.last().map_or(1, |(line, _)| *line);
        return Err(ImportError::Line {
            line,
            problem: "it ends before its table of totals. Copy the file again".to_owned(),
        });
    }
    let row = aiperf::read_summary(&summary, 1).into_row(warnings).map_err(|mistake| {
        let holder =
            records.iter().find(|(_, cells)| cells.iter().any(|cell| cell == mistake.value));
        let line = holder.map_or(1, |(line, _)| *line);
        mistake.into_error(line, "leave it empty")
    })?;
    Ok(vec![row])
}

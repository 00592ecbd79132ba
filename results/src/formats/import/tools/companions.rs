//! Files that lie beside a tool's report, and say more about the same run.

use serde_json::Value as Json;

use super::report::Step;
use super::{evalscope, genai_bench};
use crate::formats::import::{ImportError, Warnings, json, text};
use crate::model::schema::Field;
use crate::model::table::{Record, Row, Table};

/// One such file.
pub struct Companion {
    /// Its name, in the report's folder.
    pub name: &'static str,
    pub(super) read: fn(&Step),
}

/// Lists the files that may complete a report of this [format](crate::formats::import::Imported).
pub fn of(format: &str) -> &'static [Companion] {
    match format {
        evalscope::TOOL => evalscope::COMPANIONS,
        genai_bench::TOOL => genai_bench::COMPANIONS,
        _ => &[],
    }
}

impl Companion {
    /// Returns the report's rows with what this file adds to them.
    pub fn complete(&self, report: &Table, bytes: &[u8]) -> Result<Table, ImportError> {
        let text = text::decode(bytes)?;
        let parsed = serde_json::from_str(&json::without_non_numbers(&text));
        let json: Json = parsed.map_err(|error| json::not_json(&error, 1))?;
        let completed = |row: Row| {
            let step = Step::new(&json, 1, "");
            step.extend(Field::stored().fold(Record::default(), |all, field| {
                if row.value(field).is_null() { all } else { all.with(field, row.value(field)) }
            }));
            (self.read)(&step);
            step.finish(&mut Warnings::default())
        };
        Ok(Table::from_records(&report.rows().map(completed).collect::<Result<Vec<_>, _>>()?))
    }
}

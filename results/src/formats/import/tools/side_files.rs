//! Files that tools write beside their reports. Importing one gives an error that says which file
//! to import instead.

use serde_json::Value as Json;

use super::{IMPORTERS, Importer};
use crate::formats::import::ImportError;

/// One kind of file that holds no results of its own.
pub struct SideFile {
    pub sign: Sign,
    /// Completes "it holds …".
    pub what: &'static str,
    /// Completes "Import …".
    pub instead: &'static str,
}

/// How a side file is recognised.
pub enum Sign {
    /// By its first JSON object.
    Json(fn(&Json) -> bool),
    /// By the start of its text.
    Text(fn(&str) -> bool),
    /// It looks like a report, but its importer finds no rows in it.
    NoRows,
}

/// Fails if a JSON file that begins with this object is a side file.
pub fn refuse_json(json: &Json) -> Result<(), ImportError> {
    refuse(IMPORTERS, |sign| matches!(sign, Sign::Json(recognises) if recognises(json)))
}

/// Fails if this text is a side file.
pub fn refuse_text(text: &str) -> Result<(), ImportError> {
    const START_BYTES: usize = 64 << 10;
    let start = &text[..text.floor_char_boundary(START_BYTES)];
    refuse(IMPORTERS, |sign| matches!(sign, Sign::Text(recognises) if recognises(start)))
}

/// Fails if a report in which this importer found no rows is a side file.
pub fn refuse_empty(importer: &Importer) -> Result<(), ImportError> {
    refuse(std::slice::from_ref(importer), |sign| matches!(sign, Sign::NoRows))
}

fn refuse(importers: &[Importer], is_seen: impl Fn(&Sign) -> bool) -> Result<(), ImportError> {
    let mut side_files = importers.iter().flat_map(|importer| importer.side_files);
    match side_files.find(|file| is_seen(&file.sign)) {
        Some(&SideFile { what, instead, .. }) => Err(ImportError::SideFile { what, instead }),
        None => Ok(()),
    }
}

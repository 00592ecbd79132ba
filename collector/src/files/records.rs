//! The files that lie beside a result file: `h200.requests.arrow` and `h200.readings.arrow` for
//! `h200.arrow`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use servescope_results::codec::{self, DecodeError};
use servescope_results::measure::StepRequests;
use servescope_results::measure::readings::StepReadings;

use super::write::{contents_if_any, take_turn, write_atomically};
use crate::report;

/// What one of those files holds of a step.
pub trait Records: Sized {
    const EXTENSION: &str;
    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError>;
    fn append(&self, earlier: Option<Vec<u8>>) -> Result<Vec<u8>, DecodeError>;
}

impl Records for StepRequests {
    const EXTENSION: &str = "requests.arrow";

    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError> {
        codec::requests::decode(file)
    }

    fn append(&self, earlier: Option<Vec<u8>>) -> Result<Vec<u8>, DecodeError> {
        codec::requests::append(earlier, self)
    }
}

impl Records for StepReadings {
    const EXTENSION: &str = "readings.arrow";

    fn decode(file: Vec<u8>) -> Result<Vec<Self>, DecodeError> {
        codec::readings::decode(file)
    }

    fn append(&self, earlier: Option<Vec<u8>>) -> Result<Vec<u8>, DecodeError> {
        codec::readings::append(earlier, self)
    }
}

pub fn path_beside(result_file: &Path, extension: &str) -> PathBuf {
    let stem = match result_file.extension() {
        Some(own) if own == "arrow" => result_file.with_extension(""),
        _ => result_file.to_owned(),
    };
    stem.with_added_extension(extension)
}

/// Empty if there is no such file.
pub fn read_beside<R: Records>(result_file: &Path) -> Result<Vec<R>> {
    let path = path_beside(result_file, R::EXTENSION);
    let read = || anyhow::Ok(contents_if_any(&path)?.map(R::decode).transpose()?);
    Ok(read().with_context(|| path.display().to_string())?.unwrap_or_default())
}

/// The row is what matters, so a failure is only a warning.
pub fn add_beside<R: Records>(result_file: &Path, step: &R) {
    let path = path_beside(result_file, R::EXTENSION);
    let _turn = take_turn(&path);
    let added = (|| anyhow::Ok(step.append(contents_if_any(&path)?)?))()
        .with_context(|| format!("cannot add to {}", path.display()))
        .and_then(|bytes| write_atomically(&path, true, |out| out.write_all(&bytes)));
    if let Err(error) = added {
        report::warning(format_args!("{error:#}. The step's row is saved without these records"));
    }
}

/// A file of such a name that holds something else is never removed.
pub fn remove_beside(result_file: &Path) {
    for extension in [StepRequests::EXTENSION, StepReadings::EXTENSION] {
        let path = path_beside(result_file, extension);
        // If it stays, it only holds steps that no row refers to.
        let _ = super::read::side_file(&path).map(|_| std::fs::remove_file(&path));
    }
}

//! The request file that lies beside a result file: `h200.requests.arrow` for `h200.arrow`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use servescope_results::codec;
use servescope_results::measure::StepRequests;

use super::write::{take_turn, write_atomically};

pub fn path_beside(result_file: &Path) -> PathBuf {
    let stem = match result_file.extension() {
        Some(extension) if extension == "arrow" => result_file.with_extension(""),
        _ => result_file.to_owned(),
    };
    stem.with_added_extension("requests.arrow")
}

fn contents(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read?)),
    }
}

/// Empty if there is no such file.
pub fn read_beside(result_file: &Path) -> Result<Vec<StepRequests>> {
    let path = path_beside(result_file);
    let read = || anyhow::Ok(contents(&path)?.map(codec::requests::decode).transpose()?);
    Ok(read().with_context(|| path.display().to_string())?.unwrap_or_default())
}

/// A file of that name that holds something else is never replaced.
pub fn add_beside(result_file: &Path, step: &StepRequests, replaces_earlier: bool) -> Result<()> {
    let path = path_beside(result_file);
    let _turn = take_turn(&path);
    let extended = || {
        let mut earlier = contents(&path)?;
        if let Some(bytes) = earlier.take_if(|_| replaces_earlier) {
            codec::requests::check(bytes)?;
        }
        anyhow::Ok(codec::requests::append(earlier, step)?)
    };
    let bytes = extended().with_context(|| format!("cannot add to {}", path.display()))?;
    write_atomically(&path, true, |out| out.write_all(&bytes))
}

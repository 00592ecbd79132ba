//! Finds and reads `servescope.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use servescope_results::dataset::filter::FilterError;
use servescope_results::{Config, Dataset};

use crate::cli::report;

const FILE_NAME: &str = "servescope.toml";

pub fn read_config(path: &Path) -> Result<Config> {
    let name = path.display();
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {name}"))?;
    toml::from_str(&text).with_context(|| name.to_string())
}

/// The files in each given folder and beside each file. Without any, it looks in the
/// working directory.
pub fn find_configs(results: &[PathBuf]) -> Vec<PathBuf> {
    let beside = |path: &PathBuf| {
        if path.is_dir() { path.join(FILE_NAME) } else { path.with_file_name(FILE_NAME) }
    };
    let mut found = super::read::distinct(results.iter().map(beside).filter(|path| path.is_file()));
    if found.is_empty() && Path::new(FILE_NAME).is_file() {
        found.push(FILE_NAME.into());
    }
    found
}

/// Merges files that the user did not name, and so says which they are.
pub fn read_configs(found: &[PathBuf]) -> Result<Config> {
    let mut config = Config::default();
    for path in found {
        report::note(format_args!("Using {}", path.display()));
        config.merge(read_config(path)?);
    }
    Ok(config)
}

/// A misspelt rule would silently leave its rows uncorrected.
pub fn check_rules(dataset: &Dataset) -> Result<()> {
    for (number, mistakes) in (1..).zip(dataset.rule_mistakes()) {
        for mistake in mistakes {
            let message = format!("{FILE_NAME}, [[rows]] number {number}: {mistake}");
            match mistake {
                FilterError::Column(_) => bail!(message),
                // The rule may be meant for a file that is not being read.
                FilterError::Value { .. } => report::warning(message),
            }
        }
    }
    Ok(())
}

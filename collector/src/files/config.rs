//! Finds and reads `servescope.toml`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use servescope_results::dataset::filter::FilterError;
use servescope_results::formats::import;
use servescope_results::{Config, Dataset};

use super::notice::{Notice, RuleMistake};

pub(super) const FILE_NAME: &str = "servescope.toml";

pub fn read_config(path: &Path) -> Result<Config> {
    let name = path.display();
    let cannot_read = || format!("cannot read {name}");
    let bytes = fs::read(path).with_context(cannot_read)?;
    let text = import::decode_text(&bytes).with_context(cannot_read)?;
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
pub fn read_configs(found: &[PathBuf], notify: &dyn Fn(Notice)) -> Result<Config> {
    let mut config = Config::default();
    for path in found {
        notify(Notice::ConfigFound(path.clone()));
        config.merge(read_config(path)?);
    }
    Ok(config)
}

/// A misspelt rule would silently leave its rows uncorrected.
pub fn check_rules(dataset: &Dataset, notify: &dyn Fn(Notice)) -> Result<()> {
    for (number, mistakes) in (1..).zip(dataset.rule_mistakes()) {
        for mistake in mistakes {
            let found = RuleMistake { number, mistake: mistake.clone() };
            match found.mistake {
                FilterError::Column(_) | FilterError::Condition { .. } => bail!(found),
                // The rule may be meant for a file that is not being read.
                FilterError::Value { .. } => notify(Notice::UnmatchedRule(found)),
            }
        }
    }
    for (number, known) in (1..).zip(&dataset.config().acknowledged) {
        let mut mistakes = known.filter.mistakes(dataset).into_iter();
        if let Some(mistake) = mistakes.find(|found| !matches!(found, FilterError::Value { .. })) {
            bail!("{FILE_NAME}, [[acknowledged]] number {number}: {mistake}");
        }
    }
    Ok(())
}

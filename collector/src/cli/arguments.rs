//! Arguments that several commands share, and parsers for their values.

use std::num::NonZeroU32;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use servescope_results::model::format;
use servescope_results::{Config, Dataset, Filter, RowId, Table};

use crate::cli::report;
pub use crate::engine::spec::values::{assignment, column_override};
use crate::files::{self, Existing, InputFile};

/// Results to read, and which of their rows.
#[derive(clap::Args)]
pub struct Selection {
    /// Result files, or folders of them
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<PathBuf>,

    /// Keep rows with this value. Repeats mean "or" within a column and "and" across columns.
    /// Also takes !=, <, <=, > and >=, as in 'started_at>=2026-03-01'
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    conditions: Vec<String>,

    /// Notes, exclusions and prices [default: servescope.toml beside the results, else here]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Ignore any servescope.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

pub struct Selected {
    /// Every row read, the sources one after the other.
    pub dataset: Dataset,
    pub rows: Vec<RowId>,
    pub sources: Vec<InputFile>,
    /// The settings files, and the paths that were named, whether or not they held results.
    pub other_inputs: Vec<PathBuf>,
}

impl Selection {
    pub fn load(&self) -> Result<Selected> {
        self.read(&self.paths, &report::notices::files)
    }

    /// Like [`Self::load`], but leaves out the paths that have no results yet, and returns them too.
    pub fn load_existing(
        &self,
        notify: &dyn Fn(files::Notice),
    ) -> Result<(Selected, Vec<PathBuf>)> {
        let (awaited, existing): (Vec<_>, Vec<_>) =
            self.paths.iter().cloned().partition(|path| files::is_yet_to_come(path));
        Ok((self.read(&existing, notify)?, awaited))
    }

    /// The rows of another dataset that meet the conditions, in their order there.
    pub fn rows_of(&self, dataset: &Dataset) -> Result<Vec<RowId>> {
        let mut rows = matching_rows(dataset, &self.conditions)?;
        rows.sort_unstable();
        Ok(rows)
    }

    /// The paths whose changes would change what is loaded.
    pub fn watched(&self) -> Vec<PathBuf> {
        let configs = self.config.iter().cloned().chain(files::find_configs(&self.paths));
        self.paths.iter().cloned().chain(configs).collect()
    }

    fn read(&self, paths: &[PathBuf], notify: &dyn Fn(files::Notice)) -> Result<Selected> {
        let sources = files::read_results(paths, notify)?;
        let mut other_inputs = Vec::from_iter(self.paths.iter().chain(&self.config).cloned());
        let config = match &self.config {
            _ if self.no_config => Config::default(),
            Some(path) => files::read_config(path)?,
            None => {
                let files = sources.iter().map(|source| source.path.clone());
                let found =
                    files::find_configs(&Vec::from_iter(self.paths.iter().cloned().chain(files)));
                other_inputs.extend_from_slice(&found);
                files::read_configs(&found, notify)?
            }
        };
        let tables: Vec<Table> = sources.iter().map(|source| source.table.clone()).collect();
        let dataset = Dataset::new(Table::concat(&tables), config);
        // Until there are results, nothing can be wrong with what is asked of them.
        let mut rows = Vec::new();
        if !paths.is_empty() {
            files::check_rules(&dataset, notify)?;
            rows = matching_rows(&dataset, &self.conditions)?;
        }
        Ok(Selected { dataset, rows, sources, other_inputs })
    }
}

pub fn matching_rows(dataset: &Dataset, conditions: &[String]) -> Result<Vec<RowId>> {
    let (mut filter, mut by_validity) = (Filter::default(), Vec::new());
    for text in conditions {
        match dataset.rows_by_validity(text) {
            Some(kept) => by_validity.push((text, kept)),
            None => filter.add_written(dataset, text).with_context(|| format!("--where {text}"))?,
        }
    }
    if let Some(mistake) = filter.mistakes(dataset).first() {
        bail!("--where: {mistake}");
    }
    let mut rows = filter.rows(dataset);
    if rows.is_empty() && !filter.is_empty() {
        let culprits = filter.culprits(dataset).join(" or ");
        bail!("--where: no row has {}. Loosen {culprits}", filter.describe());
    }
    for (text, kept) in by_validity {
        rows.retain(|row| kept.binary_search(row).is_ok());
        ensure!(!rows.is_empty(), "--where: none of the rows has {text}");
    }
    if dataset.is_empty() {
        report::warning("the results hold no rows");
    }
    Ok(rows)
}

/// Reads a length or a count, such as `3000` or `3k`.
pub fn whole_amount(text: &str) -> Result<NonZeroU32, &'static str> {
    format::parse_count(text).ok_or("write one whole number above 0")
}

/// Reads a share such as `5%` as a fraction.
pub fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
    percent
        .filter(|percent| (0.0..100.0).contains(percent))
        .map(|percent| percent / 100.0)
        .ok_or("write a percentage such as 5%")
}

/// A result file to write.
#[derive(clap::Args)]
pub struct ResultOutput {
    /// The result file to write
    #[arg(long, value_name = "FILE.arrow")]
    pub out: PathBuf,

    /// Add to the file if it exists
    #[arg(long)]
    append: bool,

    /// Replace the file if it exists
    #[arg(long, alias = "force", conflicts_with = "append")]
    overwrite: bool,
}

impl ResultOutput {
    pub fn new(out: PathBuf) -> Self {
        Self { out, append: false, overwrite: false }
    }

    pub fn existing(&self) -> Existing {
        match (self.append, self.overwrite) {
            (true, _) => Existing::Append,
            (_, true) => Existing::Replace,
            _ => Existing::Refuse,
        }
    }

    pub fn open(&self) -> Result<files::ResultFile> {
        files::ResultFile::open(&self.out, self.existing())
    }
}

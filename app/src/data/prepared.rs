//! The runs of all the files as one data set.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use servescope_results::formats::import::duplicates;
use servescope_results::model::steps::{self, Pause};
use servescope_results::{Config, Dataset, RowId, Table};
use servescope_views::data::Results;
use web_sys::Blob;

use super::Inputs;
use crate::browser;

/// The results, and what the worker needs to make the same ones.
pub struct Data {
    results: Results,
    /// For each of the user's files that has rows, how many of them no other file had already.
    pub new_rows: Vec<usize>,
    /// The Arrow files that it was made from, with the site's first.
    pub files: Vec<Blob>,
    pub published_files: usize,
    /// Tells this data from all that the page had before.
    pub serial: u32,
}

impl Data {
    /// Lets the browser paint and take input meanwhile.
    pub async fn in_steps(inputs: &Inputs) -> Self {
        Self::of_inputs(inputs, &|| Box::pin(browser::pause_if_due())).await
    }

    /// Makes the same rows in the same order, from the tables in [`Self::files`].
    pub fn of_tables(tables: Vec<Table>, published_files: usize, config: Config) -> Self {
        steps::at_once(Self::prepare(tables, published_files, config, steps::NO_PAUSE))
    }

    async fn of_inputs(inputs: &Inputs, pause: Pause<'_>) -> Self {
        let (mut tables, mut files, mut published_files) = (Vec::new(), Vec::new(), 0);
        for source in &inputs.sources {
            if let (Ok(table), Some(file)) = (&source.content, &source.file) {
                tables.push(table.clone());
                files.push(file.clone());
                published_files += usize::from(!source.is_local());
            }
        }
        let config = inputs.manifest.config.clone();
        Self { files, ..Self::prepare(tables, published_files, config, pause).await }
    }

    async fn prepare(
        mut tables: Vec<Table>,
        published_files: usize,
        config: Config,
        pause: Pause<'_>,
    ) -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        duplicates::merge_added(&mut tables, published_files);
        let first_local_row = tables[..published_files].iter().map(Table::len).sum::<usize>();
        let new_rows = tables[published_files..].iter().map(Table::len).collect();
        tables.retain(|table| !table.is_empty());
        let stored = Table::concat_in_steps(&tables, pause).await;
        let dataset = Dataset::new_in_steps(stored, config, pause).await;
        Self {
            results: Results::new(dataset, first_local_row as RowId, pause).await,
            new_rows,
            files: Vec::new(),
            published_files,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
        }
    }
}

impl Deref for Data {
    type Target = Results;

    fn deref(&self) -> &Results {
        &self.results
    }
}

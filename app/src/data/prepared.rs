//! The runs of all the files as one data set.

use std::sync::atomic::{AtomicU32, Ordering};

use servescope_results::analysis::Query;
use servescope_results::analysis::explore::ScenariosQuery;
use servescope_results::formats::import::duplicates;
use servescope_results::model::steps::{self, Pause};
use servescope_results::{Config, Dataset, RowId, Table};
use web_sys::Blob;

use super::Inputs;
use super::styles::Styles;
use crate::browser;

/// The data set, with each deployment's colour.
pub struct Data {
    pub dataset: Dataset,
    pub styles: Styles,
    /// The rows from here on come from the user's files.
    pub first_local_row: RowId,
    /// The Arrow files that it was made from, with the site's first.
    pub files: Vec<Blob>,
    pub published_files: usize,
    /// Tells this data from all that the page had before.
    pub serial: u32,
}

impl Data {
    pub fn at_once(inputs: &Inputs) -> Self {
        steps::at_once(Self::of_inputs(inputs, steps::NO_PAUSE))
    }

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
                published_files += usize::from(!source.is_local);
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
        tables.retain(|table| !table.is_empty());
        let stored = Table::concat_in_steps(&tables, pause).await;
        let dataset = Dataset::new_in_steps(stored, config, pause).await;
        Self {
            styles: Styles::of(&dataset, pause).await,
            dataset,
            first_local_row: first_local_row as RowId,
            files: Vec::new(),
            published_files,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// The rows of each model and workload: the user's own first, then the most measured.
    pub fn scenarios(&self, rows: &[RowId]) -> Vec<Vec<RowId>> {
        ScenariosQuery { first_local_row: Some(self.first_local_row) }.answer(&self.dataset, rows)
    }
}

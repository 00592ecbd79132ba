//! The results on show, and where they came from.

mod fate;
mod local;
mod prepared;
mod reader;
pub mod site;

use std::collections::HashSet;

use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest, Source};
use servescope_results::{Filter, RowId, Table};
use servescope_views::shared::Shared;
use web_sys::Blob;

pub use fate::Fate;
pub use local::Local;
pub use prepared::Data;

/// One file of the site or of the user, and what reading it gave.
#[derive(Clone, Debug)]
pub struct DataSource {
    pub name: String,
    /// Where the site has the file.
    path: Option<String>,
    /// Set for a file that the user added. These come after the site's own.
    pub local: Option<Local>,
    /// The rows, or why there are none.
    pub content: Result<Table, String>,
    /// The same rows as an Arrow file, for the worker. The browser keeps it outside our memory.
    file: Option<Blob>,
    pub profiles: Option<Profiles>,
}

impl DataSource {
    fn published(name: String, content: Result<Table, String>, profiles: Option<Profiles>) -> Self {
        Self { name, path: None, local: None, content, file: None, profiles }
    }

    pub fn is_local(&self) -> bool {
        self.local.is_some()
    }

    pub fn id(&self) -> Option<u32> {
        Some(self.local.as_ref()?.id)
    }
}

/// What the charts of single runs are drawn from.
#[derive(Clone, Debug)]
pub enum Profiles {
    /// Where the site has those of the source's rows.
    Published(String),
    /// The source is a request or readings file, and has no rows of its own.
    Local(Table),
}

/// Every file that is loaded, and the site's list of results with its configuration.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub sources: Vec<DataSource>,
    pub manifest: Shared<Manifest>,
}

impl Inputs {
    /// The files of `manifest` that may have rows which pass the filter.
    pub fn needed<'a>(&self, manifest: &'a Manifest, filter: &Filter) -> Vec<&'a Source> {
        let local = || {
            self.sources
                .iter()
                .filter(|source| source.is_local())
                .flat_map(|source| &source.content)
        };
        manifest.sources_for(filter, &|field, value| {
            local().any(|table| table.rows().any(|row| row.text(field) == Some(value)))
        })
    }

    fn loaded_paths(&self) -> HashSet<&str> {
        self.sources.iter().filter_map(|source| source.path.as_deref()).collect()
    }

    /// Whether every row that passes the filter is loaded, or has failed to load.
    pub fn covers(&self, filter: &Filter) -> bool {
        let loaded = self.loaded_paths();
        self.needed(&self.manifest, filter).iter().all(|source| loaded.contains(&*source.path))
    }

    /// The site's files that are not loaded.
    pub fn unloaded(&self) -> impl Iterator<Item = &Source> {
        let loaded = self.loaded_paths();
        self.manifest.sources.iter().filter(move |source| !loaded.contains(&*source.path))
    }

    /// How many rows those files have.
    pub fn rows_elsewhere(&self) -> usize {
        self.unloaded().map(rows_in).sum()
    }

    /// Puts other files of the site in place of those that are loaded. The user's stay.
    pub fn replace_published(&mut self, manifest: Shared<Manifest>, mut sources: Vec<DataSource>) {
        sources.extend(self.sources.drain(..).filter(DataSource::is_local));
        *self = Self { sources, manifest };
    }

    pub fn find(&self, id: u32) -> Option<&DataSource> {
        self.sources.iter().find(|source| source.id() == Some(id))
    }

    pub fn local_files(&self) -> impl Iterator<Item = &DataSource> {
        self.sources.iter().filter(|source| source.is_local())
    }

    /// Adds one of the user's files, unless the very same is here already.
    ///
    /// Tools give every report the same name, so a name alone never displaces a file that was read.
    /// Only the error about an unreadable file goes when another of its name comes.
    pub fn add(&mut self, new: DataSource) {
        self.sources.retain(|old| old.content.is_ok() || !old.is_local() || old.name != new.name);
        let checksum = |source: &DataSource| source.local.as_ref()?.checksum;
        // A copy under another name stays listed, so that it can be given other facts.
        let is_same = |old: &DataSource| {
            checksum(old).is_some()
                && checksum(old) == checksum(&new)
                && (old.name == new.name || new.profiles.is_some())
        };
        if !self.sources.iter().any(is_same) {
            self.sources.push(new);
        }
    }

    /// A source's name, with a number after it if an earlier one of the user's has that name too.
    pub fn title(&self, at: usize) -> String {
        let name = &self.sources[at].name;
        match self.sources[..at].iter().filter(|old| old.is_local() && old.name == *name).count() {
            0 => name.clone(),
            earlier => format!("{name} ({})", earlier + 1),
        }
    }
}

/// The rows in a large site's file. A small site doesn't say.
pub fn rows_in(source: &Source) -> usize {
    source.contents.iter().map(|&(_, rows)| rows as usize).sum()
}

/// Loads the site's list of results, and the files that `filter` needs, given that list.
pub async fn fetch_published(filter: impl FnOnce(&Manifest) -> Filter) -> Inputs {
    match site::fetch_list().await.and_then(|bytes| site::read_list(&bytes)) {
        Ok(manifest) => {
            let needed = manifest.sources_for(&filter(&manifest), &|_, _| false);
            let sources = site::fetch_sources(&needed, &|_| true).await.unwrap_or_default();
            Inputs { sources, manifest: Shared::new(manifest) }
        }
        Err(reason) => {
            let source = DataSource::published(MANIFEST_PATH.to_owned(), Err(reason), None);
            Inputs { sources: vec![source], ..Inputs::default() }
        }
    }
}

/// Every table that may hold this row's profile.
pub async fn profiles(inputs: &Inputs, row: RowId) -> Result<Vec<Table>, String> {
    let (mut tables, mut rows) = (Vec::new(), 0..0);
    for source in &inputs.sources {
        rows = rows.end..rows.end + source.content.as_ref().map_or(0, Table::len) as RowId;
        match &source.profiles {
            Some(Profiles::Local(table)) => tables.push(table.clone()),
            Some(Profiles::Published(path)) if rows.contains(&row) => {
                // The user's copy of the same records would draw every point twice.
                return Ok(vec![site::fetch_table(path).await?.0]);
            }
            _ => {}
        }
    }
    Ok(tables)
}

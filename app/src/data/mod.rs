//! The results on show, and where they came from.

mod prepared;
mod reader;
pub mod site;
mod styles;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest, Source};
use servescope_results::formats::codec;
use servescope_results::formats::codec::DecodeError;
use servescope_results::formats::import;
use servescope_results::formats::import::Override;
use servescope_results::{Field, Filter, RowId, Table};
use web_sys::Blob;

use crate::browser;
use crate::shared::Shared;
pub use prepared::Data;

/// One file of the site or of the user, and what reading it gave.
#[derive(Clone, Debug)]
pub struct DataSource {
    pub name: String,
    /// Where the site has the file.
    path: Option<String>,
    /// Added by the user. These come after the site's own.
    pub is_local: bool,
    /// The rows, or why there are none.
    pub content: Result<Table, String>,
    /// The same rows as an Arrow file, for the worker. The browser keeps it outside our memory.
    file: Option<Blob>,
    pub profiles: Option<Profiles>,
    /// What a user's file doesn't say, and they may add.
    pub unstated: Vec<Field>,
    /// What a user's file holds that was not used.
    pub warnings: Vec<String>,
    /// A hash of the bytes of a user's file, by which it is known if it is added again.
    checksum: Option<u64>,
}

impl DataSource {
    fn published(name: String, content: Result<Table, String>, profiles: Option<Profiles>) -> Self {
        Self {
            name,
            path: None,
            is_local: false,
            content,
            file: None,
            profiles,
            unstated: Vec::new(),
            warnings: Vec::new(),
            checksum: None,
        }
    }

    /// Gives every row these values.
    pub fn state_facts(&mut self, facts: &[Override]) {
        let Ok(table) = &mut self.content else { return };
        facts.iter().for_each(|fact| fact.apply(table));
        match codec::encode(table) {
            Ok(bytes) => self.file = Some(browser::blob(&bytes[..].into())),
            Err(error) => self.content = Err(error.to_string()),
        }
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
            self.sources.iter().filter(|source| source.is_local).flat_map(|source| &source.content)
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
        sources.extend(self.sources.drain(..).filter(|source| source.is_local));
        *self = Self { sources, manifest };
    }

    /// Adds the user's files, and returns the names that an earlier file of theirs has too.
    ///
    /// Tools give every report the same name, so a name alone never displaces a file that was read.
    /// Only the error about an unreadable file goes when another of its name comes.
    pub fn add(&mut self, files: Vec<DataSource>) -> Vec<String> {
        let is_namesake = |old: &DataSource, new: &DataSource| old.is_local && old.name == new.name;
        self.sources
            .retain(|old| old.content.is_ok() || !files.iter().any(|new| is_namesake(old, new)));
        let (earlier, mut shared_names) = (self.sources.len(), Vec::new());
        for new in files {
            let is_same_file =
                |old: &DataSource| is_namesake(old, &new) && old.checksum == new.checksum;
            if self.sources.iter().any(is_same_file) {
                continue;
            }
            let has_namesake = self.sources[..earlier].iter().any(|old| is_namesake(old, &new));
            if has_namesake && new.content.is_ok() && !shared_names.contains(&new.name) {
                shared_names.push(new.name.clone());
            }
            self.sources.push(new);
        }
        shared_names
    }

    /// A source's name, with a number after it if an earlier one of the user's has that name too.
    pub fn title(&self, at: usize) -> String {
        let name = &self.sources[at].name;
        match self.sources[..at].iter().filter(|old| old.is_local && old.name == *name).count() {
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

/// Reads a file that the user picked or dropped. Nothing is sent anywhere.
pub async fn read_local(file: web_sys::File) -> DataSource {
    /// Decoding needs room for the file and its columns, in an address space of 4 GiB.
    const MAX_BYTES: f64 = (1 << 30) as f64;
    let mut checksum = None;
    let mut warnings = Vec::new();
    let read = async {
        if file.size() > MAX_BYTES {
            return Err("it is over 1 GiB. Narrow it with `servescope import --where`".to_owned());
        }
        let buffer = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await;
        let buffer = buffer
            .map_err(|_| "the browser could not read it. For a folder, add the files in it")?;
        let bytes = js_sys::Uint8Array::new(&buffer);
        let (copy, mut hasher) = (bytes.to_vec(), DefaultHasher::new());
        hasher.write(&copy);
        checksum = Some(hasher.finish());
        let function = match codec::decode(copy) {
            Ok(table) => return Ok((table, Some(browser::blob(&bytes)), None)),
            Err(DecodeError::RequestRecords) => "profiles",
            Err(DecodeError::Readings) => "readings",
            Err(_) => "results",
        };
        let (table, converted);
        (table, converted, warnings) = reader::convert(function, &bytes).await?;
        Ok(match function {
            "results" => (table, Some(converted), None),
            _ => (Table::default(), None, Some(Profiles::Local(table))),
        })
    };
    let (content, as_arrow, profiles) = match read.await {
        Ok((table, as_arrow, profiles)) => (Ok(table), as_arrow, profiles),
        Err(reason) => (Err(reason), None, None),
    };
    let unstated = content.as_ref().map(import::unstated).unwrap_or_default();
    DataSource {
        name: file.name(),
        path: None,
        is_local: true,
        content,
        file: as_arrow,
        profiles,
        unstated,
        warnings,
        checksum,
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
                tables.push(site::fetch_table(path).await?.0)
            }
            _ => {}
        }
    }
    Ok(tables)
}

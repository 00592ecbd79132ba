//! The dashboard and some results, as a set of static files.

mod assets;
mod folder;
mod layout;
mod page;
mod profiles;
mod server;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use axum::body::Bytes;
use servescope_results::analysis::Query;
use servescope_results::analysis::timeline::TimelineQuery;
use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest, Source};
use servescope_results::formats::codec;
use servescope_results::model::table::group_by;
use servescope_results::{Dataset, RowId};

use crate::digest;
use crate::files::{self, InputFile};
use crate::redact::{self, Publication};
use layout::Layout;
pub use profiles::Profiles;
pub use server::serve;

const DATA_FOLDER: &str = "data";
const PAGE_PATH: &str = "index.html";

/// Something that whoever publishes a site should know about it.
#[derive(Debug)]
pub enum Notice {
    /// What may be private was hidden in these columns, and perhaps in the settings.
    Hidden { columns: Vec<String>, in_settings: bool },
    /// A result file's records cannot be read, so its runs lack the charts that need them.
    RecordsUnreadable(anyhow::Error),
    /// This input lies in the site's folder, where it would be published with nothing hidden.
    InputInsideSite(PathBuf),
}

pub struct Site {
    /// By path within the site.
    files: BTreeMap<String, Bytes>,
    /// The files that the results were read from.
    inputs: Vec<PathBuf>,
}

/// What a site is made of.
pub struct Contents<'a> {
    /// The rows of the `sources`, one after the other.
    pub dataset: &'a Dataset,
    pub sources: &'a [InputFile],
    /// The rows to publish, in order.
    pub rows: &'a [RowId],
    pub profiles: &'a Profiles,
    /// Whether the dashboard should keep asking for news.
    pub is_live: bool,
}

impl Contents<'_> {
    /// Adds the data files, and returns the manifest that lists them.
    fn add_data(
        &self,
        publication: &Publication,
        files: &mut BTreeMap<String, Bytes>,
    ) -> Result<Manifest> {
        let origins = Vec::from_iter(
            self.sources
                .iter()
                .flat_map(|source| std::iter::repeat_n(&*source.path, source.table.len())),
        );
        let origin =
            |published: RowId| -> &Path { origins[self.rows[published as usize] as usize] };
        let by_origin =
            |rows: &[RowId]| group_by(rows.iter().copied(), |&row| std::ptr::from_ref(origin(row)));
        let all = Vec::from_iter(publication.table.row_ids());
        let layout = Layout::of(&publication.table, by_origin(&all).len());
        let split = (layout == Layout::Split)
            .then(|| Dataset::new(publication.table.clone(), publication.config.clone()));
        let parts = match &split {
            Some(dataset) => layout::split(dataset),
            None if layout == Layout::Joined => vec![all.clone()],
            None => by_origin(&all),
        };
        // Many static hosts don't compress files of this type.
        let encode = if layout == Layout::AsGiven {
            codec::encode_compact
        } else {
            codec::encode_compressed
        };
        let mut add = |table| {
            let bytes = encode(&table)?;
            let path = data_path(&bytes);
            files.insert(path.clone(), bytes.into());
            anyhow::Ok(path)
        };
        let mut manifest = Manifest {
            config: publication.config.clone(),
            is_live: self.is_live,
            ..Manifest::default()
        };
        for rows in parts {
            let stored = rows
                .iter()
                .map(|&row| (origin(row), self.dataset.stored().row(self.rows[row as usize])));
            let first = redact::file_name(origin(rows[0]));
            manifest.sources.push(Source {
                name: files::first_and_others(Path::new(&first), by_origin(&rows).len()),
                profiles: self
                    .profiles
                    .of(stored)
                    .map(|all| add(publication.profiles(all)))
                    .transpose()?,
                path: add(publication.table.take(&rows))?,
                contents: split
                    .iter()
                    .flat_map(|dataset| layout::contents(dataset, &rows))
                    .collect(),
            });
        }
        if let Some(dataset) = &split {
            manifest.opening =
                layout::opening(dataset, &manifest, |source| files[&source.path].len());
            let timelines = TimelineQuery::default().answer(dataset, &all).all;
            manifest.alerts = timelines
                .iter()
                .filter(|it| it.has_alerts())
                .map(|it| it.series.name(dataset))
                .collect();
        }
        Ok(manifest)
    }
}

impl Site {
    pub fn new(contents: &Contents, notify: &dyn Fn(Notice)) -> Result<Self> {
        let mut files = assets::ASSETS.clone();
        let publication = Publication::new(contents.dataset, contents.rows);
        let (columns, in_settings) =
            (publication.changed_columns.clone(), publication.hides_settings);
        if in_settings || !columns.is_empty() {
            notify(Notice::Hidden { columns, in_settings });
        }
        let mut manifest = contents.add_data(&publication, &mut files)?;
        let page = with_preloads(&files[PAGE_PATH], &manifest);
        files.insert(PAGE_PATH.to_owned(), page.into());
        manifest.files = files.keys().cloned().collect();
        let is_long = manifest.holdings().next().is_some();
        let list = if is_long {
            serde_json::to_vec(&manifest)
        } else {
            serde_json::to_vec_pretty(&manifest)
        };
        files.insert(MANIFEST_PATH.to_owned(), list?.into());
        Ok(Self {
            files,
            inputs: contents.sources.iter().map(|source| source.path.clone()).collect(),
        })
    }
}

/// A data file is named by its content, so that no cache can show old results.
fn data_path(contents: &[u8]) -> String {
    format!("{DATA_FOLDER}/{}.arrow", digest::of(contents))
}

/// Lets the results download while the browser is still compiling the dashboard.
fn with_preloads(page: &[u8], manifest: &Manifest) -> String {
    const MOST_PRELOADED: usize = 8;
    let preload = |source: &Source| {
        format!(r#"<link rel="preload" href="{}" as="fetch" crossorigin>"#, source.path)
    };
    let links: String = manifest
        .sources_for(&manifest.opening, &|_, _| false)
        .into_iter()
        .take(MOST_PRELOADED)
        .map(preload)
        .collect();
    String::from_utf8_lossy(page).replacen("<title>", &(links + "<title>"), 1)
}

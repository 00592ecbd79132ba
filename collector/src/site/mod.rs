//! The dashboard and some results, as a set of static files.

mod folder;
mod server;

use std::collections::BTreeMap;

use anyhow::Result;
use axum::body::Bytes;
use include_dir::{Dir, include_dir};
use servescope_results::manifest::{self, MANIFEST_PATH, Manifest};
use servescope_results::{Dataset, RowId, codec};
use twox_hash::XxHash64;

use crate::files::Source;
pub use folder::published_files;

static DASHBOARD: Dir = include_dir!("$CARGO_MANIFEST_DIR/../dist");
const PAGE_PATH: &str = "index.html";

pub struct Site {
    /// By path within the site.
    files: BTreeMap<String, Bytes>,
}

impl Site {
    /// `dataset` is the `sources` one after the other, and `rows` are the ones to publish.
    pub fn new(dataset: &Dataset, sources: &[Source], rows: &[RowId]) -> Result<Self> {
        let asset = |file: &'static include_dir::File| {
            (file.path().to_string_lossy().into_owned(), Bytes::from_static(file.contents()))
        };
        let mut files: BTreeMap<String, Bytes> = DASHBOARD.files().map(asset).collect();
        let mut manifest = Manifest { config: dataset.config().clone(), ..Manifest::default() };

        let (mut rest, mut source_end) = (rows, 0);
        for source in sources {
            source_end += source.table.len() as RowId;
            let own_rows;
            (own_rows, rest) = rest.split_at(rest.partition_point(|&row| row < source_end));
            if own_rows.is_empty() {
                continue;
            }
            let bytes = codec::encode_compact(&dataset.stored().take(own_rows))?;
            // Named by content, so that no cache can show old results.
            let path = format!("data/{:016x}.arrow", XxHash64::oneshot(0, &bytes));
            // The folders above a file are nobody else's business.
            let name = source.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            manifest.sources.push(manifest::Source { name, path: path.clone() });
            files.insert(path, bytes.into());
        }
        let page = with_preloads(&files[PAGE_PATH], &manifest);
        files.insert(PAGE_PATH.to_owned(), page.into());
        manifest.files = files.keys().cloned().collect();
        files.insert(MANIFEST_PATH.to_owned(), serde_json::to_vec_pretty(&manifest)?.into());
        Ok(Self { files })
    }
}

/// Lets the results download while the browser is still compiling the dashboard.
fn with_preloads(page: &[u8], manifest: &Manifest) -> String {
    const MOST_PRELOADED: usize = 8;
    let preload = |source: &manifest::Source| {
        format!(r#"<link rel="preload" href="{}" as="fetch" crossorigin>"#, source.path)
    };
    let links: String = manifest.sources.iter().take(MOST_PRELOADED).map(preload).collect();
    String::from_utf8_lossy(page).replacen("<title>", &(links + "<title>"), 1)
}

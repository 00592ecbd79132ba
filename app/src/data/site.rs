//! Fetches a site's list of results, and those of its files that a filter needs.

use std::cell::RefCell;
use std::collections::HashMap;

use futures_util::future::join_all;
use servescope_results::Table;
use servescope_results::dataset::manifest::{MANIFEST_PATH, Manifest, Source};
use servescope_results::formats::codec;
use wasm_bindgen::JsCast;
use web_sys::Blob;

use super::{DataSource, Profiles};
use crate::browser;

/// A browser fails requests when it has thousands open.
const REQUESTS_AT_ONCE: usize = 8;

thread_local! {
    /// The files that have been fetched, by their paths. A path is named by its file's content.
    static FETCHED: RefCell<HashMap<String, (Table, Blob)>> = RefCell::default();
}

/// The bytes of the site's list of results.
pub async fn fetch_list() -> Result<Vec<u8>, String> {
    fetch(MANIFEST_PATH).await
}

/// Reads that list, and forgets the files that it no longer has.
pub fn read_list(bytes: &[u8]) -> Result<Manifest, String> {
    let manifest: Manifest = serde_json::from_slice(bytes).map_err(|error| {
        format!("it is not a site's list of results ({error}). Build the site again")
    })?;
    FETCHED.with_borrow_mut(|tables| {
        tables.retain(|path, _| manifest.sources.iter().any(|source| source.path == *path))
    });
    Ok(manifest)
}

/// A file that fails becomes a source that says why. There is nothing once `goes_on`, which is told
/// how many files have come, says to stop.
pub async fn fetch_sources(
    sources: &[&Source],
    goes_on: &dyn Fn(usize) -> bool,
) -> Option<Vec<DataSource>> {
    let mut fetched = Vec::new();
    for some in sources.chunks(REQUESTS_AT_ONCE) {
        if !goes_on(fetched.len()) {
            return None;
        }
        fetched.extend(join_all(some.iter().map(|source| fetch_source(source))).await);
    }
    Some(fetched)
}

async fn fetch_source(source: &Source) -> DataSource {
    let fetched = match FETCHED.with_borrow(|tables| tables.get(&source.path).cloned()) {
        Some(known) => Ok(known),
        None => fetch_table(&source.path).await,
    };
    let file = fetched.as_ref().ok().map(|(table, file)| {
        let known = (table.clone(), file.clone());
        FETCHED.with_borrow_mut(|tables| tables.insert(source.path.clone(), known));
        file.clone()
    });
    let content = fetched.map(|(table, _)| table);
    let profiles = source.profiles.clone().map(Profiles::Published);
    // A large site's files are parts of the same result files.
    let name = match &source.contents[..] {
        [] => source.name.clone(),
        [(values, _), ..] => {
            format!("{}: {}", source.name, values[..values.len().min(2)].join(", "))
        }
    };
    DataSource {
        path: Some(source.path.clone()),
        file,
        ..DataSource::published(name, content, profiles)
    }
}

pub(super) async fn fetch_table(path: &str) -> Result<(Table, Blob), String> {
    let bytes = fetch(path).await?;
    // Files that arrive together would otherwise be decoded in one long task.
    browser::next_task().await;
    let file = browser::blob(&bytes[..].into());
    Ok((codec::decode(bytes).map_err(|error| error.to_string())?, file))
}

async fn fetch(path: &str) -> Result<Vec<u8>, String> {
    // The list is the only file whose name stays while its content changes.
    let bytes = browser::fetch_bytes(path, path == MANIFEST_PATH).await.map_err(|error| {
        format!("the download failed ({})", error.unchecked_into::<js_sys::Error>().message())
    })?;
    Ok(js_sys::Uint8Array::new(&bytes).to_vec())
}

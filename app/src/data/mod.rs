//! The results on show, and where they came from.

mod styles;

use futures_util::future::join_all;
use gloo_net::http::Request;
use servescope_results::manifest::{MANIFEST_PATH, Manifest};
use servescope_results::{Config, Dataset, RowId, Table, codec, curves, import};

pub use styles::Styles;

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    /// Added by the user. These come after the site's own.
    pub is_local: bool,
    /// The rows, or why there are none.
    pub content: Result<Table, String>,
}

#[derive(Clone, Debug, Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    pub config: Config,
}

pub struct Data {
    pub dataset: Dataset,
    pub styles: Styles,
    first_local_row: RowId,
}

impl Data {
    pub fn new(inputs: &Inputs) -> Self {
        let readable = inputs.sources.iter().filter_map(|source| source.content.clone().ok());
        let dataset = Dataset::new(Table::concat(&Vec::from_iter(readable)), inputs.config.clone());
        let published = inputs.sources.iter().filter(|source| !source.is_local);
        let first_local_row = published
            .filter_map(|source| source.content.as_ref().ok())
            .map(Table::len)
            .sum::<usize>() as RowId;
        Self { styles: Styles::of(&dataset), dataset, first_local_row }
    }

    pub fn is_local(&self, row: RowId) -> bool {
        row >= self.first_local_row
    }

    /// The rows of each model and workload: the user's own first, then the most measured.
    pub fn scenarios(&self, rows: &[RowId]) -> Vec<Vec<RowId>> {
        let scenarios = curves::richest_scenarios(&self.dataset, rows).into_iter();
        let (mut local, published): (Vec<_>, Vec<_>) =
            scenarios.partition(|rows| rows.last().is_some_and(|&row| self.is_local(row)));
        local.extend(published);
        local
    }
}

/// Loads what the site lists. A file that fails becomes a source that says why.
pub async fn fetch_published() -> Inputs {
    let manifest = fetch(MANIFEST_PATH).await.and_then(|bytes| {
        serde_json::from_slice::<Manifest>(&bytes).map_err(|error| {
            format!("it is not a site's list of results ({error}). Build the site again")
        })
    });
    let manifest = match manifest {
        Ok(manifest) => manifest,
        Err(reason) => {
            let source =
                Source { name: MANIFEST_PATH.to_owned(), is_local: false, content: Err(reason) };
            return Inputs { sources: vec![source], config: Config::default() };
        }
    };
    let sources = manifest.sources.into_iter().map(async |source| {
        let bytes = fetch(&source.path).await;
        let content =
            bytes.and_then(|bytes| codec::decode(bytes).map_err(|error| error.to_string()));
        Source { name: source.name, is_local: false, content }
    });
    Inputs { sources: join_all(sources).await, config: manifest.config }
}

/// Reads a file that the user picked or dropped. Nothing is sent anywhere.
pub async fn read_local(file: web_sys::File) -> Source {
    /// Decoding needs room for the file and its columns, in an address space of 4 GiB.
    const MAX_BYTES: f64 = (1 << 30) as f64;
    let read = async {
        if file.size() > MAX_BYTES {
            return Err("it is over 1 GiB. Narrow it with `servescope import --where`".to_owned());
        }
        let buffer = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await;
        let buffer = buffer
            .map_err(|_| "the browser could not read it. For a folder, add the files in it")?;
        let imported = import::read(js_sys::Uint8Array::new(&buffer).to_vec());
        imported.map(|imported| imported.table).map_err(|error| error.to_string())
    };
    Source { name: file.name(), is_local: true, content: read.await }
}

async fn fetch(path: &str) -> Result<Vec<u8>, String> {
    let failed =
        |cause: String| format!("the download failed ({cause}). Reload the page to try again");
    let mut request = Request::get(path);
    if path == MANIFEST_PATH {
        // The only file whose name stays while its content changes.
        request = request.cache(web_sys::RequestCache::NoCache);
    }
    let response = request.send().await.map_err(|error| failed(error.to_string()))?;
    if !response.ok() {
        return Err(failed(format!("HTTP {}", response.status())));
    }
    response.binary().await.map_err(|error| failed(error.to_string()))
}

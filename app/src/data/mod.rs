//! The results on show, and where they came from.

mod styles;

use futures_util::future::join_all;
use gloo_net::http::Request;
use servescope_results::manifest::{MANIFEST_PATH, Manifest};
use servescope_results::{Config, Dataset, Table, codec};

pub use styles::Styles;

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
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
}

impl Data {
    pub fn new(inputs: &Inputs) -> Self {
        let readable = inputs.sources.iter().filter_map(|source| source.content.clone().ok());
        let dataset = Dataset::new(Table::concat(&Vec::from_iter(readable)), inputs.config.clone());
        Self { styles: Styles::of(&dataset), dataset }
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
            let source = Source { name: MANIFEST_PATH.to_owned(), content: Err(reason) };
            return Inputs { sources: vec![source], config: Config::default() };
        }
    };
    let sources = manifest.sources.into_iter().map(async |source| {
        let bytes = fetch(&source.path).await;
        let content =
            bytes.and_then(|bytes| codec::decode(bytes).map_err(|error| error.to_string()));
        Source { name: source.name, content }
    });
    Inputs { sources: join_all(sources).await, config: manifest.config }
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

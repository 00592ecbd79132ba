//! A model's file from Hugging Face's cache or its hub. The environment is read as Hugging Face's
//! Python library reads it, so that both find the same cache and token.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use servescope_results::formats::import;
use url::Url;

use crate::engine::{Event, Events};
use crate::net::{self, DownloadError};

const HUB: &str = "https://huggingface.co";
/// The largest vocabularies take about 35 MB.
const MAX_DOWNLOAD_BYTES: usize = 256 << 20;

pub fn file(model: &str, file_name: &str, events: &Events) -> Result<Vec<u8>> {
    let cache = cache_folder().map(hf_hub::Cache::new);
    if let Some(path) = cache.and_then(|cache| cache.model(model.to_owned()).get(file_name)) {
        return std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
    }
    if let Some(name) = offline_variable() {
        bail!("{model} is neither a file nor in Hugging Face's cache, and {name} is set");
    }
    events.report(Event::Downloading { model: model.to_owned(), file_name: file_name.to_owned() });
    let hub = variable("HF_ENDPOINT").unwrap_or(HUB.to_owned());
    let url = format!("{}/{model}/resolve/main/{file_name}", hub.trim_end_matches('/'));
    let url =
        Url::parse(&url).with_context(|| format!("HF_ENDPOINT is not an address such as {HUB}"))?;
    // The hub redirects to its own cache, which needs the token, and to file stores, which don't get it.
    match net::download(&url, token().as_deref(), MAX_DOWNLOAD_BYTES) {
        Ok(bytes) => Ok(bytes),
        Err(DownloadError::Status(status @ (401 | 403 | 404))) => bail!(
            "{model} is no file, and Hugging Face gave no {file_name} for it (HTTP {status}). Check \
             the name, and set HF_TOKEN for a gated model"
        ),
        Err(error) => {
            bail!("cannot download the {file_name} of {model}: {error}. Give a file instead")
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn path_variable(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(variable(name)?);
    match path.strip_prefix("~") {
        Ok(in_home) => Some(std::env::home_dir()?.join(in_home)),
        Err(_) => Some(path),
    }
}

fn home_folder() -> Option<PathBuf> {
    let caches =
        || path_variable("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    path_variable("HF_HOME").or_else(|| Some(caches()?.join("huggingface")))
}

fn cache_folder() -> Option<PathBuf> {
    let named = ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"].into_iter().find_map(path_variable);
    named.or_else(|| Some(home_folder()?.join("hub")))
}

/// The variable that forbids downloads, if one does.
fn offline_variable() -> Option<&'static str> {
    let mut names = ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter();
    let (name, value) = names.find_map(|name| Some((name, variable(name)?)))?;
    ["1", "on", "yes", "true"].contains(&&*value.to_lowercase()).then_some(name)
}

fn token() -> Option<String> {
    let saved = || {
        let path = path_variable("HF_TOKEN_PATH").or_else(|| Some(home_folder()?.join("token")))?;
        Some(import::decode_text(&std::fs::read(path).ok()?).ok()?.into_owned())
    };
    let token =
        ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"].into_iter().find_map(variable).or_else(saved)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

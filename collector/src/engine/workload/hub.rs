//! A model's file from Hugging Face's cache or its hub. The environment is read as Hugging Face's
//! Python library reads it, so that both find the same cache and token.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

use crate::engine::{Event, Events};

const HUB: &str = "https://huggingface.co";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// The largest vocabularies take about 35 MB.
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;
const MAX_REDIRECTS: usize = 10;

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
    match download(&url) {
        Ok(bytes) => Ok(bytes),
        Err(ureq::Error::StatusCode(status @ (401 | 403 | 404))) => bail!(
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
        std::fs::read_to_string(path).ok()
    };
    let token =
        ["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"].into_iter().find_map(variable).or_else(saved)?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}

/// The hub redirects to its own cache, which needs the token, and to file stores, which must not
/// get it. Redirects are followed here, because ureq would take another port for the same server.
fn download(first: &Url) -> Result<Vec<u8>, ureq::Error> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(aws_lc_rs::default_provider().into());
    let agent = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(DOWNLOAD_TIMEOUT))
        .max_redirects(0)
        .build()
        .new_agent();
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut request = agent.get(url.as_str());
        if let Some(token) = token().filter(|_| url.origin() == first.origin()) {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request.call()?;
        if !response.status().is_redirection() {
            return response.into_body().with_config().limit(MAX_DOWNLOAD_BYTES).read_to_vec();
        }
        let location = response.headers().get("location").and_then(|value| value.to_str().ok());
        url = location
            .and_then(|location| url.join(location).ok())
            .ok_or(ureq::Error::RedirectFailed)?;
    }
    Err(ureq::Error::TooManyRedirects)
}

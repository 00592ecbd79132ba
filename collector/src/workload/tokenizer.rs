//! The model's tokenizer, from a file or from Hugging Face.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use tokio_rustls::rustls::crypto::aws_lc_rs;
use ureq::tls::{RootCerts, TlsConfig};

use super::words::{MIN_PROMPT_WORDS, Sizing, Words};
use crate::report;

const FILE_NAME: &str = "tokenizer.json";
const HUB: &str = "https://huggingface.co";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// The largest vocabularies take about 35 MB.
const MAX_DOWNLOAD_BYTES: u64 = 256 << 20;

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// `name` is a `tokenizer.json`, a folder with one, or a model on Hugging Face.
    pub fn load(name: &str) -> Result<Self> {
        let path = Path::new(name);
        let read = |path: &Path| {
            std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
        };
        let bytes = match (path.is_dir(), path.exists() || !is_hub_name(name)) {
            (true, _) => read(&path.join(FILE_NAME)),
            (_, true) => read(path),
            _ => match hf_hub::Cache::from_env().model(name.to_owned()).get(FILE_NAME) {
                Some(cached) => read(&cached),
                None => download(name),
            },
        };
        let mut tokenizer = tokenizers::Tokenizer::from_bytes(bytes.context("--tokenizer")?)
            .map_err(|error| anyhow!("--tokenizer: {name} is not a {FILE_NAME}: {error}"))?;
        // Some files cut or pad every text to one length.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        Ok(Self(tokenizer))
    }

    /// Text that the tokenizer cannot encode has no count.
    pub fn count(&self, text: &str) -> Option<u32> {
        Some(self.0.encode_fast(text, false).ok()?.len() as u32)
    }

    /// For a server that counts nothing. Some tokenizers make a token of a text's first space.
    pub fn sizing(&self, words: &Words) -> Sizing {
        let shortest = self.count(&words.text(&mut fastrand::Rng::new(), MIN_PROMPT_WORDS));
        Sizing { shortest_prompt: shortest.unwrap_or(MIN_PROMPT_WORDS), ..Sizing::WORD_FOR_TOKEN }
    }

    /// The words that are exactly one token each, wherever they stand.
    pub fn single_token_words(&self) -> Result<Words> {
        let is_single = |word: &str| {
            let [once, thrice] = [1, 3].map(|times| self.count(&format!(" {word}").repeat(times)));
            once.zip(thrice).is_some_and(|(once, thrice)| thrice == once + 2)
        };
        Words::common().only(is_single).context(
            "--tokenizer: it splits even the commonest English words. Leave it out, and lengths \
             are calibrated against the server",
        )
    }
}

/// `org/model` or `model`. A mistyped path must not be sent to the hub.
fn is_hub_name(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    !name.ends_with(".json") && name.split('/').count() <= 2 && name.split('/').all(is_part)
}

fn download(model: &str) -> Result<Vec<u8>> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    ensure!(
        variable("HF_HUB_OFFLINE").is_none_or(|value| value == "0"),
        "{model} is neither a file nor in Hugging Face's cache, and HF_HUB_OFFLINE is set"
    );
    report::note(format_args!("Downloading the tokenizer of {model}"));
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(aws_lc_rs::default_provider().into());
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .timeout_global(Some(DOWNLOAD_TIMEOUT));
    let hub = variable("HF_ENDPOINT").unwrap_or(HUB.to_owned());
    let url = format!("{}/{model}/resolve/main/{FILE_NAME}", hub.trim_end_matches('/'));
    let mut request = config.build().new_agent().get(url);
    if let Some(token) = variable("HF_TOKEN").or_else(|| hf_hub::Cache::from_env().token()) {
        request = request.header("Authorization", format!("Bearer {}", token.trim()));
    }
    let body = request.call().and_then(|response| {
        response.into_body().with_config().limit(MAX_DOWNLOAD_BYTES).read_to_vec()
    });
    match body {
        Ok(bytes) => Ok(bytes),
        Err(ureq::Error::StatusCode(status @ (401 | 403 | 404))) => bail!(
            "{model} is no file, and Hugging Face gave no {FILE_NAME} for it (HTTP {status}). Check \
             the name, and set HF_TOKEN for a gated model"
        ),
        Err(error) => {
            bail!("cannot download the {FILE_NAME} of {model}: {error}. Give a file instead")
        }
    }
}

//! The model's tokenizer, from a file or from Hugging Face.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

use super::hub;
use super::words::{MIN_PROMPT_WORDS, Sizing, Words};
use crate::engine::Events;

const FILE_NAME: &str = "tokenizer.json";

pub struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// `name` is a `tokenizer.json`, a folder with one, or a model on Hugging Face.
    pub fn load(name: &str, events: &Events) -> Result<Self> {
        let bytes = match Self::local_file(name) {
            Some(path) => {
                std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
            }
            None => hub::file(name, FILE_NAME, events),
        };
        let mut tokenizer = tokenizers::Tokenizer::from_bytes(bytes.context("--tokenizer")?)
            .map_err(|error| anyhow!("--tokenizer: {name} is not a {FILE_NAME}: {error}"))?;
        // Some files cut or pad every text to one length.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        Ok(Self(tokenizer))
    }

    /// The file that `name` stands for, or `None` for a model on Hugging Face.
    pub fn local_file(name: &str) -> Option<PathBuf> {
        let path = Path::new(name);
        let file = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        (path.exists() || !is_hub_name(name)).then_some(file)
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

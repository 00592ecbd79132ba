//! What to ask of the server.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::RunOption;
use crate::engine::workload::{
    Lengths, Prefixes, PromptFile, PromptSource, Sizing, TimeUnit, Tokenizer, Usage, Words,
    Workload,
};
use crate::engine::{Event, Events};
use crate::protocol::Endpoint;

/// The prompts and the lengths of their answers. They come from one of `isl`, `prompts` and `trace`.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadSpec {
    /// The length of random prompts.
    pub isl: Option<Lengths>,
    /// The length of answers. It replaces a file's own lengths.
    pub osl: Option<Lengths>,
    pub prompts: Option<PathBuf>,
    /// A file of requests to replay at their own times.
    pub trace: Option<PathBuf>,
    pub trace_unit: Option<TimeUnit>,
    /// The length of the shared text that begins each conversation.
    pub prefix_tokens: Option<u32>,
    /// How many different such texts there are.
    pub prefix_count: u32,
    pub turns: u32,
    /// A file, a folder, or a model on Hugging Face.
    pub tokenizer: Option<String>,
    pub seed: Option<u32>,
    pub reuse_prompts: bool,
}

impl Default for WorkloadSpec {
    fn default() -> Self {
        Self {
            isl: None,
            osl: None,
            prompts: None,
            trace: None,
            trace_unit: None,
            prefix_tokens: None,
            prefix_count: 1,
            turns: 1,
            tokenizer: None,
            seed: None,
            reuse_prompts: false,
        }
    }
}

impl WorkloadSpec {
    pub fn input_files(&self) -> impl Iterator<Item = PathBuf> {
        let tokenizer = self.tokenizer.as_deref().and_then(Tokenizer::local_file);
        [self.prompts.clone(), self.trace.clone(), tokenizer].into_iter().flatten()
    }

    /// Reads the files. `shared_seed` is for a shard, whose prompts must agree with the others'.
    pub fn open(
        &self,
        endpoint: Endpoint,
        shared_seed: Option<u32>,
        events: &Events,
    ) -> Result<Workload> {
        let of_tokenizer = |error: anyhow::Error| RunOption::Tokenizer.error(error);
        let tokenizer = self.tokenizer.as_deref().map(|name| Tokenizer::load(name, events));
        let tokenizer = tokenizer.transpose().map_err(of_tokenizer)?;
        let source = match self.trace.as_ref().or(self.prompts.as_ref()) {
            Some(path) => {
                let usage = Usage {
                    endpoint,
                    is_trace: self.trace.is_some(),
                    time_unit: self.trace_unit,
                    turns: self.turns,
                    needs_output_lengths: self.osl.is_none(),
                    tokenizer: tokenizer.as_ref(),
                };
                let option = if usage.is_trace { RunOption::Trace } else { RunOption::Prompts };
                let file = PromptFile::open(path, usage).map_err(|error| option.error(error))?;
                PromptSource::File { file, osl: self.osl }
            }
            None => {
                let (isl, osl) = self.isl.zip(self.osl).context("give --isl and --osl")?;
                PromptSource::Random { isl, osl }
            }
        };
        if self.seed.is_some() && !self.reuse_prompts {
            events.report(Event::SeedMayHitCache);
        }
        let words = tokenizer.as_ref().map_or(Ok(Words::common()), Tokenizer::single_token_words);
        let words = words.map_err(of_tokenizer)?;
        let sizing =
            tokenizer.as_ref().map_or(Sizing::WORD_FOR_TOKEN, |tokenizer| tokenizer.sizing(&words));
        Ok(Workload {
            source,
            turns: self.turns,
            prefixes: self
                .prefix_tokens
                .map(|tokens| Prefixes { tokens, count: self.prefix_count }),
            seed: self.seed.or(shared_seed).unwrap_or_else(|| fastrand::u32(..)).into(),
            reuses_prompts: self.reuse_prompts,
            words,
            sizing,
            has_tokenizer: tokenizer.is_some(),
        })
    }
}

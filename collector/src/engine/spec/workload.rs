//! What to ask of the server.

use std::path::PathBuf;

use anyhow::{Context, Result};
use servescope_results::model::replies::Replies;

use super::{OptionError, RunOption, mix};
use crate::engine::workload::{
    ColumnName, ImageSize, Images, Lengths, Prefixes, PromptFile, PromptSource, Sizing, TimeUnit,
    Tokenizer, Usage, Words, Workload,
};
use crate::engine::{Event, Events};
use crate::protocol::Endpoint;

/// The prompts and the lengths of their answers. They come from one of `isl`, `prompts`,
/// `trace` and `mix`.
#[derive(Clone, Debug, PartialEq)]
pub struct WorkloadSpec {
    /// The length of random prompts.
    pub isl: Option<Lengths>,
    /// The length of answers. It replaces a file's own lengths.
    pub osl: Option<Lengths>,
    pub prompts: Option<PathBuf>,
    /// A file of requests to replay at their own times.
    pub trace: Option<PathBuf>,
    /// A file of classes, each of which is a workload.
    pub mix: Option<PathBuf>,
    /// The inputs of each request for embeddings or scores.
    pub batch: Option<u32>,
    pub images: Option<u32>,
    pub image_size: Option<ImageSize>,
    pub is_streamed: bool,
    pub trace_unit: Option<TimeUnit>,
    /// What some columns of the file of prompts or the trace hold.
    pub columns: Vec<ColumnName>,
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
            mix: None,
            batch: None,
            images: None,
            image_size: None,
            is_streamed: true,
            trace_unit: None,
            columns: Vec::new(),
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
        let of_classes = self.mix.iter().flat_map(|path| mix::prompt_files(path, self));
        let own = [self.prompts.clone(), self.trace.clone(), self.mix.clone(), tokenizer];
        own.into_iter().flatten().chain(Vec::from_iter(of_classes))
    }

    pub fn replies(&self, endpoint: Endpoint) -> Replies {
        match (endpoint.generates(), self.is_streamed) {
            (false, _) => Replies::Encodings,
            (true, false) => Replies::Unstreamed,
            (true, true) => Replies::Streamed,
        }
    }

    fn images(&self) -> Option<Images> {
        let count = self.images.or(self.image_size.map(|_| 1))?;
        Some(Images { count, size: self.image_size.unwrap_or(ImageSize::USUAL) })
    }

    /// Refuses the options that this endpoint has no use for, and asks for those that it needs.
    pub fn check(&self, endpoint: Endpoint) -> Result<(), OptionError> {
        use RunOption::{Batch, Images, Isl, Osl, Turns};
        let (name, generates) = (endpoint.name, endpoint.generates());
        let (option, reason) = match () {
            _ if generates && self.isl.is_some() && self.osl.is_none() => {
                (Isl, "--isl needs --osl, the length of the answers. Add it".to_owned())
            }
            _ if generates && self.batch.is_some() => {
                (Batch, "--batch is for --endpoint embeddings or rerank. For more requests at once, use --concurrency".to_owned())
            }
            _ if !generates && self.osl.is_some() => {
                (Osl, format!("--endpoint {name} generates nothing. Leave out --osl"))
            }
            _ if !generates && self.turns > 1 => {
                (Turns, format!("--endpoint {name} has no conversations. Leave out --turns"))
            }
            _ if self.images().is_some() && !endpoint.sends_whole_messages => {
                (Images, format!("--endpoint {name} takes no images. Use chat, responses or messages"))
            }
            _ => return Ok(()),
        };
        Err(option.error(reason))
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
        if self.seed.is_some() && !self.reuse_prompts {
            events.report(Event::SeedMayHitCache);
        }
        let seed = self.seed.or(shared_seed).unwrap_or_else(|| fastrand::u32(..));
        self.open_with(endpoint, tokenizer.as_ref(), seed)
    }

    fn source(
        &self,
        endpoint: Endpoint,
        tokenizer: Option<&Tokenizer>,
        seed: u32,
    ) -> Result<PromptSource> {
        if let Some(path) = &self.mix {
            let mix = mix::open(path, self, endpoint, &|class| {
                class.open_with(endpoint, tokenizer, seed)
            });
            return Ok(PromptSource::Mix(mix.map_err(|error| RunOption::Mix.error(error))?));
        }
        let osl = if endpoint.generates() { self.osl } else { Some(Lengths::Fixed(0)) };
        Ok(match self.trace.as_ref().or(self.prompts.as_ref()) {
            Some(path) => {
                let usage = Usage {
                    endpoint,
                    is_trace: self.trace.is_some(),
                    time_unit: self.trace_unit,
                    turns: self.turns,
                    needs_output_lengths: osl.is_none(),
                    tokenizer,
                    folder: path.parent(),
                    columns: &self.columns,
                };
                let option = if usage.is_trace { RunOption::Trace } else { RunOption::Prompts };
                let file = PromptFile::open(path, usage).map_err(|error| option.error(error))?;
                PromptSource::File { file, osl }
            }
            None => {
                let (isl, osl) = self.isl.zip(osl).context("give --isl and --osl")?;
                PromptSource::Random { isl, osl }
            }
        })
    }

    fn open_with(
        &self,
        endpoint: Endpoint,
        tokenizer: Option<&Tokenizer>,
        seed: u32,
    ) -> Result<Workload> {
        self.check(endpoint)?;
        let source = self.source(endpoint, tokenizer, seed)?;
        let words = tokenizer.map_or(Ok(Words::common()), Tokenizer::single_token_words);
        let words = words.map_err(|error| RunOption::Tokenizer.error(error))?;
        let sizing = tokenizer.map_or(Sizing::WORD_FOR_TOKEN, |tokenizer| tokenizer.sizing(&words));
        Ok(Workload {
            source,
            turns: self.turns,
            prefixes: self
                .prefix_tokens
                .map(|tokens| Prefixes { tokens, count: self.prefix_count }),
            seed: seed.into(),
            reuses_prompts: self.reuse_prompts,
            words,
            sizing,
            has_tokenizer: tokenizer.is_some(),
            endpoint,
            is_streamed: self.is_streamed,
            batch: (!endpoint.generates() && self.mix.is_none()).then(|| self.batch.unwrap_or(1)),
            images: self.images(),
            added_tokens: 0,
        })
    }
}

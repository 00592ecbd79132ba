//! The flags of `run` that say what to ask.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::value_parser;

use crate::cli::report;
use crate::engine::workload::{
    Lengths, MAX_TOKENS, Prefixes, PromptFile, Sizing, Source, TimeUnit, Tokenizer, Usage, Words,
    Workload,
};
use crate::protocol::Endpoint;

const MAX_TURNS: i64 = 1000;

#[derive(clap::Args)]
#[command(next_help_heading = "Workload")]
#[command(group = clap::ArgGroup::new("source").required(true))]
pub struct WorkloadFlags {
    /// Prompt length as the server counts it, chat template included: 1000, 800..1200,
    /// normal:1000,200 or lognormal:1000,600
    #[arg(long, group = "source", requires = "osl", value_name = "TOKENS")]
    isl: Option<Lengths>,

    /// Output length, written as --isl is. It replaces a file's own lengths
    #[arg(long, value_name = "TOKENS")]
    osl: Option<Lengths>,

    /// Take prompts from a JSON Lines, ShareGPT or CSV file
    #[arg(long, alias = "dataset", group = "source", value_name = "FILE")]
    prompts: Option<PathBuf>,

    /// Replay a file of requests at their own times
    #[arg(long, group = "source", value_name = "FILE", conflicts_with_all = ["rate", "turns", "until_within"])]
    trace: Option<PathBuf>,

    /// The unit of a trace's timestamps, where it doesn't tell
    #[arg(long, conflicts_with_all = ["isl", "prompts"], value_name = "UNIT")]
    trace_unit: Option<TimeUnit>,

    /// Begin each conversation with a shared text of this length, on top of --isl
    #[arg(long, value_name = "TOKENS", value_parser = value_parser!(u32).range(1..=i64::from(MAX_TOKENS)))]
    prefix_tokens: Option<u32>,

    /// How many different such texts there are
    #[arg(long, default_value_t = 1, requires = "prefix_tokens", value_name = "N")]
    #[arg(value_parser = value_parser!(u32).range(1..))]
    prefix_count: u32,

    /// Requests per conversation. Each carries the earlier ones and their answers
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_TURNS))]
    turns: u32,

    /// A tokenizer.json, its folder, or a model on Hugging Face [default: ask the server]
    #[arg(long, value_name = "FILE|NAME")]
    tokenizer: Option<String>,

    /// Send the same requests as the run with this seed [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,

    /// Send the same prompts in every step, and a file's unchanged, to measure a warm cache
    #[arg(long)]
    reuse_prompts: bool,
}

impl WorkloadFlags {
    pub fn input_files(&self) -> impl Iterator<Item = PathBuf> {
        let tokenizer = self.tokenizer.as_deref().and_then(Tokenizer::local_file);
        [self.prompts.clone(), self.trace.clone(), tokenizer].into_iter().flatten()
    }

    /// `shared_seed` is for a run that must agree with others.
    pub fn workload(&self, endpoint: Endpoint, shared_seed: Option<u32>) -> Result<Workload> {
        let tokenizer = self
            .tokenizer
            .as_deref()
            .map(|name| Tokenizer::load(name, &report::events()))
            .transpose()?;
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
                Source::File { file: PromptFile::open(path, usage)?, osl: self.osl }
            }
            None => {
                let (isl, osl) = self.isl.zip(self.osl).context("give --isl and --osl")?;
                Source::Random { isl, osl }
            }
        };
        if self.seed.is_some() && !self.reuse_prompts {
            report::note(
                "With --seed, a server that has met this run before may answer from its cache.",
            );
        }
        let words =
            tokenizer.as_ref().map_or(Ok(Words::common()), Tokenizer::single_token_words)?;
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

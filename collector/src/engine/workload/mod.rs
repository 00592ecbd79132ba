//! What is asked of a server: prompts, lengths and conversations. No clock, no HTTP.

mod file;
mod hub;
mod images;
mod lengths;
mod mix;
mod script;
mod tokenizer;
mod words;

use anyhow::{Result, ensure};
use servescope_results::{Config, Dataset, Field, Record, Table};

use crate::protocol::Endpoint;

pub use file::{ColumnName, PromptFile, TimeUnit, Usage, rows};
pub use images::{ImageSize, Images};
pub use lengths::{Lengths, MAX_TOKENS};
pub use mix::{Class, Mix};
pub use script::{Conversation, Script, Start};
pub use tokenizer::Tokenizer;
pub use words::{MIN_PROMPT_WORDS, Sizing, Words};

pub struct Workload {
    pub source: PromptSource,
    /// Per conversation; for a file, the most.
    pub turns: u32,
    pub prefixes: Option<Prefixes>,
    pub seed: u64,
    /// Every step sends the same prompts, and a file's go as they are.
    pub reuses_prompts: bool,
    pub words: Words,
    pub sizing: Sizing,
    pub has_tokenizer: bool,
    pub endpoint: Endpoint,
    pub is_streamed: bool,
    /// The inputs of each request, where the endpoint generates nothing.
    pub batch: Option<u32>,
    pub images: Option<Images>,
    /// What the server counts beside each prompt or input of ours: its images, or a query.
    pub added_tokens: u32,
}

/// Where the prompts come from. For an endpoint that generates nothing, the output length is 0.
pub enum PromptSource {
    Random {
        isl: Lengths,
        osl: Lengths,
    },
    /// `osl` replaces the file's own output lengths.
    File {
        file: PromptFile,
        osl: Option<Lengths>,
    },
    Mix(Mix),
}

/// Each conversation begins with one of `count` texts.
#[derive(Clone, Copy)]
pub struct Prefixes {
    pub tokens: u32,
    pub count: u32,
}

impl Workload {
    fn prefix_tokens(&self) -> u32 {
        self.prefixes.map_or(0, |prefixes| prefixes.tokens)
    }

    /// A usual first prompt, in tokens.
    pub fn typical_prompt(&self) -> u32 {
        self.prefix_tokens()
            + match &self.source {
                PromptSource::Random { isl, .. } => isl.mean(),
                PromptSource::File { file, .. } => file.typical_prompt(),
                PromptSource::Mix(mix) => {
                    let each = mix.classes.iter().map(|class| class.workload.typical_prompt());
                    each.max().unwrap_or(0)
                }
            }
    }

    /// The classes of a mix. Any other workload has none.
    pub fn classes(&self) -> &[Class] {
        match &self.source {
            PromptSource::Mix(mix) => &mix.classes,
            _ => &[],
        }
    }

    /// How many requests a conversation has on average.
    pub fn mean_turns(&self) -> f64 {
        match &self.source {
            PromptSource::Random { .. } => self.turns.into(),
            PromptSource::File { file, .. } => file.mean_turns,
            PromptSource::Mix(mix) => {
                let begun =
                    mix.classes.iter().map(|class| class.share / class.workload.mean_turns());
                begun.sum::<f64>().recip()
            }
        }
    }

    /// The turns over which a warm-up spreads the streams.
    pub fn usual_turns(&self) -> u32 {
        self.turns.max(self.mean_turns().round() as u32)
    }

    /// A file may hold shorter conversations than `--turns` allows, or none, and its sessions have
    /// as many turns as they like.
    pub fn most_turns(&self) -> u32 {
        match &self.source {
            PromptSource::File { file, .. } => file.most_turns(),
            _ => self.turns,
        }
    }

    /// The `workload` column of its rows.
    pub fn name(&self) -> String {
        let named = Dataset::new(Table::from_records(&[self.columns()]), Config::default());
        named.row(0).text(Field::WorkloadName).unwrap_or_default().to_owned()
    }

    /// The length of random prompts, or their mean.
    pub fn asked_prompt(&self) -> Option<u32> {
        let PromptSource::Random { isl, .. } = self.source else { return None };
        Some(isl.mean())
    }

    /// The most tokens that a random conversation comes to, prompts and answers together.
    pub fn longest_conversation(&self) -> Option<u64> {
        let PromptSource::Random { isl, osl } = self.source else { return None };
        let turn = u64::from(isl.longest() + osl.longest());
        Some(u64::from(self.prefix_tokens()) + u64::from(self.turns) * turn)
    }

    /// Refuses a random workload beyond the context, and leaves such requests out of a file.
    pub fn fit(&mut self, context: u32) -> Result<()> {
        let room = context.saturating_sub(self.prefix_tokens());
        let needed = self.longest_conversation().unwrap_or(0);
        match &mut self.source {
            PromptSource::File { file, osl } => file.keep_within(room, osl.map(Lengths::longest)),
            // Each class is fitted by itself.
            PromptSource::Mix(_) => Ok(()),
            PromptSource::Random { isl, osl } => {
                let is_plain = self.turns == 1 && room == context && !isl.varies() && !osl.varies();
                ensure!(
                    needed <= context.into(),
                    "{} is {needed} tokens, and the server's context holds {context}. Shorten the \
                     workload, or restart the server with a longer context",
                    if self.batch.is_some() {
                        "the longest input"
                    } else if is_plain {
                        "--isl plus --osl"
                    } else {
                        "the longest request with its answer"
                    }
                );
                Ok(())
            }
        }
    }

    pub fn columns(&self) -> Record {
        let describe =
            |lengths: Lengths, side| lengths.varies().then(|| format!("{lengths} {side}"));
        let (isl, osl, details) = match &self.source {
            PromptSource::Random { isl, osl } => {
                (Some(*isl), Some(*osl), [describe(*isl, "in"), describe(*osl, "out")])
            }
            PromptSource::File { file, osl } => {
                let osl = osl.filter(|_| self.endpoint.generates());
                (None, osl, [Some(file.name()), osl.map(|osl| format!("{osl} out"))])
            }
            PromptSource::Mix(mix) => (None, None, [Some(mix.name()), None]),
        };
        let (turns, images) = (self.most_turns(), self.images.map(|images| images.to_string()));
        let reuse = self.reuses_prompts.then(|| "reused prompts".to_owned());
        let details: Vec<String> = details.into_iter().chain([images, reuse]).flatten().collect();
        Record::default()
            .with(Field::Isl, isl.map(Lengths::mean))
            .with(Field::Osl, osl.map(Lengths::mean).filter(|_| self.endpoint.generates()))
            .with(Field::RequestType, self.endpoint.request_type)
            .with(Field::Batch, self.batch)
            .with(
                Field::Unstreamed,
                (self.endpoint.generates() && !self.is_streamed).then_some(true),
            )
            .with(Field::WorkloadDetail, (!details.is_empty()).then(|| details.join(", ")))
            .with(Field::Turns, (turns > 1).then_some(turns))
            .with(Field::PrefixTokens, self.prefixes.map(|prefixes| prefixes.tokens))
            .with(Field::PrefixCount, self.prefixes.map(|prefixes| prefixes.count))
            .with(Field::Seed, self.seed as i64)
    }
}

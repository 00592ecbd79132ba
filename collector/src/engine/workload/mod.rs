//! What is asked of a server: prompts, lengths and conversations. No clock, no HTTP.

mod file;
mod hub;
mod lengths;
mod script;
mod tokenizer;
mod words;

use anyhow::{Result, ensure};
use servescope_results::{Field, Record};

pub use file::{PromptFile, TimeUnit, Usage};
pub use lengths::{Lengths, MAX_TOKENS};
pub use script::{Conversation, Script};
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
}

/// Where the prompts come from.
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
            }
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
            PromptSource::Random { isl, osl } => {
                let is_plain = self.turns == 1 && room == context && !isl.varies() && !osl.varies();
                ensure!(
                    needed <= context.into(),
                    "{} is {needed} tokens, and the server's context holds {context}. Shorten the \
                     workload, or restart the server with a longer context",
                    if is_plain {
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
                (None, *osl, [Some(file.name()), osl.map(|osl| format!("{osl} out"))])
            }
        };
        // A file may hold shorter conversations than --turns allows, or none.
        let turns = match &self.source {
            PromptSource::Random { .. } => self.turns,
            PromptSource::File { file, .. } => file.most_turns(),
        };
        let reuse = self.reuses_prompts.then(|| "reused prompts".to_owned());
        let details: Vec<String> = details.into_iter().chain([reuse]).flatten().collect();
        Record::default()
            .with(Field::Isl, isl.map(Lengths::mean))
            .with(Field::Osl, osl.map(Lengths::mean))
            .with(Field::WorkloadDetail, (!details.is_empty()).then(|| details.join(", ")))
            .with(Field::Turns, (turns > 1).then_some(turns))
            .with(Field::PrefixTokens, self.prefixes.map(|prefixes| prefixes.tokens))
            .with(Field::PrefixCount, self.prefixes.map(|prefixes| prefixes.count))
            .with(Field::Seed, self.seed as i64)
    }
}

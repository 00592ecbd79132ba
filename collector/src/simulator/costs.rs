//! What the simulated server's work costs. The usual figures resemble a small model on one GPU, and
//! were measured on none.

use std::num::NonZeroU32;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// Every pass reads the weights once, however small the batch.
    pub pass_ms: f64,
    pub sequence_ms: f64,
    /// The sequences of a pass cost their number to this power.
    pub batch_power: f64,
    /// A batch is padded to a multiple of this, as captured CUDA graphs are.
    pub batch_step: NonZeroU32,
    pub prompt_token_us: f64,
    /// For each token that the running sequences hold.
    pub cached_token_us: f64,
    /// Longer prompts are processed in pieces, so that running streams don't stall.
    pub prompt_tokens_per_pass: NonZeroU32,
}

impl Costs {
    pub const USUAL: Self = Self {
        pass_ms: 6.0,
        sequence_ms: 0.25,
        batch_power: 1.0,
        batch_step: NonZeroU32::MIN,
        prompt_token_us: 25.0,
        cached_token_us: 0.0,
        prompt_tokens_per_pass: NonZeroU32::new(2048).unwrap(),
    };

    pub fn of_pass(&self, sequences: usize, prompt_tokens: u32, cached_tokens: u64) -> Duration {
        let padded = sequences.next_multiple_of(self.batch_step.get() as usize) as f64;
        let token_us = self.prompt_token_us * f64::from(prompt_tokens)
            + self.cached_token_us * cached_tokens as f64;
        let ms =
            self.pass_ms + self.sequence_ms * padded.powf(self.batch_power) + token_us / 1000.0;
        Duration::from_secs_f64(ms / 1000.0)
    }

    /// Each cost that is not the usual one, under its flag's name.
    pub fn unusual(&self) -> Vec<(&'static str, f64)> {
        let named = |costs: &Self| {
            [
                ("pass_ms", costs.pass_ms),
                ("sequence_ms", costs.sequence_ms),
                ("batch_power", costs.batch_power),
                ("batch_step", costs.batch_step.get().into()),
                ("prompt_token_us", costs.prompt_token_us),
                ("cached_token_us", costs.cached_token_us),
                ("max_num_batched_tokens", costs.prompt_tokens_per_pass.get().into()),
            ]
        };
        named(self).into_iter().filter(|cost| !named(&Self::USUAL).contains(cost)).collect()
    }
}

//! Puts a server under load and records what happens.

mod progress;
mod prompts;
mod step;
mod sweep;
mod traffic;

pub use prompts::MIN_PROMPT_WORDS;
pub use step::Length;
pub use sweep::{Labels, Sweep};
pub use traffic::{Traffic, Workload};

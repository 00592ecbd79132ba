//! Puts a server under load and records what happens.

mod arrivals;
mod closed_loop;
mod open_loop;
mod progress;
mod prompts;
mod step;
mod sweep;
mod traffic;

pub use arrivals::Arrivals;
pub use prompts::MIN_PROMPT_WORDS;
pub use step::{Length, Load};
pub use sweep::{Labels, Sweep};
pub use traffic::{Traffic, Workload};

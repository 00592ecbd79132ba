//! What is learnt about a server before it is put under load.

mod backend;
pub mod fingerprint;
mod identify;
mod models;
pub mod ollama;
mod preflight;
mod ready;
mod workers;

pub use backend::Backend;
pub use identify::{Server, identify};
pub use preflight::{likely_dialect, preflight};
pub use ready::{answers, is_ready};
